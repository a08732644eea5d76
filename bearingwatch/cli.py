"""The `bearingwatch` program: its commands, and how their errors reach the user."""

import io
import sys

import typer

from agent.text import printable
from bearingwatch.commands.answer import dismiss, forget, reset
from bearingwatch.commands.bridge import bridge
from bearingwatch.commands.check_config import check_config
from bearingwatch.commands.demo import demo
from bearingwatch.commands.diagnose import diagnose
from bearingwatch.commands.evaluate import evaluate
from bearingwatch.commands.record import record
from bearingwatch.commands.replay import replay
from bearingwatch.commands.run import run
from bearingwatch.commands.schema import schema
from bearingwatch.commands.status import status
from bearingwatch.commands.train import train
from models.errors import UserError, explaining_left_out

app = typer.Typer(
    help="Watch rolling bearings: vibration in, fault events and metrics out.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    demo,
    run,
    bridge,
    diagnose,
    replay,
    record,
    train,
    status,
    dismiss,
    reset,
    forget,
    check_config,
    schema,
):
    app.command()(command)
app.add_typer(evaluate, name="evaluate")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # as standard error does with what it cannot encode
    try:
        try:
            with explaining_left_out("this command"):
                app(prog_name="bearingwatch")
        finally:
            _flush_output()
    except (UserError, OSError) as error:
        print("bearingwatch:", "\n".join(map(printable, str(error).split("\n"))), file=sys.stderr)
        sys.exit(2)


def _flush_output() -> None:
    """Left until Python exits, a full disk would show as an ignored exception."""
    try:
        print(end="", flush=True)
    except OSError:
        sys.stdout.close()  # fails in the same way, but gives up what is buffered
        raise
