import h5py
import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import pyuff
import soundfile
from nptdms import ChannelObject, TdmsWriter
from scipy.io import savemat

from agent.recordings.entry import Entry
from agent.recordings.recording import open_recording
from models.errors import UserError

RATE = 25600
X, Y = np.random.default_rng(0).normal(0, 0.2, (2, 3000)).astype(np.float32)
TIME = np.arange(len(X)) / RATE


def write_mat5(path):
    savemat(path, {"run": {"rate": 25, "sensor": {"acc": X, "fs": RATE, "units": "g"}}, "notes": "pump"})


def write_mat73(path):
    with h5py.File(path, "w", userblock_size=512) as file:
        file["run/sensor/acc"], file["run/sensor/Fs"] = X[None], [[float(RATE)]]
        file["run/sensor/units"] = np.uint16([[ord("g")]])
        file["run/sensor/units"].attrs["MATLAB_class"] = np.bytes_("char")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")


def write_tdms(path, **properties):
    properties = properties or {"wf_increment": 1 / RATE, "unit_string": "g"}
    with TdmsWriter(path) as file:
        for piece in np.split(X, 3):
            file.write_segment([ChannelObject("Pump", "DE", piece, properties)])


def write_uff(path, binary=0, func_type=1):
    header = {"type": 58, "binary": binary, "func_type": func_type, "id1": "DE", "abscissa_spacing": 1}
    nodes = {"rsp_node": 1, "rsp_dir": 1, "ref_node": 1, "ref_dir": 1, "orddenom_spec_data_type": 0}
    axes = {"abscissa_spec_data_type": 17, "ordinate_spec_data_type": 12, "ordinate_axis_units_lab": "g"}
    pyuff.UFF(str(path)).write_sets({**header, **nodes, **axes, "x": TIME, "data": X.astype(float)}, "add")


def write_hdf5(path):
    with h5py.File(path, "w") as file:
        file.attrs["sample_rate"] = RATE
        file.create_dataset("acc", data=X).attrs["units"] = np.bytes_("m s-2")


def write_workbook(path, sheets=("Pump",)):
    book = openpyxl.Workbook()
    book.active.append(["Route 7"])
    for factor, name in enumerate(sheets, 1):
        sheet = book.create_sheet(name)
        for row in [("Time (s)", "DE (g)"), *zip((factor * TIME).tolist(), X.tolist(), strict=True)]:
            sheet.append(row)
    book.save(path)


def write_parquet(path, **columns):
    stamps = np.datetime64("2027-01-02", "ns") + (TIME * 1e9).astype("m8[ns]")
    pq.write_table(pa.table({"at": stamps, "DE [g]": X, **columns}), path)


WRITERS = {
    "attributes.h5": (write_hdf5, "m/s2"),
    "route.xlsx": (write_workbook, "g"),
    "table.parquet": (write_parquet, "g"),
    "long.wav": (lambda path: soundfile.write(path, X, RATE, "FLOAT", format="RF64"), "raw"),
    "v5.mat": (write_mat5, "g"),
    "v73.mat": (write_mat73, "g"),
    "table.mat": (lambda path: savemat(path, {"data": np.column_stack([TIME, X])}), "raw"),
    "cell.mat": (lambda path: savemat(path, {"c": np.array([X, "text"], object), "dt": 1 / RATE}), "raw"),
    "float.wav": (lambda path: soundfile.write(path, X, RATE, "FLOAT"), "raw"),
    "misnamed.dat": (lambda path: soundfile.write(path, X, RATE, "FLOAT", format="WAV"), "raw"),
    "columns.npy": (lambda path: np.save(path, np.column_stack([TIME, X])), "raw"),
    "rows.npy": (lambda path: np.save(path, np.stack([TIME, X])), "raw"),
    "fields.npy": (lambda path: np.save(path, np.rec.fromarrays([TIME, X], names="time,acc_g")), "g"),
    "bundle.npz": (lambda path: np.savez(path, x=X, sample_rate=RATE, unit="m/s^2"), "m/s2"),
    "daq.tdms": (write_tdms, "g"),
    "text.uff": (write_uff, "g"),
    "binary.uff": (lambda path: write_uff(path, binary=1), "g"),
}


@pytest.mark.parametrize("name", WRITERS)
def test_samples_rate_and_unit_come_from_the_file(tmp_path, name):
    write, unit = WRITERS[name]
    write(tmp_path / name)
    recording = open_recording(Entry(tmp_path / name))
    assert (recording.rate, recording.unit) == (RATE, unit)
    np.testing.assert_allclose(recording.read(), [X], atol=1e-5)


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("share", [0.002, 0.5, 0.95])
def test_a_truncated_file_is_refused_by_name(tmp_path, name, share):
    WRITERS[name][0](path := tmp_path / name)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(UserError, match=f"{name}: .*truncated"):
        open_recording(Entry(path)).read()


SPECTRA = {
    "named.mat": lambda path: savemat(path, {"f": np.arange(len(X)) * 2.5, "amp": abs(X), "fs": RATE}),
    "complex.npy": lambda path: np.save(path, np.fft.rfft(X)),
    "daq.tdms": lambda path: write_tdms(path, wf_increment=2.5, wf_xunit_string="Hz"),
    "psd.uff": lambda path: write_uff(path, func_type=9),
}


@pytest.mark.parametrize("name", SPECTRA)
def test_a_spectrum_is_refused_even_with_a_rate(tmp_path, name):
    SPECTRA[name](tmp_path / name)
    with pytest.raises(UserError, match=f"{name}: this is a spectrum"):
        open_recording(Entry(tmp_path / name, rate=RATE))


