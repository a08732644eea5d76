"""Format 2 of a checkpoint: all that is stored of one sensor."""

from agent.core.sensor import Sensor
from agent.state import diagnosis, stream
from agent.state.schema import Stored


class StoredSensor(Stored, frozen=True):
    id: str
    diagnosis: diagnosis.StoredDiagnosis
    continuity: stream.StoredContinuity
    cutter: stream.StoredCutter
    vote: stream.StoredVote | None


def store_sensor(sensor: Sensor) -> StoredSensor:
    return StoredSensor(
        id=sensor.id,
        diagnosis=diagnosis.store(sensor),
        continuity=stream.store_continuity(sensor.continuity),
        cutter=stream.store_cutter(sensor.cutter),
        vote=stream.store_vote(sensor.vote),
    )


def load_sensor(stored: StoredSensor) -> Sensor:
    sensor = diagnosis.load(stored.id, stored.diagnosis)
    sensor.continuity = stream.load_continuity(stored.continuity)
    sensor.cutter = stream.load_cutter(stored.cutter)
    sensor.vote = stream.load_vote(stored.vote)
    return sensor
