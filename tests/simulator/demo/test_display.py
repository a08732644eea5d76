import io

from rich.console import Console

from agent.core.machines.verdict import Damage, MachineVerdict
from agent.diagnosis.verdict import ClassifierEvidence, Verdict
from simulator.demo.display import display
from simulator.demo.scenario import choose_scenario

HEALTHY = Verdict("healthy", None, None, "Nothing stands out.")
SUSPECT = Verdict("suspect", None, None, "A weak line.")
FAULT = Verdict("fault", "outer_race", "warning", "Lines at 107 Hz.", ClassifierEvidence("small", "OR007", 0.97, True))
DAMAGE = Damage("pump-de", "outer_race", "warning", "6205", "It fits.", heard_at=("pump-nde",))
PUMP = MachineVerdict("pump", "fault", "warning", "It fits.", damaged_at=("pump-de",), damage=(DAMAGE,))


def shown(**console):
    output = io.StringIO()
    with display(choose_scenario(None).sensors, Console(file=output, width=80, **console)) as show:
        for seconds, verdict in enumerate([HEALTHY, HEALTHY, SUSPECT, FAULT]):
            show(seconds, {"pump-de": verdict}, {"pump": PUMP} if verdict is FAULT else {})
    return output.getvalue()


def test_piped_output_is_one_plain_line_for_each_change():
    assert shown(force_terminal=False).splitlines() == [
        "  0.0 s  pump-de       Healthy: Nothing stands out.",
        "  2.0 s  pump-de       Suspect: A weak line.",
        "  3.0 s  pump-de       Outer race fault (warning): Lines at 107 Hz.",
        "  3.0 s  machine pump  Outer race fault at pump-de: It fits.",
    ]


def test_a_terminal_gets_a_table_of_all_sensors():
    table = shown(force_terminal=True, force_interactive=True, color_system=None).rpartition("Sensor")[2]
    assert "Outer race fault" in table and "OR007 97%" in table and table.count("starting") == 7
    assert "Damaged bearing" in table and "Hears pump-de" in table
