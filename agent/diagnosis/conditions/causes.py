"""Whether one look vibrates too much, and what its spectra say of the cause.

The patterns are those of the usual diagnostic charts. Unbalance shakes a machine once a turn, misalignment two or three
times, and looseness at many orders and between them. Friction, of a starved bearing or of cavitation, makes noise.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from agent.diagnosis.conditions.context import Context
from agent.diagnosis.conditions.orders import ORDERS, Orders, read_orders
from agent.diagnosis.machine import Machine
from agent.diagnosis.measure import Features, Vibration
from agent.diagnosis.parameters import Parameters
from agent.diagnosis.signals.levels import highest_tolerable_mm_s
from agent.diagnosis.verdict import Condition, ConditionEvidence, Quantity

Cause = Condition | Literal["unclear"]

_LOOSE_ORDERS = ~np.isin(ORDERS, (1, 2, 3))


@dataclass(frozen=True)
class Finding:
    cause: Cause
    evidence: ConditionEvidence


def find_cause(
    look: Features,
    machine: Machine,
    context: Context,
    *,
    favoured: Cause | None,
    allowed_db: Mapping[Quantity, float],
    parameters: Parameters,
) -> Finding | None:
    """Null if nothing exceeds its limit by more than is allowed. A `favoured` cause, seen earlier, needs less."""
    vibration, levels = look.vibration, look.levels
    assert vibration and levels
    calibrated = levels.unit == "g"
    margin_db = parameters.condition_margin_db if favoured else 0.0

    def too_high(evidence: ConditionEvidence) -> bool:
        return evidence.excess_db + margin_db > allowed_db.get(evidence.measure, 0.0)

    findings = []
    if too_high(motion := _motion(vibration, machine, context, calibrated, parameters)):
        orders = read_orders(
            vibration.velocity,
            rpm=look.running_rpm,
            found_rpm=context.found_rpm,
            rpm_range=machine.rpm,
            parameters=parameters,
        )
        findings.append(_cause_of_motion(motion, orders, vibration, context, favoured, parameters))
    # Impacts are loud by themselves, and are for the witnesses of damage to speak of.
    if not context.struck and too_high(loudness := _loudness(vibration, context, calibrated, parameters)):
        findings.append(_cause_of_loudness(loudness, vibration, context, parameters))
    if context.damaged:  # that is cause enough for whatever fits no other
        findings = [one for one in findings if one.cause != "unclear"]
    return _likelier(findings) if findings else None


def _motion(
    vibration: Vibration, machine: Machine, context: Context, calibrated: bool, parameters: Parameters
) -> ConditionEvidence:
    mm_s, rise_db = vibration.velocity.rms, context.rises.velocity_db
    over_limit_db = _db_over(mm_s, highest_tolerable_mm_s(machine.iso_class)) if calibrated else -math.inf
    over_history_db = -math.inf if rise_db is None else rise_db - parameters.far_db
    if calibrated:  # however far it has risen, so little does no harm
        over_history_db = min(over_history_db, _db_over(mm_s, parameters.harmless_mm_s))
    return ConditionEvidence("velocity", max(over_limit_db, over_history_db), mm_s if calibrated else None, rise_db)


def _loudness(vibration: Vibration, context: Context, calibrated: bool, parameters: Parameters) -> ConditionEvidence:
    rms_g, rise_db = 10 ** (vibration.bands.level_db / 20), context.rises.noise_db
    over_limit_db = _db_over(rms_g, parameters.violent_g) if calibrated else -math.inf
    over_history_db = -math.inf if rise_db is None else rise_db - parameters.friction_rise_db
    return ConditionEvidence(
        "acceleration", max(over_limit_db, over_history_db), rms_g if calibrated else None, rise_db
    )


def _cause_of_motion(
    evidence: ConditionEvidence,
    orders: Orders,
    vibration: Vibration,
    context: Context,
    favoured: Cause | None,
    parameters: Parameters,
) -> Finding:
    shares = _shares_of_causes(orders, damaged=context.damaged)
    if sum(shares.values()) < parameters.explained_share:
        # A short look cannot part tones from the noise, and a knock is no friction.
        steady = vibration.velocity.seconds >= 1 and vibration.bands.swing_db < parameters.plain_rise_db
        if steady and not context.struck and orders.broadband >= parameters.explained_share:
            return Finding("friction", replace(evidence, share=orders.broadband))
        return Finding("unclear", evidence)

    def claim_db(cause: Condition) -> float:
        """Velocity falls with the order, so the higher ones count for more."""
        weight_db = {"misalignment": parameters.misalignment_db, "looseness": parameters.looseness_db}.get(cause, 0)
        return 10 * math.log10(shares[cause] + 1e-9) + weight_db + parameters.condition_margin_db * (cause == favoured)

    first, second, _ = sorted(shares, key=claim_db, reverse=True)
    alike = claim_db(first) - claim_db(second) < parameters.alike_db
    rpm = orders.shaft_hz and 60 * orders.shaft_hz
    share = float(orders.shares.sum()) - orders.at(1) if first == "looseness" else shares[first]
    return Finding(first, replace(evidence, share=share, rpm=rpm, alternative=second if alike else None))


def _shares_of_causes(orders: Orders, *, damaged: bool) -> dict[Condition, float]:
    if damaged:  # its own lines begin near the third order
        return {"unbalance": orders.at(1), "misalignment": orders.at(2), "looseness": 0.0}
    loose = orders.shares[_LOOSE_ORDERS]
    many = float(loose.sum() - loose.max())  # one high order alone is a vane's or a blade's
    return {"unbalance": orders.at(1), "misalignment": orders.at(2) + orders.at(3), "looseness": many}


def _cause_of_loudness(
    evidence: ConditionEvidence, vibration: Vibration, context: Context, parameters: Parameters
) -> Finding:
    noise_has_risen = (context.rises.noise_db or 0) > parameters.friction_rise_db - parameters.condition_margin_db
    if noise_has_risen or vibration.bands.broadband >= parameters.explained_share:
        return Finding("friction", replace(evidence, share=vibration.bands.broadband))
    return Finding("unclear", evidence)


def _likelier(findings: list[Finding]) -> Finding:
    """Motion comes first, since a machine that shakes gets loud too, and noise does not shake it."""
    first, *others = [one for one in findings if one.cause != "unclear"] or findings
    other = others[0].cause if others else "unclear"
    if other in (first.cause, "unclear") or first.evidence.alternative:
        return first
    return Finding(first.cause, replace(first.evidence, alternative=other))


def _db_over(level: float, limit: float) -> float:
    return 20 * math.log10(level / limit) if level else -math.inf
