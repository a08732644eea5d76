"""What the words in a manifest's `label` column say about the machine."""

import re

from models.card import Label, Part

_HEALTHY = {"healthy", "normal", "ok", "okay", "good", "fine", "baseline", "undamaged"}
_DAMAGE = {"fault", "faults", "defect", "damage"}
_NEGATIONS = {"not", "no", "non"}
_PARTS: dict[Part, set[str]] = {
    "inner_race": {"inner", "innerrace", "ir", "bpfi"},
    "outer_race": {"outer", "outerrace", "bpfo"},
    "ball": {"ball", "balls", "roller", "rollers", "rolling", "bsf"},
    "cage": {"cage", "ftf"},
}
_CODES: dict[str, Part] = {"or": "outer_race", "b": "ball"}  # alone or before a size, as in OR007; else mere words


def label_of(text: str) -> Label:
    """A label that names one part is that fault, and one that says healthy is healthy. Any other is an anomaly."""
    printable = "".join(character if character.isprintable() else " " for character in text)
    name = re.sub(r"[\s_-]+", "_", printable.strip().lower())
    words = set(re.findall(r"[^\W\d_]+", name))
    if words & _NEGATIONS:
        negated = words - _NEGATIONS
        return Label(name, "healthy" if negated and negated <= _DAMAGE else "anomalous")
    parts = [part for part, names in _PARTS.items() if words & names]
    if code := re.fullmatch(r"or|(or|b)_?\d.*", name):
        parts.append(_CODES[code[1] or name])
    if words & _HEALTHY:
        return Label(name, "healthy")
    return Label(name, "fault", parts[0]) if len(parts) == 1 else Label(name, "anomalous")
