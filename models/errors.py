"""The one kind of error that is shown as a message rather than a traceback."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager

LEFT_OUT = ("torch", "pyarrow")  # of a small installation, by deploy/left-out.txt


class UserError(ValueError):
    """Input or surroundings that the user can mend. The message names the cause and the way out."""


def not_installed(package: str, *, needed_by: str) -> UserError:
    """The error for a package that a small installation leaves out."""
    python = shlex.quote(sys.executable)
    return UserError(
        f"{needed_by} needs {package}, which is not installed. "
        f"Add it with `pip --python {python} install {package}`, or `uv pip install --python {python} {package}`"
    )


@contextmanager
def explaining_left_out(needed_by: str) -> Iterator[None]:
    """Turn the failed import of such a package into that error."""
    try:
        yield
    except ModuleNotFoundError as error:
        package = (error.name or "").partition(".")[0]
        if package not in LEFT_OUT:
            raise
        raise not_installed(package, needed_by=needed_by) from None
