"""These only run when named: `pytest -s tests/agent/service/evidence/long_form.py`."""

import random
import signal
import time
import tracemalloc
from contextlib import closing

from agent.service.evidence.clerk import Clerk
from agent.service.evidence.viewer import Viewer
from agent.service.transport.topics import ensure_topics
from tests.agent.service.long_form import restless_plant
from tests.support.evidence import Story, kept, stored_evidence
from tests.support.streams import SENSORS, create_topic, pieces, sending, wait_committed

KILLS = 8
FLEET = 10_000


def outline(waveforms):
    return [(one.time, one.verdict.state, one.samples.tobytes()) for one in waveforms]


def test_kills_change_nothing_that_is_kept(data, real_kafka, start_agent):
    kafka = real_kafka.model_copy(update={"client": {"session_timeout_ms": 3000}})
    create_topic(kafka, kafka.frames_topic)
    chance, frames = random.Random(1), restless_plant(data, sensors=4, seconds=300)
    for piece in pieces(frames, KILLS):
        worker = {"checkpoint_interval": chance.choice([0.2, 1, 30]), "threads": 1}
        agent = start_agent(kafka, sensors=SENSORS, worker=worker).wait_ready()
        with sending(kafka, piece, seconds=2):
            time.sleep(chance.uniform(1, 3))
            agent.stop(signal.SIGKILL)
    start_agent(kafka, sensors=SENSORS)
    wait_committed(kafka)
    for sensor in {frame.sensor for frame in frames}:
        _, expected = kept([[frame for frame in frames if frame.sensor == sensor]], sensors=SENSORS)
        assert "alarm" in dict(expected)
        stored = [(series.kind, outline(waveforms)) for series, waveforms in stored_evidence(kafka, sensor)]
        assert stored == [(kind, outline(waveforms)) for kind, waveforms in expected]


def test_a_large_fleets_ledgers_take_little_memory(real_kafka):
    ensure_topics(kafka := real_kafka)
    with closing(Clerk(kafka)) as clerk:
        for numbers in pieces(range(FLEET), 20):
            stories = [Story(f"pump-{number}/de", rate=10).looks(4).wait(1e3).looks(2) for number in numbers]
            clerk.file([news for story in stories for news in story.news])
    with closing(Viewer(kafka)) as viewer:
        tracemalloc.start()
        assert list(viewer.saved("pump-7/de")) == ["healthy"]
        held, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        started = time.process_time()
        assert all(viewer.saved(f"pump-{number}/de") for number in range(100))
    print(f"\n{FLEET} ledgers: {held / 1e6:.1f} MB; {(time.process_time() - started) * 10:.1f} ms of CPU for a page")
    assert held < 2000 * FLEET
