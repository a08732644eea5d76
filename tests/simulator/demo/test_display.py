import io

from rich.console import Console

from agent.diagnosis.verdict import ClassifierEvidence, Verdict
from simulator.demo.display import display
from simulator.demo.scenario import choose_scenario

HEALTHY = Verdict("healthy", None, None, "Nothing stands out.")
SUSPECT = Verdict("suspect", None, None, "A weak line.")
FAULT = Verdict("fault", "outer_race", "warning", "Lines at 107 Hz.", ClassifierEvidence("small", "OR007", 0.97, True))


def shown(**console):
    output = io.StringIO()
    with display(choose_scenario(None).machines, Console(file=output, width=80, **console)) as show:
        for seconds, verdict in enumerate([HEALTHY, HEALTHY, SUSPECT, FAULT]):
            show(seconds, {"pump": verdict})
    return output.getvalue()


def test_piped_output_is_one_plain_line_for_each_change():
    assert shown(force_terminal=False).splitlines() == [
        "  0.0 s  pump     Healthy: Nothing stands out.",
        "  2.0 s  pump     Suspect: A weak line.",
        "  3.0 s  pump     Outer race fault (warning): Lines at 107 Hz.",
    ]


def test_a_terminal_gets_a_table_of_all_machines():
    table = shown(force_terminal=True, force_interactive=True, color_system=None).rpartition("Machine")[2]
    assert "Outer race fault" in table and "OR007 97%" in table and table.count("starting") == 3
