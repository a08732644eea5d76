from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from models.errors import UserError


def train(
    manifest: Annotated[str, Option(metavar="CSV", help="The recordings, with a `label` column.")],
    out: Annotated[Path, Option(metavar="FILE", help="The model file to write.")],
    parent: Annotated[
        str | None, Option("--from", metavar="MODEL", help="Fine-tune a bundled model or a file.")
    ] = None,
    network: Annotated[str | None, Option(help="Train afresh: tfrcnn-small (default), tfrcnn or rtfanet.")] = None,
    bundled: Annotated[str | None, Option(metavar="MODEL", help="Make a bundled model again from CWRU.")] = None,
    rate: Annotated[float | None, Option(min=100, max=1e6, help="The model's rate. Default: the recordings'.")] = None,
    steps: Annotated[int | None, Option(min=1, help="Training steps. Default: to suit the network.")] = None,
    seed: Annotated[int, Option(min=0, max=2**32)] = 0,
    device: Annotated[Literal["auto", "cpu", "cuda"], Option(help="auto takes a GPU if one works.")] = "auto",
    overwrite: Annotated[bool, Option("--overwrite", help="Replace FILE if it exists.")] = False,
) -> None:
    """Train a model on labelled recordings. Run it again after an interruption, and it goes on where it stopped."""
    from models.file import BUNDLED, load_model, save_model
    from simulator.sources import entries_of

    if sum(choice is not None for choice in (parent, network, bundled)) > 1:
        raise UserError("give only one of --from, --network and --bundled")
    kind = network or bundled or BUNDLED[0]
    if kind not in BUNDLED:
        raise UserError(f"no network {kind!r}: choose from {', '.join(BUNDLED)}")
    if bundled and (rate or steps or seed):
        raise UserError("a bundled model has its own rate, steps and seed")
    if out.is_dir() or (out.exists() and not overwrite):
        raise UserError(f"{out} exists: choose another file, or replace a model with --overwrite")
    entries = entries_of(manifest)
    start = load_model(parent) if parent else kind

    from rich.console import Console
    from rich.progress import Progress

    from bearingwatch.teaching.bundled import plan_bundled
    from bearingwatch.teaching.custom import plan_lesson
    from bearingwatch.teaching.validation import print_validation
    from models.training.device import training_device
    from models.training.teach import teach

    place = training_device(device)
    console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
    if bundled:
        plan = plan_bundled(bundled, entries)
    else:
        plan = plan_lesson(entries, name=out.stem, start=start, rate=rate, steps=steps, seed=seed)
    for note in plan.notes:
        console.print(note)
    checkpoints = out.with_name(f"{out.name}.resume")
    with Progress(console=Console(stderr=True)) as bar:
        task = bar.add_task(f"Training on {place.type}")
        model, votes = teach(
            plan.lesson,
            checkpoints=checkpoints,
            device=place.type,
            progress=lambda done, of: bar.update(task, completed=done, total=of),
        )
    save_model(model, out)
    for checkpoint in checkpoints.glob("*.checkpoint*"):
        checkpoint.unlink()
    checkpoints.rmdir()
    print_validation(model, plan.kinds, votes, console)
    console.print(f"Wrote {out} ({model.card.rate:g} Hz). Give its path as a sensor's `model`, or to --model.")
