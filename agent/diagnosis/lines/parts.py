"""Which part of a bearing a row comes from.

A defect that is carried in and out of the load zone has sidebands as far apart as its carrier's speed: the shaft's
for an inner race, the cage's for a ball (McFadden and Smith 1984). An outer race stands still, and needs none.
"""

import numpy as np

from agent.diagnosis.bearings import Estimate
from agent.diagnosis.lines.rows import Row, sideband_heights
from agent.diagnosis.lines.scene import Scene
from agent.diagnosis.verdict import Part

Windows = dict[Part, tuple[float, float]]  # the lowest and the highest rate, in Hz


def part_windows(scene: Scene) -> Windows:
    """Where each part's row may lie. Without a bearing's rates, only the races have a place."""
    shaft, parameters = scene.shaft, scene.parameters
    if shaft is None:
        return {}
    if scene.bearing is None:
        usual: Windows = {"outer_race": parameters.outer_orders, "inner_race": parameters.inner_orders}
        if isinstance(scene.given, Estimate):
            usual = {"outer_race": scene.given.outer_race, "inner_race": scene.given.inner_race}
        return {part: (low * shaft.hz, high * shaft.hz) for part, (low, high) in usual.items()}
    windows: Windows = {}
    for part, order in scene.bearing.orders.items():
        # A lagging cage, or a contact angle under load, moves the inner race's rate by a smaller share than the others.
        leeway = shaft.doubt + (parameters.slip if part == "inner_race" else parameters.wide_slip)
        windows[part] = order * shaft.hz * (1 - leeway), order * shaft.hz * (1 + leeway)
    return windows


def parts_of(row: Row, windows: Windows, scene: Scene) -> list[Part]:
    """Those that the row fits by its rate and its sidebands."""
    parts = [part for part, (low, high) in windows.items() if low <= row.hz <= high]
    if (
        "ball" in windows
        and scene.shaft
        and scene.shaft.found
        and windows["ball"][0] <= 2 * row.hz <= windows["ball"][1]
    ):
        parts.append("ball")  # it strikes one race harder than the other, and so shows its spin
    if isinstance(scene.given, Estimate) and _may_be_ball(row, scene.given, scene):
        parts.append("ball")
    if "inner_race" not in parts:
        return parts
    if _has_sidebands(row, scene, orders=1):
        return ["inner_race"]
    if scene.turns < scene.parameters.fewest_turns:
        return []  # so few turns could not show sidebands
    return [part for part in parts if part != "inner_race"]


def speed_may_be_wrong(row: Row, scene: Scene) -> bool:
    """With no geometry to check it, an inner race passes for an outer one if the shaft's speed is taken double."""
    needed_score = 0 if scene.look.running_rpm else 2 * scene.parameters.shaft_score
    if not scene.shaft or scene.shaft.score <= needed_score:
        return True
    as_high_db = _sidebands_db(row, scene, orders=1) - scene.parameters.lead_db / 2
    return _sidebands_db(row, scene, orders=0.5) >= max(scene.parameters.visible_db, as_high_db)


def _may_be_ball(row: Row, estimate: Estimate, scene: Scene) -> bool:
    """An estimated ball's range overlaps the races', so it takes the cage's sidebands too."""
    lag = 1 - scene.parameters.wide_slip
    (slowest, fastest), (low, high) = estimate.ball, estimate.cage
    if not lag * slowest <= row.hz / scene.shaft_hz <= fastest:
        return False
    spacings = np.arange(lag * low, high, 0.5 / scene.turns)  # half a bin apart
    return any(_has_sidebands(row, scene, orders=orders) for orders in spacings.tolist())


def _has_sidebands(row: Row, scene: Scene, *, orders: float) -> bool:
    needed_db = max(scene.parameters.visible_db, row.strength_db - scene.parameters.sideband_depth_db)
    return _sidebands_db(row, scene, orders=orders) >= needed_db


def _sidebands_db(row: Row, scene: Scene, *, orders: float) -> float:
    """The height of the nearest ones, which lie that many `orders` from the row's lines."""
    return float(sideband_heights(scene.envelope, hz=row.hz, spacing_hz=orders * scene.shaft_hz)[:, :2].mean())
