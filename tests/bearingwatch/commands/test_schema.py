import json

import jsonschema
import numpy as np
import pytest

from agent.core.events import make_event
from agent.core.frames.encode import encode_frame
from agent.core.frames.frame import Frame
from agent.diagnosis.verdict import Levels, Status, Verdict
from bearingwatch.commands.schema import schema

FRAME = encode_frame(Frame("pump", 1.8e9, 12000, np.ones((2, 3), np.float32), "g", axes=("x", "y")), "json")[1]
VERDICT = Verdict("fault", "ball", "warning", "A line.", levels=Levels("raw", 1, 3, 3, 3))
EVENT = make_event("pump", time=1.8e9, position=1, previous=Status(), verdict=VERDICT).encode()


@pytest.mark.parametrize(
    ("of", "good", "spoilt"),
    [
        ("frame", json.loads(FRAME), {"samples": "1,2"}),
        ("event", json.loads(EVENT), {"type": "other"}),
        ("configuration", {"sensors": [{"match": "pump-*", "learn": "2h"}]}, {"sensors": [{"rpm": -1}]}),
    ],
)
def test_a_schema_takes_what_the_product_does_and_refuses_a_mistake(of, good, spoilt, capsys):
    schema(of)
    described = json.loads(capsys.readouterr().out)
    jsonschema.validate(good, described)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(good | spoilt, described)
