import pytest

from agent.recordings.assets import load_plant
from models.errors import UserError

CLEAN = "sensor,machine,bearing,rpm,iso_class,axes\np/de,Pümpe 7,6311,1480.5,medium-rigid,x y\nf,Fan,NU210,600-1500,,\n"
SAVED = {
    "German Excel": (
        "Anlagen;;\n\nSensor;Machine;Bearing;RPM;ISO class;Axes;Notes\np/de;Pümpe 7;6311;1.480,5;Medium Rigid;x,y;ok\n"
        ";;;;;;\nf;Fan;NU210;600-1500;n/a;;\nTotal;;;;;;2\n",
        "cp1252",
    ),
    "Unicode text": (CLEAN.replace(",", "\t").replace("\n", "\r\n"), "utf-16"),
    "pandas": (CLEAN.replace("6311", "6311.0").replace(",,", ",NaN,NaN"), "utf-8-sig"),
}


def plant(folder, text, *, encoding="utf-8", toml=""):
    (folder / "plant.csv").write_bytes(text.encode(encoding))
    (folder / "agent.toml").write_text(f'assets = "plant.csv"\n{toml}')
    return load_plant(folder / "agent.toml")


def test_a_row_comes_before_the_entry_that_fits_which_fills_its_blanks(tmp_path):
    entry = '[[sensors]]\nmatch = "p/*"\nbearing = "6205"\nunit = "mg"\nlearn = "2h"\nkeys = {samples = "data"}'
    settings = plant(tmp_path, CLEAN, toml=entry)
    pump, fan = settings.config_for("p/de"), settings.config_for("f")
    assert (pump.machine, pump.bearing, pump.rpm, pump.axes) == ("Pümpe 7", "6311", 1480.5, ("x", "y"))
    assert (pump.unit, pump.learn, pump.keys.samples) == ("mg", 7200, "data")
    assert (fan.machine_facts.rpm, fan.unit, settings.config_for("p/nde").bearing) == ((600, 1500), None, "6205")


@pytest.mark.parametrize("how", SAVED)
def test_a_list_reads_the_same_however_it_was_saved(tmp_path, how):
    text, encoding = SAVED[how]
    assert plant(tmp_path, text, encoding=encoding).listed == plant(tmp_path, CLEAN).listed


def test_a_speed_in_hertz_is_converted_and_only_a_total_is_left_out(tmp_path):
    listed = plant(tmp_path, "sensor,machine,rpm\na,P,25 Hz\nmean well fan,,\nTotal,1,\n").listed
    assert {sensor: config.rpm for sensor, config in listed.items()} == {"a": 1500, "mean well fan": None}


def test_a_column_that_is_not_read_is_named(tmp_path, caplog):
    plant(tmp_path, "sensor,bearing type\np,6205\n")
    assert "'bearing type'" in caplog.text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sensor,bearing\na,6205\n\nb,62O5\n", "line 4: bearing: unknown bearing '62O5'"),
        ("sensor,rpm\na,fast\n", "line 2: rpm 'fast'"),
        ("sensor,iso_class\na,big\n", "line 2: iso_class: .*large-rigid"),
        ("sensor,rpm\na,900\nb,900\na,1500\n", "line 4: sensor 'a' is also on line 2"),
        ("sensor,rpm\n,900\n", "line 2: it has no sensor"),
        ('sensor,notes\na,"6 inch\nb,\n', "line 2 opens a quote"),
        ("sensor,rpm\na,1.480\n", "line 2: .*thousands"),
        ("sensor,learn (h)\na,24\n", "line 2: .*needs a unit"),
        ("sensor,model\na,KSB Etanorm\n", "line 2: .*rename it"),
        ("sensor\npump-7/*\n", "line 2: .*pattern"),
        ("id,rpm\na,900\n", "needs a heading `sensor`"),
        ("sensor,rpm\n", "lists no sensors"),
        ("sensor\na\nb\nc\nd\n", "max_sensors is 3"),
    ],
)
def test_a_bad_list_is_refused_with_the_line_and_the_cause(tmp_path, text, cause):
    with pytest.raises(UserError, match=cause):
        plant(tmp_path, text, toml="[worker]\nmax_sensors = 3")
