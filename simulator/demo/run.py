"""Start the broker, the agent and the plant, and show the verdicts until it is time to stop."""

import logging
import math
import time
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Event

from rich.console import Console

from agent.config.kafka import KafkaSettings
from agent.config.settings import HttpSettings, Settings
from agent.service.agent import Agent
from models.errors import UserError
from simulator.broker import embedded_broker
from simulator.demo.display import display
from simulator.demo.scenario import Scenario
from simulator.replay.schedule import schedule
from simulator.replay.sender import send_frames

_REFRESH = 0.2  # seconds


def run_demo(scenario: Scenario, *, port: int, stop: Event, duration: float = math.inf) -> None:
    console = Console(highlight=False, markup=False)
    with embedded_broker() as broker, ThreadPoolExecutor(2) as threads:
        kafka = KafkaSettings(bootstrap=broker.bootstrap, client=broker.client)
        agent = _agent(scenario, kafka, port)
        for line in (
            f"Signals      {scenario.signals}",
            f"Kafka        {kafka.bootstrap} (embedded): {kafka.frames_topic}, {kafka.events_topic}",
            f"Status page  http://{agent.address}/" + ("  (Ctrl-C stops the demo)" if duration == math.inf else ""),
        ):
            console.print(line, soft_wrap=True)

        began = time.monotonic()
        frames = schedule([sensor.track for sensor in scenario.sensors], start=time.time(), frame=0.1, on_error=_fail)
        jobs: list[Future] = [threads.submit(agent.run), threads.submit(send_frames, frames, kafka, stop=stop)]
        try:
            with display(scenario.sensors, console) as show:
                while not stop.wait(_REFRESH) and not any(job.done() for job in jobs):
                    seconds, plant = time.monotonic() - began, agent.plant()
                    show(seconds, agent.verdicts(), plant.machines if plant else {})
                    if seconds >= duration:
                        break
        finally:
            stop.set()
            agent.stop()
        for job in jobs:
            job.result()
        logging.disable(logging.ERROR)  # an agent stopped while it was starting would complain of the broker's going


def _agent(scenario: Scenario, kafka: KafkaSettings, port: int) -> Agent:
    """An agent on this port, or on any if it is busy. The environment is not read: it may name a real broker."""
    http, sensors = HttpSettings(listen=f"127.0.0.1:{port}"), [sensor.config for sensor in scenario.sensors]
    try:
        return Agent(Settings.model_construct(kafka=kafka, http=http, sensors=sensors))
    except UserError:
        if not port:
            raise
        return _agent(scenario, kafka, 0)


def _fail(error: UserError) -> None:
    raise error
