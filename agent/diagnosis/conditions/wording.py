"""The sentence that a condition adds to a verdict's reason."""

from agent.diagnosis.verdict import Condition, ConditionEvidence

_ORDERS: dict[Condition, str] = {
    "unbalance": "the shaft's speed",
    "misalignment": "two or three times the shaft's speed",
    "looseness": "many whole or half multiples of the shaft's speed",
}
_NOTABLE_DB = 3.0


def describe(condition: Condition | None, evidence: ConditionEvidence, *, earlier: bool) -> str:
    """`earlier` is for a machine that cannot be heard now."""
    if earlier:
        likely = f", likely from {condition}" if condition else ""
        return f"When it was last heard, its vibration was high{likely}."
    if condition is None:
        return f"The vibration is high, and fits none of the usual causes: {_level(evidence)}."
    cause = f"{condition}, or else {evidence.alternative}" if evidence.alternative else condition
    if condition == "friction":
        pattern = "it is broadband noise, as from poor lubrication, wear or cavitation"
    else:
        pattern = f"{evidence.share:.0%} of its energy is at {_ORDERS[condition]} of {evidence.rpm:.0f} rpm"
    return f"Likely {cause}: {_level(evidence)}, and {pattern}."


def _level(evidence: ConditionEvidence) -> str:
    rise_db = evidence.rise_db or 0.0
    of_velocity = evidence.measure == "velocity"
    facts = []
    if evidence.rms:
        facts.append(f"{evidence.rms:.1f} mm/s" if of_velocity else f"{evidence.rms:.2f} g")
    if rise_db >= _NOTABLE_DB:
        facts.append(f"{rise_db:.0f} dB above its baseline" + ("" if of_velocity else " in one band"))
    return f"the {evidence.measure} is {', '.join(facts)}"
