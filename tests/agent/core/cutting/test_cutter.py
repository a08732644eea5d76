import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.core.cutting.attention import Attention
from agent.core.cutting.cutter import Cutter, Looks, Windows
from agent.core.frames.frame import Frame
from agent.diagnosis.look import look_length
from models.card import blank_card
from models.resampling import conversion, resample

CARD = blank_card("tfrcnn-small", ())


def noise(count):
    return np.random.default_rng(count).normal(size=(1, count)).astype(np.float32)


def cut(signal, rate, edges=(), cutter=None, start=0.0):
    """The first frame is one sample, so that it is not taken for a whole burst."""
    cutter, pieces, first = cutter or Cutter(attention=Attention(until=10**9)), [], 0
    for part in np.split(signal, sorted({1, *edges}), axis=1):
        pieces += cutter.cut(Frame("pump", start + first / rate, rate, part), CARD, continues=first > 0)
        first += part.shape[1]
    return pieces


def windows_of(pieces):
    return np.concatenate([each.samples[0] for each in pieces if isinstance(each, Windows) and each.samples.size])


def looks_of(pieces):
    return [each.looks[0] for each in pieces if isinstance(each, Looks)]


def ends_of(pieces):
    return [(type(each), each.mark.position) for each in pieces if isinstance(each, Looks) or each.ends_vote]


@given(st.sampled_from([3200, 12000, 12800.5, 20480, 48828]), st.lists(st.integers(1, 44_999), max_size=30))
def test_windows_votes_and_looks_are_the_same_however_the_signal_is_framed(rate, edges):
    signal = noise(45_000)
    whole, framed = cut(signal, rate), cut(signal, rate, edges)
    np.testing.assert_array_equal(windows_of(framed), windows_of(whole))
    assert ends_of(framed) == ends_of(whole)
    for one, other in zip(looks_of(framed), looks_of(whole), strict=True):
        np.testing.assert_array_equal(one.samples, other.samples)


@pytest.mark.parametrize("rate", [8000, 20480, 25600, 48828, 200_000])
def test_a_resampled_tone_has_no_seams_and_no_drift(rate):
    tone = np.sin(2 * np.pi * 997 * np.arange(20 * rate) / rate)[None].astype(np.float32)
    joined = windows_of(cut(tone, rate, range(777, 20 * rate, 7777))).ravel()
    plan = conversion(rate, CARD.rate)
    delay = (len(plan.taps) - 1) / 2 / plan.up / rate
    assert len(joined) == 20 * 12000 // 512 * 512
    expected = np.sin(2 * np.pi * 997 * (np.arange(len(joined)) / CARD.rate - delay))
    np.testing.assert_allclose(joined[50:], expected[50:], atol=2e-3)


def test_streaming_and_training_share_one_filter():
    signal = noise(30_000)
    joined = windows_of(cut(signal, 25600)).ravel()
    np.testing.assert_allclose(
        joined[10:], resample(signal[0], rate=25600, target=12000)[: len(joined) - 10], atol=1e-5
    )


def test_what_would_alias_is_filtered_out_and_an_offset_stays_flat():
    signal = 9.81 + np.sin(2 * np.pi * 9000 * np.arange(25600) / 25600)[None]
    assert np.abs(windows_of(cut(signal.astype(np.float32), 25600))[1:] - 9.81).max() < 2e-3
    assert np.ptp(windows_of(cut(np.full((1, 5000), 9.81, np.float32), 25600))) < 1e-4


def test_no_window_spans_a_gap():
    cutter = Cutter()
    pieces = cut(np.zeros((1, 1000), np.float32), 12000, cutter=cutter)
    pieces += cut(np.ones((1, 1000), np.float32), 12000, cutter=cutter, start=0.5)
    assert [np.unique(window).tolist() for window in windows_of(pieces)] == [[0], [1]]


def test_a_burst_is_judged_as_it_ends_once_its_length_is_known():
    cutter, length = Cutter(), look_length(rate=12000, rpm=None) * 5 // 4
    cut(noise(length), 12000, [1200], cutter)
    pieces = cut(noise(length), 12000, [1200], cutter, start=600)
    assert looks_of(pieces)[-1].samples.size == length
    assert not list(cutter.flush())


def test_a_first_burst_in_one_frame_is_not_kept_waiting():
    pieces = list(Cutter().cut(Frame("pump", 0.0, 20480.0, noise(20480)), CARD, continues=False))
    assert [look.samples.size for look in looks_of(pieces)] == [20480]


def age_after(starts):
    cutter = Cutter()
    for start in starts:
        cut(noise(12000), 12000, cutter=cutter, start=start)
    return cutter.age


def test_age_counts_every_rest_also_when_the_cadence_changes():
    assert age_after([0, 600, 1200, 4800, 8400, 8460]) == pytest.approx(8461)


def test_a_rest_of_months_counts_as_six_hours():
    assert age_after([0, 90 * 86400, 200 * 86400]) == pytest.approx(3 + 2 * 6 * 3600)


@pytest.mark.parametrize("outage", [24, 72, 5000])
def test_what_daily_rests_have_beyond_six_hours_is_kept_apart_and_an_outage_counts_as_one_of_them(outage):
    cutter = Cutter()
    for hour in np.cumsum([0, 24, 24, 24, outage, 24]):
        cut(noise(12000), 12000, cutter=cutter, start=3600.0 * hour)
    assert cutter.credit.uncounted == pytest.approx(4 * 18 * 3600, abs=10)  # the first rest had none to bear it out


@pytest.mark.parametrize("leap", [1.8e9, 30 * 86400, 3600, -3600, -1.8e9])
@pytest.mark.parametrize("before", [1, 2, 4])
def test_a_leap_of_the_clock_is_no_time_watched(leap, before):
    starts = [600 * burst + leap * (burst >= before) for burst in range(8)]
    assert age_after(starts) == pytest.approx(8 + 6 * 599)  # all but the rest that held the leap


@pytest.mark.parametrize("leap", [1.8e9, 3600, -3600])
def test_a_continuous_sensor_that_sets_its_clock_is_as_old_as_its_signal(leap):
    cutter = Cutter()
    for start in (0, 10 + leap):
        cut(noise(120_000), 12000, cutter=cutter, start=start)
    assert cutter.age == pytest.approx(20)


def test_a_look_in_frames_of_one_sample_takes_little_more_than_its_samples():
    cutter, signal = Cutter(), noise(19_000)
    for at in range(signal.size):
        frame = Frame("kiln", at / 1600, 1600.0, signal[:, at : at + 1], rpm=200.0)
        assert not list(cutter.cut(frame, None, continues=at > 0))
    assert len(cutter.stretch.chunks) < 20
    [look] = looks_of(cutter.flush())
    np.testing.assert_array_equal(look.samples, signal[0])
    assert 400 < len(look.speeds) <= 512
    assert look.speeds[-1, 0] > 18_900


def test_metres_per_second_squared_become_g():
    cutter = Cutter()
    frame = Frame("pump", 0.0, 1000.0, np.full((1, 10), 9.80665, np.float32), "m/s2")
    [look] = looks_of([*cutter.cut(frame, None, continues=False), *cutter.flush()])
    assert (look.unit, look.samples[0]) == ("g", pytest.approx(1))
