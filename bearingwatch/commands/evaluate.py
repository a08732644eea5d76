import os
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from models.errors import UserError

if TYPE_CHECKING:
    from agent.recordings.manifest import Entry

evaluate = Typer(help="Measure accuracy: on real rigs, and in the papers' experiments.", no_args_is_help=True)

_EXPERIMENTS = {  # name: its module in bearingwatch.evaluation.experiments, and its help
    "model": ("models", "A finished model on each rig: how often it is right, and familiar."),
    "teaching": ("teaching", "Fine-tune on a rig with each speed held out in turn."),
    "cwru": ("tfrcnn", "TFRCNN on CWRU: DS0 to DS4, and across loads."),
    "branches": ("tfrcnn", "TSRCNN, FSRCNN and VGG13 on DS4."),
    "cwru-splits": ("tfrcnn", "TFRCNN on later time, other bearings and another rig."),
    "ims": ("tfrcnn", "TFRCNN on four classes of IMS sets 1 and 2."),
    "ottawa": ("rtfanet", "TFCF+RTFANet in designs A to H, on Ottawa or a stand-in."),
    "inputs": ("rtfanet", "RTFANet on TFCF, MSST, TMSST and STFT images."),
    "attention": ("rtfanet", "RTFANet with less and less attention."),
    "ottawa-splits": ("rtfanet", "RTFANet on later time, other bearings and another rig."),
}

Sources = Annotated[
    list[str] | None,
    Argument(help="Manifests, files, dataset folders or dataset:NAME. Default: $BEARINGWATCH_DATA/recordings.csv."),
]
Json = Annotated[bool, Option("--json", help="Print JSON instead of a table.")]


@evaluate.command()
def rigs(
    data: Annotated[
        Path | None,
        Argument(help="Has recordings.csv and lives.csv, and perhaps more-*.csv. Default: $BEARINGWATCH_DATA."),
    ] = None,
    model: Annotated[str, Option(help="A bundled model or a model file.")] = "tfrcnn-small",
    synthetic_hours: Annotated[float, Option(min=0, max=1000, help="Sensor-hours of sound synthetic machines.")] = 24.0,
    left_out: Annotated[bool, Option(help="Also choose the parameters again with each rig left out.")] = True,
    as_json: Json = False,
) -> None:
    """The verdicts' scorecard on real rigs, beside a plain rule and the network alone."""
    from rich.console import Console

    from bearingwatch.evaluation.rigs.held_out import CANDIDATES
    from bearingwatch.evaluation.rigs.scorecard import score_rigs
    from bearingwatch.evaluation.rigs.table import print_scorecard

    with Console(stderr=True).status("Scoring") as status:
        scorecard = score_rigs(
            data or _data(),
            model=model,
            candidates=CANDIDATES if left_out else None,
            synthetic_hours=synthetic_hours,
            progress=status.update,
        )
    if as_json:
        _print_json(scorecard)
    else:
        print_scorecard(scorecard, Console())


@evaluate.command()
def conditions(
    sources: Annotated[
        list[str] | None, Argument(help="Manifests. Default: $BEARINGWATCH_DATA/more-recordings.csv.")
    ] = None,
    as_json: Json = False,
) -> None:
    """How often unbalance, misalignment, looseness and friction are named rightly."""
    from rich.console import Console

    from bearingwatch.evaluation.conditions import score_conditions, table_of

    rows = score_conditions(_entries(sources or [str(_data() / "more-recordings.csv")]))
    if as_json:
        _print_json(rows)
    else:
        Console().print(table_of(rows))


@evaluate.command()
def outlook(
    data: Annotated[
        Path | None, Argument(help="Has lives.csv, and perhaps more-lives.csv. Default: $BEARINGWATCH_DATA.")
    ] = None,
    as_json: Json = False,
) -> None:
    """The hours left and `critical` on runs to failure, beside a rule that knows only the alarm's age."""
    from rich.console import Console
    from rich.text import Text

    from agent.text import printable
    from bearingwatch.evaluation.outlook.scorecard import score_outlook
    from bearingwatch.evaluation.outlook.table import print_outlook

    with Console(stderr=True).status("Scoring") as status:
        figures = score_outlook(data or _data(), lambda step: status.update(Text(printable(step))))
    if as_json:
        _print_json(figures)
    else:
        print_outlook(figures, Console())


