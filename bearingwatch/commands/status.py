"""`bearingwatch status`"""

import time
from pathlib import Path
from typing import Annotated

from typer import Option

from bearingwatch import options
from bearingwatch.commands.run import ConfigOption


def status(
    config: ConfigOption = None,
    as_json: Annotated[bool, Option("--json", help="One JSON object, with every sensor's verdict.")] = False,
    report: Annotated[Path | None, Option(help="Also write the week's report here, as self-contained HTML.")] = None,
) -> None:
    """List the whole plant, worst first, whether or not an agent runs."""
    from agent.pages.overview import make_overview
    from agent.recordings.assets import load_plant
    from agent.service.plant.follower import read_plant
    from bearingwatch.status import print_json, print_lines

    options.check_report(report)
    settings = load_plant(config)
    overview = make_overview(settings, read_plant(settings.kafka), now=time.time())
    if report:
        from agent.pages.weekly import write_weekly

        write_weekly(report, overview, settings)
    (print_json if as_json else print_lines)(overview)
