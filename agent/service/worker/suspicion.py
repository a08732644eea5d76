"""Finding the frame on which the core raises, so that it alone is left out."""

from collections.abc import Callable
from dataclasses import dataclass, field

from kafka.consumer.fetcher import ConsumerRecord

from agent.core.events import Event
from agent.core.fleet import Fleet
from agent.core.sensor import Sensor
from agent.state.checkpoint import decode_checkpoint, encode_checkpoint


@dataclass
class Suspicion:
    """What a worker that raised leaves to the next, which takes these records one at a time."""

    until: dict[int, int] = field(default_factory=dict)  # partition: offset
    sensors: set[str] = field(default_factory=set)  # once a sensor has been the cause, all of its frames

    def covers(self, record: ConsumerRecord, sensor: str) -> bool:
        return sensor in self.sensors or record.offset < self.until.get(record.partition, 0)

    def extend(self, taken: dict[int, int]) -> bool:
        """Suspect the records before these offsets. False if they all were already, so that care has not helped."""
        beyond = {partition: offset for partition, offset in taken.items() if offset > self.until.get(partition, 0)}
        self.until |= beyond
        return bool(beyond)


def try_on_a_copy(
    step: Callable[[Fleet], None], sensor: str, fleet: Fleet, make_fleet: Callable[[], Fleet]
) -> list[Event] | Exception:
    """If the core raises twice, the sensor's step leaves no trace in `fleet`, which must have nothing pending."""
    before = fleet.sensor(sensor)
    for _ in range(2):
        trial = make_fleet()
        trial.sightings.wanted = fleet.sightings.wanted
        try:
            trial.adopt(_copy(before))
            step(trial)
            events = trial.collect(wait=True)
            trial.sensors[sensor].verdict()
            fleet.adopt(_copy(trial.sensors[sensor]))
        except MemoryError:
            raise
        except Exception as error:
            failure = error
        else:
            fleet.counts += trial.counts
            fleet.sightings.news += trial.sightings.take()
            return events
    return failure


def _copy(sensor: Sensor) -> Sensor:
    """By way of a checkpoint, which shows that it can be stored. The samples may be many and never change."""
    copy = decode_checkpoint(encode_checkpoint(sensor, samples=False))
    if copy.cutter.stretch and sensor.cutter.stretch:
        copy.cutter.stretch.chunks = list(sensor.cutter.stretch.chunks)
    return copy