def test_integers_are_raw_until_they_have_a_scale(tmp_path):
    counts = (X * 20000).astype(np.int16)
    soundfile.write(path := tmp_path / "pcm.wav", counts, RATE)
    raw, scaled = (open_recording(Entry(path, unit="g", scale=scale)) for scale in (None, 0.5))
    assert (raw.unit, raw.full_scale, scaled.unit, scaled.full_scale) == ("raw", 32767, "g", 32767 / 2)
    np.testing.assert_array_equal(scaled.read(), [counts / 2])


def test_a_unit_that_cannot_be_used_is_noted(tmp_path):
    soundfile.write(path := tmp_path / "pcm.wav", X, RATE, "PCM_16")
    assert "the unit g was not used: the samples are whole counts" in open_recording(Entry(path, unit="g")).notes[0]


def test_a_wav_whose_length_was_never_written_is_read_to_its_end(tmp_path):
    soundfile.write(path := tmp_path / "open.wav", X, RATE, "FLOAT")
    before, _, after = path.read_bytes().partition(b"data")
    path.write_bytes(before + b"data" + bytes(4) + after[4:])
    np.testing.assert_array_equal(open_recording(Entry(path)).read(), [X])


def test_a_latin_1_unit_in_uff_is_understood(tmp_path):
    write_uff(path := tmp_path / "latin.uff")
    path.write_bytes(
        path.read_bytes().replace(b" g   ", " m/s²".encode("latin-1")).replace(b"   g\n", "m/s²\n".encode("latin-1"))
    )
    assert open_recording(Entry(path)).unit == "m/s2"


@pytest.mark.parametrize(
    "variables",
    [
        {"a": {"values": X, "unit": "g"}, "b": {"values": Y}},
        {"a": X, "a_unit": "g", "b": Y, "b_unit": "V"},
        {"a": {"values": X, "info": {"unit": "g"}}, "b": Y},
    ],
)
def test_a_unit_belongs_to_its_own_channel(tmp_path, variables):
    savemat(path := tmp_path / "two.mat", variables)
    assert [open_recording(Entry(path, channel=name, rate=RATE)).unit for name in "ab"] == ["g", "raw"]


def test_channels_of_two_rates_are_not_one_recording(tmp_path):
    with TdmsWriter(path := tmp_path / "two.tdms") as file:
        file.write_segment(
            [ChannelObject("G", name, X, {"wf_increment": 1 / rate}) for name, rate in (("x", 4000), ("y", 1000))]
        )
    with pytest.raises(UserError, match=r"differ in rate.*4000 Hz.*1000 Hz"):
        open_recording(Entry(path, channel="x,y", rate=4000))


def test_each_sheet_has_its_own_time(tmp_path):
    write_workbook(path := tmp_path / "route.xlsx", ("Pump", "Fan"))
    recording = open_recording(Entry(path, channel="fan"))
    assert (recording.rate, recording.read().shape) == (RATE / 2, (1, len(X)))


def test_sensors_stacked_in_parquet_are_refused(tmp_path):
    write_parquet(path := tmp_path / "long.parquet", place=["de"] * 2999 + ["fe"])
    with pytest.raises(UserError, match="several values of 'place'"):
        open_recording(Entry(path)).read()


def test_rates_that_disagree_are_listed(tmp_path):
    savemat(path := tmp_path / "two.mat", {"x": X, "fs": 12000, "SampleRate": 48000})
    with pytest.raises(UserError, match="12000 or 48000"):
        open_recording(Entry(path))
    assert open_recording(Entry(path, rate=48000)).rate == 48000


def test_a_sample_that_is_not_finite_is_refused_with_its_place(tmp_path):
    np.save(path := tmp_path / "holed.npy", np.where(np.arange(len(X)) == 41, np.nan, X))
    with pytest.raises(UserError, match="sample 42 is nan"):
        open_recording(Entry(path, rate=RATE)).read()


def test_pickled_arrays_are_not_loaded(tmp_path):
    np.save(path := tmp_path / "objects.npy", np.array([X, None], object))
    with pytest.raises(UserError, match="objects"):
        open_recording(Entry(path, "file", rate=RATE))


@pytest.mark.parametrize(
    ("name", "channel", "rate", "unit", "length"),
    [
        ("formats/tdms/raw1.tdms", "Second Chan", 50000, "raw", 2000),
        ("formats/tdms/big_endian.tdms", "2", 1000, "raw", 3500),
        ("formats/uff58/Sample_UFF58_ascii.uff", None, 65536, "raw", 79292),
        ("formats/uff58/Sample_UFF58b_bin.uff", None, 65536, "raw", 79292),
        ("formats/uff58/binary8byte.uff", None, 100, "g", 250),
        ("formats/uff58/time-history-not-all-columns-filled.uff", None, 20000, "m/s2", 13),
        ("formats/wav/test-48000Hz-2ch-64bit-float-le-wavex.wav", "2", 48000, "raw", 480),
        ("formats/wav/test-8000Hz-le-3ch-5S-24bit.wav", "3", 8000, "raw", 5),
        ("mfpt/InnerRaceFault_vload_1.mat", None, 48828, "g", 146484),
        ("uestc/N_800/N_800_5.mat", None, 20000, "raw", 139264),
    ],
)
def test_real_files_need_no_options_beyond_a_channel(data, name, channel, rate, unit, length):
    recording = open_recording(Entry(data / name, channel=channel))
    assert (recording.rate, recording.unit, recording.read().shape) == (rate, unit, (1, length))
