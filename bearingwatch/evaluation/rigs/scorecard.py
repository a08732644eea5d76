"""The whole scorecard: which judge is tried on which recordings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle
from pathlib import Path

from agent.config.sensors import DEFAULT_MODEL
from agent.diagnosis.measure import measure
from agent.recordings.recording import Recording
from bearingwatch.evaluation.rigs.data import Given, read_rigs, told
from bearingwatch.evaluation.rigs.figures import Figures, RecordCounts, score, score_records
from bearingwatch.evaluation.rigs.held_out import CANDIDATES, Candidates, choose_without_each
from bearingwatch.evaluation.rigs.judges import Core, Peer
from bearingwatch.evaluation.rigs.peers import network_alone, plain_rule
from bearingwatch.evaluation.rigs.synthetic import SyntheticFigures, score_synthetic
from models.inference import load_classifier
from simulator.synthetic import SHAPES
from simulator.synthetic.tape import sweep_recording

_ALL_GIVEN: tuple[Given, ...] = ("geometry and speed",)
_MISSTATED = {"stated 3% low": 0.97, "stated 3% high": 1.03, "stated 60% high": 1.6}


@dataclass(frozen=True)
class Scorecard:
    development: Figures
    left_out: Figures | None
    chosen: dict[str, dict[str, float]]  # the parameters, by the rig that was left out
    plain_rule: Figures
    network: Figures  # only on the rigs that it was not trained on
    disturbed: dict[str, RecordCounts]
    synthetic: SyntheticFigures | None


def score_rigs(
    data: Path,
    *,
    model: str = DEFAULT_MODEL,
    candidates: Candidates | None = CANDIDATES,
    synthetic_hours: float = 24.0,
    progress: Callable[[str], None] = lambda _: None,
) -> Scorecard:
    """The model sits out every rig that it was trained on. Without `candidates` no rig is left out."""
    classifier = load_classifier(model)
    progress("reading the recordings")
    rigs = read_rigs(data)
    unseen = rigs.without(tuple(classifier.model.card.trained_on.rigs))
    core = Core(models=dict.fromkeys(unseen.names, model))

    progress("judging the records and the lives")
    development = score(core, rigs)
    left_out, chosen = None, {}
    if candidates:
        progress("leaving each rig out")
        parameters = choose_without_each(rigs, core.measure, candidates)
        left_out = score(replace(core, parameters=parameters), rigs)
        chosen = {rig: {name: getattr(its, name) for name in candidates} for rig, its in parameters.items()}
    progress("judging with the speed wrong, and swept")
    disturbed = disturb_speed(replace(core, measure=measure), rigs.records)
    progress("trying the plain rule and the network alone")
    plain = score(Peer(plain_rule), rigs, life_cases=_ALL_GIVEN)
    by_network = Peer(partial(network_alone, classifier=classifier))
    network = score(by_network, unseen, record_cases=_ALL_GIVEN, life_cases=_ALL_GIVEN)
    progress("watching synthetic machines")
    synthetic = score_synthetic(synthetic_hours) if synthetic_hours else None
    return Scorecard(development, left_out, chosen, plain, network, disturbed, synthetic)


def disturb_speed(core: Core, records: Sequence[Recording]) -> dict[str, RecordCounts]:
    """The figures of the records that state one steady speed, with it misstated, or swept."""
    steady = [record for record in records if record.entry.rpm and not record.speed]
    swept = [sweep_recording(record, shape) for record, shape in zip(steady, cycle(SHAPES))]
    disturbed = {how: [_misstated(record, factor) for record in steady] for how, factor in _MISSTATED.items()}
    disturbed["swept by 30%"] = swept
    disturbed["swept, nothing given"] = [told(record, "nothing") for record in swept]
    return {how: score_records(core, its).total for how, its in disturbed.items()}


def _misstated(recording: Recording, factor: float) -> Recording:
    return replace(recording, entry=replace(recording.entry, rpm=(recording.entry.rpm or 0) * factor))
