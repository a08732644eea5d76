import pytest

from bearingwatch.teaching.labels import label_of


@pytest.mark.parametrize(
    ("meaning", "texts"),
    [
        ("healthy", ["healthy", " Normal ", "pump OK", "no fault", "good-idle"]),
        ("inner_race", ["inner_race", "Inner Race spall", "IR007"]),
        ("outer_race", ["outer-race", "OR", "OR014@6", "BPFO"]),
        ("ball", ["ball", "roller", "B021"]),
        ("cage", ["Cage crack"]),
        ("anomalous", ["cavitation", "not ok", "unhealthy", "inner and outer", "worn or dry", "pump b", "not inner"]),
    ],
)
def test_a_label_means_what_its_words_say(meaning, texts):
    assert {text: label_of(text).fault or label_of(text).state for text in texts} == dict.fromkeys(texts, meaning)


def test_spellings_of_one_label_are_one_class_and_hold_no_control_characters():
    assert label_of("Inner race") == label_of("inner-race") == label_of("INNER_RACE")
    assert label_of("worn\x1b[2J").name.isprintable()
