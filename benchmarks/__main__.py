"""The benchmark command."""

import argparse
import importlib
import platform
import sys
from importlib.metadata import version

from benchmarks.compare import ROWS
from models.errors import UserError
from models.inference.cpu.cores import usable_cores
from models.inference.jit.host import host

# Imported only when asked for, so that one section's libraries and threads do not weigh on another.
SECTIONS = {
    "tfrcnn": "networks:tfrcnn",
    "tfrcnn-small": "networks:tfrcnn_small",
    "tfcf": "networks:tfcf",
    "rtfanet": "networks:rtfanet",
    "agreement": "agreement:run",
    "gpu": "gpu:run",
    "compare": "compare.rows:run",
    "scaling": "scaling:run",
    "state": "state:run",
    "commands": "commands:run",
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description="Time bearingwatch beside its peers.")
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"{', '.join(SECTIONS)}; by default all")
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS, help="of `compare`; by default all")
    parser.add_argument("--size", type=float, default=1.0, help="scales `compare` down, as with 0.05, to try it")
    arguments = parser.parse_args()
    sections = arguments.sections or list(SECTIONS)
    options = {"compare": {"rows": arguments.rows, "size": arguments.size}}
    if unknown := [section for section in sections if section not in SECTIONS]:
        parser.error(f"no section {unknown[0]!r}: choose from {', '.join(SECTIONS)}")
    print(f"{usable_cores()} cores ({host().name}), Python {platform.python_version()}, torch {version('torch')}")
    try:
        for section in sections:
            module, function = SECTIONS[section].split(":")
            getattr(importlib.import_module(f"benchmarks.{module}"), function)(**options.get(section, {}))
    except UserError as error:
        sys.exit(str(error))
    except ModuleNotFoundError as error:
        sys.exit(f"{error}: the peers come with `pip install -e '.[benchmark]'`")


if __name__ == "__main__":
    main()
