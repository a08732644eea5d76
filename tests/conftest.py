import os
from pathlib import Path

import pytest
from hypothesis import settings

pytest.register_assert_rewrite("tests.support")
pytest_plugins = ["tests.support.brokers", "tests.support.pages", "tests.support.agents", "tests.support.mosquitto"]

# The networks here are toys, and torch's threads slow to a crawl when anything else wants a core.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings."""
    if not (folder := os.environ.get("BEARINGWATCH_DATA")):
        pytest.skip("needs real recordings: set BEARINGWATCH_DATA")
    return Path(folder)
