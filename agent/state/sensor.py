"""Format 2 of a checkpoint: all that is stored of one sensor."""

from agent.core.sensor import Sensor
from agent.state import diagnosis, stream
from agent.state.schema import Stored, StoredArray


class StoredSensor(Stored, frozen=True):
    id: str
    diagnosis: diagnosis.StoredDiagnosis
    continuity: stream.StoredContinuity
    cutter: stream.StoredCutter
    vote: stream.StoredVote | None
    samples: StoredArray | None  # of the open look, unless they are kept apart


def store_sensor(sensor: Sensor, *, samples: bool) -> StoredSensor:
    stretch = sensor.cutter.stretch
    return StoredSensor(
        id=sensor.id,
        diagnosis=diagnosis.store(sensor),
        continuity=stream.store_continuity(sensor.continuity),
        cutter=stream.store_cutter(sensor.cutter),
        vote=stream.store_vote(sensor.vote),
        samples=stream.store_samples(stretch.chunks) if stretch and samples else None,
    )


def load_sensor(stored: StoredSensor) -> Sensor:
    sensor = diagnosis.load(stored.id, stored.diagnosis)
    sensor.continuity = stream.load_continuity(stored.continuity)
    sensor.cutter = stream.load_cutter(stored.cutter)
    sensor.vote = stream.load_vote(stored.vote)
    if sensor.cutter.stretch:
        sensor.cutter.stretch.chunks = stream.load_samples(stored.samples)
    return sensor
