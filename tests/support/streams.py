"""Real recordings as streams of frames, and the events that the core alone makes of them."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import cache, partial
from operator import attrgetter

import numpy as np
from kafka.admin import ConfigResource

from agent.config.sensors import SensorConfig, config_for
from agent.core.fleet import Fleet
from agent.core.frames.decode import Decoder
from agent.core.frames.encode import encode_frame
from agent.recordings.manifest import read_manifest
from agent.recordings.recording import Recording, open_recording
from agent.service.checkpoints.roster import Roster
from agent.service.checkpoints.store import Store
from agent.service.clients import make_admin, make_consumer, make_producer, partitions_of
from agent.state.checkpoint import encode_checkpoint
from agent.state.record import decode_key
from models.inference import load_classifier
from tests.support.apache_kafka import wait_until
from tests.support.brokers import read_topic

START = 1_800_000_000.0
RPM = 1797
SENSORS = [{"match": "*", "bearing": "6205", "rpm": RPM, "learn": "30s"}]
CWRU = {"healthy": "normal_12k/97_Normal_0.mat", "inner_race": "105.mat", "outer_race": "130.mat"}

_classifier = cache(load_classifier)


@cache
def cwru_tail(data, condition):
    """The last 30% of a record, which no bundled model was trained on: about 3 s."""
    (entry,) = [entry for entry in read_manifest(data / "recordings.csv") if entry.source == f"cwru/{CWRU[condition]}"]
    return open_recording(entry).part(0.7, 1.0)


def life(data, *stages):
    """A recording of (condition, seconds) stages, each that condition's tail over and over."""
    tails = [(cwru_tail(data, condition), seconds) for condition, seconds in stages]
    signal = np.concatenate([np.resize(tail.read()[0], round(seconds * tail.rate)) for tail, seconds in tails])
    return Recording.of(signal, tails[0][0].entry)


def frames_of(recordings, *, seconds=0.25, start=START):
    """The frames of {sensor: recording}, in the order of time."""
    frames = [frame for sensor, recording in recordings.items() for frame in recording.frames(sensor, start, seconds)]
    return sorted(frames, key=attrgetter("time"))


@cache
def plant(data, sensors=8, stage=9):
    """Machines that break, each at its own time and in either race; every fourth stays healthy."""
    lives = {}
    for number in range(sensors):
        fault = ("inner_race", "outer_race", "inner_race", "healthy")[number % 4]
        onset = stage * (1 + number / sensors)
        lives[f"pump-{number}/de"] = life(data, ("healthy", onset), (fault, 3 * stage - onset))
    return frames_of(lives)


def pieces(frames, count):
    return [frames[len(frames) * part // count : len(frames) * (part + 1) // count] for part in range(count)]


@contextmanager
def sending(kafka, frames, *, seconds):
    """Send the frames in the background, spread over that many seconds."""

    def trickle():
        with closing(make_producer(kafka)) as producer:
            started = time.monotonic()
            for number, frame in enumerate(frames):
                time.sleep(max(started + seconds * number / len(frames) - time.monotonic(), 0))
                key, value, headers = encode_frame(frame, "float32")
                producer.send(kafka.frames_topic, value, key, headers).add_errback(failures.append)

    failures = []
    with ThreadPoolExecutor(1) as pool:
        done = pool.submit(trickle)
        yield done
        done.result()
    assert not failures


def send(kafka, frames, *, encoding="float32", **options):
    """`options` go to the producer."""
    with closing(make_producer(kafka, linger_ms=5, batch_size=2**18, **options)) as producer:
        records = (encode_frame(frame, encoding) for frame in frames)
        sent = [producer.send(kafka.frames_topic, value, key, headers) for key, value, headers in records]
        return [future.get(60) for future in sent]


def _core(sensors):
    configs = [SensorConfig(**entry) for entry in sensors]
    return Fleet(partial(config_for, configs), _classifier), Decoder(configs)


def undisturbed(frames, sensors=SENSORS):
    """{sensor: [event, ...]} and {sensor: checkpoint}, from the core with nothing around it."""
    fleet, decoder = _core(sensors)
    events = [
        event for frame in frames for event in fleet.process([decoder.decode(*encode_frame(frame, "float32"), 0)])
    ]
    checkpoints = {sensor: encode_checkpoint(fleet.sensors[sensor]) for sensor in fleet.sensors}
    return _by_sensor(json.loads(event.encode()) for event in events), checkpoints


def assert_undisturbed(kafka, frames):
    """The promise, and more: once all is committed, the stored state too is that of an undisturbed run."""
    wait_committed(kafka)
    events, checkpoints = undisturbed(frames)
    assert any(faults_raised(history) for history in events.values())
    assert events_on(kafka) == events
    assert stored_checkpoints(kafka) == checkpoints


def live_state_records(kafka):
    """What compaction would leave."""
    latest = {(record.partition, record.key): record for record in read_topic(kafka, kafka.state_topic)}
    return [record for record in latest.values() if record.value is not None]


def stored_checkpoints(kafka, sensors=SENSORS):
    """{sensor: checkpoint with its samples}, as an agent that took over every partition would have them."""
    fleet, decoder = _core(sensors)
    with closing(Store(kafka, lambda: None)) as store:
        Roster(kafka, store, fleet, decoder).assign(frozenset(store.frame_partitions()))
    return {name: encode_checkpoint(sensor) for name, sensor in fleet.sensors.items()}


def state_traffic(kafka, sensor=None):
    """The bytes of each record that was written to the state topic, which must not have been compacted yet."""
    records = read_topic(kafka, kafka.state_topic)
    return [len(one.key) + len(one.value or b"") for one in records if sensor in (None, decode_key(one.key).sensor)]


def events_on(kafka, *, silent=False):
    """{sensor: [event, ...]}, without repeated ids, and without those to and from `silent` unless asked for."""
    events = {}
    for record in read_topic(kafka, kafka.events_topic):
        event = json.loads(record.value)
        assert record.key.decode() == event["subject"]
        assert event.pop("group") == kafka.group
        if silent or "silent" not in (event["data"]["state"], event["data"]["previous"]):
            assert events.setdefault(event["id"], event) == event, "one id for two different events"
    return _by_sensor(events.values())


def faults_raised(events):
    return [event["data"]["fault"] for event in events if event["type"] == "bearingwatch.fault.raised"]


def uncommitted(kafka):
    """How many records lie past the group's committed offsets."""
    with closing(make_consumer(kafka, group_id=kafka.group, heartbeat_interval_ms=100)) as consumer:
        ends = consumer.end_offsets(partitions_of(consumer, kafka.frames_topic))
        assert ends, "the frames topic is missing"
        return sum(end - (consumer.committed(partition) or 0) for partition, end in ends.items())


def wait_committed(kafka, timeout=90):
    wait_until(lambda: uncommitted(kafka) == 0, "every frame to be committed", timeout)


def create_topic(kafka, topic, partitions=4, **configs):
    with closing(make_admin(kafka)) as admin:
        shape = {"num_partitions": partitions, "configs": {k.replace("_", "."): str(v) for k, v in configs.items()}}
        admin.create_topics({topic: shape}, wait_for_metadata=True)


def alter_topic(kafka, topic, **configs):
    with closing(make_admin(kafka)) as admin:
        changes = {key.replace("_", "."): str(value) for key, value in configs.items()}
        assert admin.alter_configs([ConfigResource("topic", topic, changes)]) == {"topic": {topic: "OK"}}


def _by_sensor(events):
    sensors = {}
    for event in events:
        sensors.setdefault(event["subject"], []).append(event)
    return sensors
