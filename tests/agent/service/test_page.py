"""The status page of real agents."""

from contextlib import closing

import numpy as np
from playwright.sync_api import expect

from agent.core.frames.frame import Frame
from agent.service.clients import make_producer
from simulator.synthetic import render
from tests.support.judging import RATE, RPM, SOUND, damaged
from tests.support.streams import send


def send_json(kafka, key, value):
    with closing(make_producer(kafka)) as producer:
        producer.send(kafka.frames_topic, value, key).get(60)


def test_a_fault_is_drawn_beside_its_healthy_time_and_refused_frames_are_explained(page, kafka, start_agent):
    seconds = np.append(render(SOUND, seconds=15), render(damaged("outer_race", 3), seconds=15)).reshape(30, 1, -1)
    agent = start_agent(kafka, sensors=[{"match": "pump/*", "machine": "Pump 7", "bearing": "6205", "learn": "6s"}])
    send(kafka, [Frame("pump/de", 1.8e9 + second, RATE, part, "g", RPM) for second, part in enumerate(seconds)])
    send_json(kafka, b"gateway", b'{"sensor": "fan", "samples": [1, 2]}')
    page.goto(f"http://{agent.wait_ready().address}/?machine=Pump+7")
    expect(page.locator("#machine")).to_contain_text("The 6205 bearing at pump/de has a damaged outer race")
    expect(page.locator(".stack figcaption")).to_contain_text(["Now", "At the alarm", "When healthy"] * 3)
    expect(page.locator("#rows .name")).to_have_text(["Pump 7", "fan"])
    page.get_by_role("link", name="1 Frames refused").click()
    expect(page.locator("#sensor")).to_contain_text("Its frames arrive, but are refused: no `rate`")
    send_json(kafka, b"fan", b'{"rate": 12000, "samples": [1, 2]}')
    expect(page.locator("#sensor .badge")).to_have_text("Unknown")