@evaluate.command()
def machines(
    data: Annotated[
        Path | None, Argument(help="Has recordings.csv and lives.csv. Default: $BEARINGWATCH_DATA.")
    ] = None,
    sets: Annotated[int, Option(min=0, max=10_000, help="Synthetic pump sets in each case.")] = 200,
    first_seed: Annotated[int, Option(min=0, help="The weights were chosen on seeds 0 to 99.")] = 1000,
    as_json: Json = False,
) -> None:
    """How often a machine's verdict names the damaged bearings, and no others."""
    from rich.console import Console

    from bearingwatch.evaluation.machines import score_machines, table_of

    with Console(stderr=True).status("Scoring"):
        scores = score_machines(data or _data(), seeds=range(first_seed, first_seed + sets))
    if as_json:
        _print_json(scores)
    else:
        Console().print(table_of(scores))


@evaluate.command()
def gradcam(
    sources: Sources = None,
    model: Annotated[str, Option(help="A bundled RTFANet or a model file.")] = "rtfanet",
    out: Annotated[Path, Option(help="The picture to write.")] = Path("runs/gradcam.png"),
) -> None:
    """Draw where RTFANet looks, over the two TFCF images."""
    from bearingwatch.evaluation.gradcam import draw_grad_cam
    from models.file import load_model

    if out.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise UserError(f"{out}: the picture's name must end in .png, .svg or .pdf")
    draw_grad_cam(_entries(sources), load_model(model), out)
    print(f"Wrote {out}")


def _experiment(name: str, module: str) -> Callable[..., None]:
    def command(
        sources: Sources = None,
        runs: Annotated[Path, Option(help="Keeps finished runs, checkpoints and pictures.")] = Path("runs"),
        network: Annotated[str | None, Option("--network", "--model", help="Instead of the experiment's own.")] = None,
        seeds: Annotated[int, Option(min=1, help="Repeat with seeds 0, 1, ...")] = 1,
        effort: Annotated[float, Option(min=1e-4, max=1e3, help="Multiplies the training steps.")] = 1.0,
        only: Annotated[str, Option(metavar="TEXT", help="Only the runs with this in their name.")] = "",
        as_json: Json = False,
    ) -> None:
        entries = _entries(sources)

        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        from bearingwatch.evaluation.experiments.bench import Bench
        from bearingwatch.evaluation.experiments.results import draw_confusions, table_of

        experiment = getattr(import_module(f"bearingwatch.evaluation.experiments.{module}"), name.replace("-", "_"))
        with Progress(console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task("Reading", total=None)

            def progress(run: str, done: int, total: int) -> None:
                bar.update(task, description=escape(run), completed=done, total=total)

            rows = list(experiment(entries, Bench(runs, seeds, effort, network, only, progress)))
        if not rows:
            raise UserError(f"no run of {name} has {only!r} in its name" if only else "the recordings are too short")
        if as_json:
            _print_json(rows)
        else:
            Console().print(table_of(rows))
        if matrices := [row for row in rows if row.confusion]:
            draw_confusions(matrices, picture := runs / f"{name}.png")
            Console(stderr=True).print(f"Confusion matrices: {picture}", markup=False, soft_wrap=True)

    return command


def _print_json(figures: object) -> None:
    import msgspec

    sys.stdout.buffer.write(msgspec.json.encode(figures) + b"\n")


def _entries(sources: list[str] | None) -> "list[Entry]":
    from simulator.sources import entries_of

    return [entry for source in sources or [str(_data() / "recordings.csv")] for entry in entries_of(source)]


def _data() -> Path:
    if folder := os.environ.get("BEARINGWATCH_DATA"):
        return Path(folder)
    raise UserError("name the recordings, or set BEARINGWATCH_DATA to the folder that holds recordings.csv")


for _name, (_module, _help) in _EXPERIMENTS.items():
    evaluate.command(_name, help=_help)(_experiment(_name, _module))
