"""The figures that judging is tuned by. Measuring uses none, so an evaluation can try others on kept features.

They were chosen on the recordings of docs/accuracy.md and on synthetic machines. `bearingwatch evaluate rigs` chooses
the weightiest again with each rig left out. Decibels of a line are over the noise around it.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Parameters:
    # Spectra
    noise_db: float = 7.5  # what the best of the envelope's bands shows where there is no line
    visible_db: float = 11.0  # a line or a row that noise seldom makes
    scatter_db: float = 5.0  # by which a line's height differs from one look to the next
    tone_db: float = 15.0  # a tone that shows rotation
    loud_tone_db: float = 25.0  # one that shows a shaft's speed by itself
    averaged_looks: int = 12
    stub_share: float = 0.4  # of the look before: a shorter one is passed over
    lowest_rate: float = 5000.0  # impacts ring at kilohertz, so a slower sensor cannot rule them out

    # Speed
    same_speed: float = 0.05  # as a share
    nameplate_error: float = 0.03  # the usual one; the shaft is looked for three times as far off
    shaft_range_hz: tuple[float, float] = (3.0, 65.0)  # where it is looked for if nothing is stated
    shaft_score: float = 12.0  # decibels of harmonics, each over its number, that show a shaft
    plain_tone_db: float = 20.0  # a harmonic counts for no more
    fewest_turns: float = 6.0  # in a look, for its harmonics to show the speed
    resolving_turns: float = 30.0  # and to tell a defect from a harmonic just beside it

    # Rows, and what explains them
    defect_orders: tuple[float, float] = (2.2, 14.0)  # where races and rolling elements are struck
    over_fundamental_db: float = 6.0  # the most that a harmonic counts for
    lead_db: float = 4.0  # over a slower row that contains it, or over another candidate
    blur_bins: float = 0.2  # by which a row's measured rate may be off
    motor_slip: float = 0.12  # the most, behind a drive at low speed
    smooth_db: float = 0.6  # of impulsiveness: no impacts at all

    # Naming a part
    slip: float = 0.02  # by which a defect's rate may differ from the geometry's
    wide_slip: float = 0.03  # that of any part but the inner race
    sideband_depth_db: float = 14.0  # the most by which an inner race's sidebands lie under its line
    outer_orders: tuple[float, float] = (2.5, 3.75)  # of ball bearings whose geometry is not given
    inner_orders: tuple[float, float] = (4.3, 7.0)
    cage_orders: tuple[float, float] = (0.35, 0.44)
    fewest_elements: float = 6.5  # a bearing has more, and a pump or a coupling that strikes has fewer
    echo_rates: tuple[float, float] = (0.9, 1.04)  # of the ball's: out of the load zone it spins more slowly

    # Weighing the signs
    named_db: float = 20.0  # a row that fits the given bearing, and raises an alarm
    unnamed_db: float = 23.0  # any other
    suspect_db: float = 3.0  # short of an alarm
    impacts_db: float = 2.4  # of impulsiveness: plain impacts
    impacts_weight: float = 1.5  # decibels that a row gains for each of impulsiveness, up to that
    kurtosis: float = 7.0  # sparse impacts
    usual_kurtosis: float = 4.0  # in the usual piece of a look, beside that in the whole
    sway_db: float = 13.5  # the cage's line, or a ball's echo, in impacts that make no row
    rhythm_db: float = 16.0  # a row that accounts for the impacts
    growth_db: float = 6.0  # of a row over its history, which raises an alarm

    # The baseline
    fewest_looks: int = 10  # to learn from
    spreads: float = 4.0  # how far a level must rise, in units of its own wander while it was learnt
    rise_db: float = 1.0  # the least rise of a band that counts, along with impacts or a row
    slight_share: float = 0.4  # of `spreads`, likewise
    plain_rise_db: float = 3.0  # the least that counts alone
    daily_drift_db: float = 2.0  # more, for a baseline that was learnt in much less than a day
    retuning_db: float = 1.0  # more for each per cent of speed, as harmonics move on and off resonances
    impulsiveness_rise_db: float = 3.0  # that counts alone; half of it counts along with a band
    far_db: float = 10.0  # of a band over the highest that it reached
    beyond_load_db: float = 12.0  # no load moves a level as far
    impossible_db: float = 50.0  # and no damage
    same_shape_db: float = 2.0  # between the bands, for a step to be one of gain

    # After a dismissal
    regrowth_db: float = 4.0  # of a band, over the most that it reached in the alarm; as much again may be load

    # Rest
    faint_g: float = 0.01
    slow_rpm: float = 600.0  # below it, what counts as faint falls with the speed
    fall_db: float = 20.0  # under the running level, even with tones
    sensor_noise_g: float = 400e-6  # for each root of a hertz: the noisiest of MEMS sensors
    flat_db: float = 4.0  # between the bands of a sensor's own noise
    idle_mm_s: float = 0.35  # the most that neighbours shake a machine at rest

    # Severity
    critical_growth_db: float = 10.0
    violent_g: float = 2.0  # RMS
    loud_g: float = 0.7  # RMS at which a rise of `loud_rise_db` is critical
    loud_rise_db: float = 8.0

    # The outlook. `bearingwatch evaluate outlook` chooses `earliest_share` again with each life left out
    usual_load_db: float = 6.0  # the most that is put down to load when all bands rise alike
    end_db: float = 20.0  # over the calm before its alarm, near which a bearing's life ends
    earliest_share: float = 0.057  # of the time in which its growth would reach that
    latest_over_earliest: float = 14.0

    # Conditions
    harmless_mm_s: float = 0.7  # a velocity under it is none, however far it has risen
    friction_rise_db: float = 8.0  # of a band's noise, which also alarms the baseline
    explained_share: float = 0.5  # of the energy, that a cause must account for
    least_first_order: float = 0.02  # of the strongest order's energy, for a speed that nobody states to be a shaft's
    misalignment_db: float = 6.0  # that its orders gain over the first, so that half its amplitude is as much
    looseness_db: float = 13.0  # likewise
    alike_db: float = 3.0  # between two causes, for the lesser to be named too
    condition_margin_db: float = 2.0  # that a cause which has been found gains over its limit, and over the others

    # The classifier
    familiar_share: float = 0.7  # of recent votes, at which it starts to speak
    unfamiliar_share: float = 0.4  # and stops
    votes_remembered: int = 16
    confidence: float = 0.7

    # Persistence
    votes_to_raise: int = 3
    votes_to_clear: int = 12
    baseline_looks: int = 3
    looks_to_clear: int = 5
    looks_to_rename: int = 3
    zone_looks: int = 2
    longest_wait: float = 60.0  # seconds for which a change must last
    share_of_running: float = 0.05  # the lines wait no more of the time that the machine has run
    share_of_learning: float = 0.01  # and the baseline no more of `learn`
    slower_to_clear: float = 10.0  # times as long, for the baseline's alarm


DEFAULTS = Parameters()
