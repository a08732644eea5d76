"""`bearingwatch reset`, `dismiss` and `forget`: an operator's answers."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, get_args

import typer

from agent.config import limits
from bearingwatch.commands.run import ConfigOption
from models.card import Part
from models.errors import UserError

if TYPE_CHECKING:
    from agent.core.answers import AnswerKind

_SENSORS_SHOWN = 10

NameArgument = Annotated[
    str, typer.Argument(metavar="SENSOR", help="A sensor's id, a machine's name, or a pattern such as 'pump-7/*'.")
]
NoteOption = Annotated[
    str | None, typer.Option(metavar="TEXT", help=f"What you know, in up to {limits.LONGEST_NOTE:,} characters.")
]


def reset(
    name: NameArgument,
    config: ConfigOption = None,
    note: NoteOption = None,
    found: Annotated[
        str | None, typer.Option(metavar="PART", help=f"What was damaged: {', '.join(get_args(Part))}.")
    ] = None,
) -> None:
    """After a repair: clear the alarm and start a new baseline."""
    _send(config, name, "repaired", note=note, found=None if found is None else _part(found))


def dismiss(name: NameArgument, config: ConfigOption = None, note: NoteOption = None) -> None:
    """This is normal here: end the alarm and keep the baseline. It comes back if the evidence grows."""
    _send(config, name, "dismissed", note=note)


def forget(
    sensor: Annotated[str, typer.Argument(metavar="SENSOR", help="The sensor's id.")],
    config: ConfigOption = None,
    note: NoteOption = None,
) -> None:
    """Delete all that is kept of a retired or mistyped sensor."""
    _send(config, sensor, "forgotten", note=note)


def _send(config: Path | None, name: str, kind: "AnswerKind", *, note: str | None, found: Part | None = None) -> None:
    from agent.core.answers import Answer
    from agent.recordings.assets import load_plant
    from agent.service.operator.answering import send_answer

    answer = Answer(kind, time.time(), _checked(note or "") or None, found)
    settings = load_plant(config)
    answers = send_answer(settings, name, answer)
    sensors = list(answers)
    done = "reset" if kind == "repaired" else kind
    if len(sensors) == 1:
        outcome = f"{sensors[0]!r} is {done} after the frames that it has sent so far."
    else:
        shown = ", ".join(map(repr, sensors[:_SENSORS_SHOWN])) + (", ..." if len(sensors) > _SENSORS_SHOWN else "")
        outcome = f"{len(sensors):,} sensors are {done} after the frames that they have sent so far: {shown}"
    print(f"Sent to {settings.kafka.frames_topic}: {outcome}")
    if all(its.maybe_elsewhere for its in answers.values()):
        print(
            "None of them is blamed now, so the finding labels only the waveforms that named this part. "
            f"To say whose bearing it was: bearingwatch reset SENSOR --found {found}"
        )
    if kind == "forgotten" and name in settings.listed:
        print(f"It is still in {settings.assets}, so it will be reported as never heard: delete its row.")


def _part(text: str) -> Part:
    spelling = "_".join(text.lower().replace("-", " ").split())
    for part in get_args(Part):
        if spelling == part:
            return part
    raise UserError(f"--found {text!r:.40} is not one of {', '.join(get_args(Part))}; put anything else in --note")


def _checked(note: str) -> str:
    if len(note) > limits.LONGEST_NOTE:
        raise UserError(f"the note has {len(note):,} characters, and may have {limits.LONGEST_NOTE:,}")
    try:
        note.encode()
    except UnicodeEncodeError:
        raise UserError("the note is not text in this terminal's encoding") from None
    return note.strip()
