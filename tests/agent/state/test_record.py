import json

import pytest

from agent.state.record import Key, decode_key, encode_key


@pytest.mark.parametrize("part", [None, 0, 7])
def test_a_key_comes_back(part):
    key = Key("plant", 'pump "7"/é', "0123456789abcdef", part)
    assert decode_key(encode_key(key)) == key


def test_a_parts_key_lacks_the_field_by_which_format_1_knows_a_checkpoint():
    assert json.loads(encode_key(Key("plant", "pump", "me"))) == {"group": "plant", "sensor": "pump", "owner": "me"}
    assert "owner" not in json.loads(encode_key(Key("plant", "pump", "me", 3)))


@pytest.mark.parametrize("stored", [None, b"\xff", b"[]", b'{"group": "a", "sensor": "b"}', b"[" * 2000])
def test_someone_elses_key_is_none(stored):
    assert decode_key(stored) is None
