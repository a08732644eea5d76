"""One reader for each file format. A reader, and the library behind it, is imported when its format is met."""

import re
from importlib import import_module
from pathlib import Path

from agent.recordings.formats import dataset
from agent.recordings.formats.contents import Contents
from models.errors import UserError, explaining_left_out

_SIGNATURES = {
    "wav": rb"RIFF|RIFX|RF64|fLaC",
    "npy": rb"\x93NUMPY",
    "mat": rb"MATLAB \d|\x89HDF",
    "tdms": rb"TDSm",
    "uff": rb"\s*-1 *\r?\n +(58|151|164|18|15|82|2411|1858)(b| *\r?\n)",
    "parquet": rb"PAR1",
    "workbook": rb"\xd0\xcf\x11\xe0|(?s:PK\x03\x04.{26}(\[Content_Types]|_rels/|docProps/|xl/|mimetype))",
    "frames": rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"(?s:.*)"samples"',
}
SUFFIXES = {
    ".wav": "wav",
    ".npy": "npy",
    ".npz": "npy",
    ".mat": "mat",
    ".tdms": "tdms",
    ".uff": "uff",
    ".unv": "uff",
}
# These need not be recordings, so a folder is not searched for them.
_OTHER_SUFFIXES = {".json": "frames", ".jsonl": "frames", ".ndjson": "frames", ".xlsx": "workbook"}


def read_contents(path: Path) -> Contents:
    """Open a file by what it holds, or failing that by its suffix."""
    if not path.exists() and (folder := next(filter(dataset.is_dataset, path.parents), None)):
        return dataset.read(folder, path.relative_to(folder).as_posix())
    with path.open("rb") as file:
        start = file.read(512)
    if not start:
        raise UserError("the file is empty")
    signed = (name for name, signature in _SIGNATURES.items() if re.match(signature, start))
    name = next(signed, (SUFFIXES | _OTHER_SUFFIXES).get(path.suffix.lower(), "text"))
    if name == "text" and re.match(rb"PK\x03\x04|\x1f\x8b", start):
        raise UserError("this is an archive: unpack it")
    with explaining_left_out("this format"):
        return import_module(f"{__name__}.{name}").read(path)
