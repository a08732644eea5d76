from types import SimpleNamespace

from agent.service import health


def test_a_loop_is_stalled_only_by_time_in_which_kafka_answered(monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: now)
    monkeypatch.setattr(health, "time", clock)
    agent, now = health.Health(), 0
    agent.beat("worker")
    now = 1000
    agent.note_outage()
    now = 1100
    agent.beat("reader")
    assert agent.stalled(120) == []
    now = 1121
    assert agent.stalled(120) == ["worker"]
