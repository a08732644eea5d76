"""Which part of a bearing a row comes from.

A defect that is carried in and out of the load zone has sidebands as far apart as its carrier's speed: the shaft's
for an inner race, the cage's for a ball (McFadden and Smith 1984). An outer race stands still, and needs none.
"""

from agent.diagnosis.bearings import Bearing
from agent.diagnosis.lines.rows import Row, sideband_heights
from agent.diagnosis.lines.shaft import Shaft
from agent.diagnosis.parameters import Parameters
from agent.diagnosis.signals.envelope import Envelope
from agent.diagnosis.verdict import Part

Window = tuple[float, float]  # the lowest and the highest rate, in Hz


def part_windows(bearing: Bearing | None, shaft: Shaft, parameters: Parameters) -> dict[Part, Window]:
    """Where each part's row may lie. Without a bearing, only the races of the usual ball bearings have a place."""
    if bearing is None:
        usual: dict[Part, Window] = {"outer_race": parameters.outer_orders, "inner_race": parameters.inner_orders}
        return {part: (low * shaft.hz, high * shaft.hz) for part, (low, high) in usual.items()}
    windows: dict[Part, Window] = {}
    for part, order in bearing.orders.items():
        # A lagging cage, or a contact angle under load, moves the inner race's rate by a smaller share than the others.
        leeway = shaft.doubt + parameters.slip * (1 if part == "inner_race" else 1.5)
        windows[part] = order * shaft.hz * (1 - leeway), order * shaft.hz * (1 + leeway)
    return windows


def parts_of(
    row: Row, envelope: Envelope, *, windows: dict[Part, Window], shaft: Shaft, parameters: Parameters
) -> list[Part]:
    """Those that the row fits by its rate and its sidebands."""
    parts = [part for part, (low, high) in windows.items() if low <= row.hz <= high]
    if "ball" in windows and windows["ball"][0] <= 2 * row.hz <= windows["ball"][1]:
        parts.append("ball")  # it strikes one race harder than the other, and so shows its spin
    if "inner_race" in parts:
        needed_db = max(parameters.visible_db, row.strength_db - parameters.sideband_depth_db)
        if nearest_sidebands_db(row, envelope, shaft.hz) >= needed_db:
            return ["inner_race"]
        if shaft.hz * envelope.seconds < parameters.fewest_turns:
            return []  # so few turns could not show them
        parts.remove("inner_race")
    return parts


def nearest_sidebands_db(row: Row, envelope: Envelope, spacing_hz: float) -> float:
    return float(sideband_heights(envelope, hz=row.hz, spacing_hz=spacing_hz)[:, :2].mean())
