"""Recordings through the same core as the service: each on its own, or as the history of their sensors."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import TYPE_CHECKING

from agent.config.sensors import DEFAULT_MODEL, SensorConfig
from agent.config.units import to_g
from agent.core.events import Event
from agent.core.fleet import Fleet, Measure
from agent.core.machines.summary import Summary, summarise
from agent.core.machines.verdict import MachineVerdict
from agent.diagnosis.bearings import parse_bearings
from agent.diagnosis.machine import Machine
from agent.diagnosis.measure import measure
from agent.diagnosis.parameters import DEFAULTS, Parameters
from agent.diagnosis.verdict import IsoClass, Verdict
from agent.recordings.entry import Entry
from agent.recordings.recording import Recording, open_recording
from agent.text import printable
from bearingwatch.offline.playing import Player
from bearingwatch.offline.read_ahead import read_ahead
from bearingwatch.offline.story import Story
from bearingwatch.offline.survey import Survey
from bearingwatch.offline.titles import title_of
from models.errors import UserError
from models.inference.cpu.cores import usable_cores

if TYPE_CHECKING:
    from models.inference import Classifier

_LONG_HISTORY = 200  # files, which repay starting a process to read them


@dataclass(frozen=True)
class Result:
    """The verdict as a recording ends, and the events on the way there."""

    verdict: Verdict
    events: list[Event]
    summary: Summary
    machine: MachineVerdict | None = None  # once this recording is taken in


class Diagnoser:
    """`model=None` leaves the classifier out. With `narrate`, `stories` gathers what a report needs.

    `config_for` gives each sensor its own settings, in place of `model`, `learn` and `iso_class`. After `each` or
    `history`, `machines` holds the last verdict of each machine.
    """

    def __init__(
        self,
        *,
        model: str | None = DEFAULT_MODEL,
        learn: float = Machine().learn,
        iso_class: IsoClass | None = None,
        config_for: Callable[[str], SensorConfig] | None = None,
        narrate: bool = False,
        parameters: Parameters = DEFAULTS,
        measure: Measure = measure,
    ) -> None:
        self.stories: list[Story] = []
        self.machines: dict[str, MachineVerdict] = {}
        usual = SensorConfig(model=model or DEFAULT_MODEL, learn=learn, iso_class=iso_class)
        self._config_for = config_for or (lambda _: usual)
        self._classifier_for = _load_classifier if model else lambda _: None
        self._narrate = narrate
        self._parameters = parameters
        self._measure = measure
        self._executor = ThreadPoolExecutor(2)

    def recording(self, source: Recording | Entry) -> Result:
        """Diagnose a recording on its own."""
        entry = _entry(source)
        machine, place = self._place(entry, history=False)
        name, config = printable(entry.name), self._config_for(place)
        player = self._new_player(lambda _: config, processes=1)
        played = player.play(name, *_opened(source, config))
        sensor = player.fleet.sensors[name]
        events = played.events + player.fleet.conclude(name)
        verdict = played.verdict_of(sensor)
        summary = replace(summarise(sensor, machine=machine, verdict=verdict), sensor=place)
        if self._narrate:
            self.stories.append(Story(title_of(entry)))
            self.stories[-1].add(sensor, summary, events, played.excerpt, time=entry.time)
        return Result(verdict, events, summary)

    def each(self, sources: Sequence[Recording | Entry]) -> Iterator[Result | UserError]:
        survey = self._new_survey(sources, history=False)
        for source in sources:
            yield self._surveyed(survey, source, self.recording, history=False)

    def history(self, sources: Sequence[Recording | Entry]) -> Iterator[Result | UserError]:
        """Play the recordings in time order, each sensor keeping its state, and yield results in the order given."""
        order = sorted(range(len(sources)), key=lambda index: _entry(sources[index]).time or 0.0)
        ordered, stories = [sources[index] for index in order], dict[str, Story]()
        finished: dict[int, Result | UserError] = {}
        due = 0
        for index, result in zip(order, self._play_history(ordered, stories), strict=True):
            finished[index] = result
            while due in finished:
                yield finished.pop(due)
                due += 1
        self.stories += stories.values()

    def _play_history(
        self, sources: Sequence[Recording | Entry], stories: dict[str, Story]
    ) -> Iterator[Result | UserError]:
        entries = [source for source in sources if isinstance(source, Entry)]
        reads_ahead = len(entries) >= max(len(sources), _LONG_HISTORY) and usable_cores() > 1
        wanted = ((entry, self._config_for(sensor_name(entry))) for entry in entries)
        with read_ahead(wanted) if reads_ahead else nullcontext([None] * len(sources)) as recordings:
            survey = self._new_survey(sources, history=True)
            player = self._new_player(self._config_for, processes=2 if reads_ahead else 1)
            for source, opened in zip(sources, recordings, strict=True):
                diagnose = partial(self._continue_history, player, opened=opened, stories=stories)
                yield self._surveyed(survey, source, diagnose, history=True)

    def _place(self, entry: Entry, *, history: bool) -> tuple[str | None, str]:
        """The recording's machine, and its sensor's id there."""
        sensor = sensor_name(entry) if history else entry.sensor or _name_with_channel(entry)
        return entry.machine or self._config_for(sensor).machine, sensor

    def _new_survey(self, sources: Sequence[Recording | Entry], *, history: bool) -> Survey:
        places = [self._place(_entry(source), history=history) for source in sources]
        for model in {self._config_for(sensor).model for _, sensor in places}:
            self._classifier_for(model)  # a bad one is refused once, and not for each recording
        survey = Survey(places, history=history)
        self.machines = survey.machines
        return survey

    def _surveyed(
        self,
        survey: Survey,
        source: Recording | Entry,
        diagnose: Callable[[Recording | Entry], Result],
        *,
        history: bool,
    ) -> Result | UserError:
        try:
            result = diagnose(source)
        except UserError as error:
            machine, sensor = self._place(_entry(source), history=history)
            if machine:
                survey.pass_over(machine, sensor)
            return error
        return replace(result, machine=survey.take(result.summary))

    def _continue_history(
        self, player: Player, source: Recording | Entry, *, opened: Recording | None, stories: dict[str, Story]
    ) -> Result:
        entry = _entry(source)
        if entry.time is None:
            raise UserError(f"{entry.name}: a history needs each recording's time: give the manifest a `time` column")
        machine, name = self._place(entry, history=True)
        played = player.play(name, *_opened(source, self._config_for(name), opened))
        sensor = player.fleet.sensors[name]
        verdict = played.verdict_of(sensor)
        summary = summarise(sensor, machine=machine, verdict=verdict)
        if self._narrate:
            stories.setdefault(name, Story(name)).add(sensor, summary, played.events, played.excerpt, time=entry.time)
        return Result(verdict, played.events, summary)

    def _new_player(self, config_for: Callable[[str], SensorConfig], *, processes: int) -> Player:
        """Its looks get threads of their own only if the `processes` leave a core for them."""
        classifier_for = self._classifier_for
        executor = self._executor if usable_cores() > processes else None
        return Player(Fleet(config_for, classifier_for, executor, parameters=self._parameters, measure=self._measure))


def _opened(
    source: Recording | Entry, config: SensorConfig, read_already: Recording | None = None
) -> tuple[Recording, Machine]:
    """The recording, and what it and the configuration say of its machine."""
    recording = source if isinstance(source, Recording) else read_already or open_recording(source, config)
    entry = recording.entry
    try:
        bearings = parse_bearings(entry.bearing)
    except UserError as error:
        raise UserError(f"{entry.name}: {error}") from None
    scale = abs(entry.scale or 1.0) * to_g(_entry(source).unit)
    return recording, replace(config.machine_facts, bearings=bearings, rpm=entry.rpm_range, scale=scale)


def sensor_name(entry: Entry) -> str:
    """In a history, rows without a `sensor` are one sensor for each rig, machine and channel."""
    return entry.sensor or " ".join(filter(None, [entry.rig, entry.machine, "sensor", entry.channel]))


def _name_with_channel(entry: Entry) -> str:
    return f"{entry.name}, channel {entry.channel}" if entry.channel else entry.name


def _entry(source: Recording | Entry) -> Entry:
    return source.entry if isinstance(source, Recording) else source


@cache
def _load_classifier(model: str) -> "Classifier":
    from models.inference import load_classifier

    return load_classifier(model)
