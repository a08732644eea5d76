"""The benchmark command."""

import argparse
import importlib
import platform
import sys
from importlib.metadata import version

from models.errors import UserError
from models.inference.cpu.runner import usable_cores
from models.inference.jit.host import host

# Imported only when asked for, so that one section's libraries and threads do not weigh on another.
SECTIONS = {
    "tfrcnn": "networks:tfrcnn",
    "tfrcnn-small": "networks:tfrcnn_small",
    "tfcf": "networks:tfcf",
    "rtfanet": "networks:rtfanet",
    "agreement": "agreement:run",
    "gpu": "gpu:run",
    "agent": "agent:run",
    "scaling": "scaling:run",
    "state": "state:run",
    "commands": "commands:run",
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description="Time bearingwatch beside its peers.")
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"{', '.join(SECTIONS)}; by default all")
    sections = parser.parse_args().sections or list(SECTIONS)
    if unknown := [section for section in sections if section not in SECTIONS]:
        parser.error(f"no section {unknown[0]!r}: choose from {', '.join(SECTIONS)}")
    print(f"{usable_cores()} cores ({host().name}), Python {platform.python_version()}, torch {version('torch')}")
    try:
        for section in sections:
            module, function = SECTIONS[section].split(":")
            getattr(importlib.import_module(f"benchmarks.{module}"), function)()
    except UserError as error:
        sys.exit(str(error))
    except ModuleNotFoundError as error:
        sys.exit(f"{error}: the peers come with `pip install -e '.[benchmark]'`")


if __name__ == "__main__":
    main()
