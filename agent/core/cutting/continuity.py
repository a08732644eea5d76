"""Whether a frame carries on from the one before it."""

import math
import zlib
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from agent.core.cutting.rests import LONGEST_BURST, usual_rest
from agent.core.frames.frame import Frame

Step = Literal["first", "next", "gap", "restart", "repeat", "out_of_order"]

LONGEST_FIRST_BURST = 5.0  # seconds; a sensor that has sent no more at a time may yet turn out to send bursts

_LEAST_TOLERANCE = 0.02  # seconds; between these two it is half a frame, so that one lost frame shows
_MOST_TOLERANCE = 0.25
_SENT_TOLERANCE = 1.0  # seconds, where a frame's time is only when it was sent
_DRIFT = 0.001  # of a frame's duration, on top of the tolerance
_FOLLOW = 0.1  # share of each timing error that is put down to drift rather than jitter
_LATE_SECONDS = 10.0  # a frame further back than these has a clock or a counter that was set back
_LATE_FRAMES = 100
_REMEMBERED = 128  # frames by which a repeat is known
_REST = 5.0  # seconds; a longer pause may be the rest between two bursts
_RESTS_KEPT = 5
_DOUBTED = 8  # frames for which a clock that has run back is not believed against a sequence
_MOST_JITTER = 0.1  # seconds
_JITTER_FADE = 0.999  # what is left of it after each frame


@dataclass(slots=True)
class Continuity:
    """The place in its stream that a sensor has reached."""

    time: float | None = None  # of the latest frame that was used
    expected: float = 0.0  # when the next should start
    sequence: int | None = None
    jitter: float = 0.0  # seconds by which frames have lately come early
    doubted: int = 0
    interval: float = 0.0  # between the starts of the latest two frames
    rests: list[float] = field(default_factory=list)  # the latest intervals that held a long pause
    unbroken: float = 0.0  # seconds of signal since the latest long pause
    longest_unbroken: float = 0.0
    seen: list[int] = field(default_factory=list)  # checksums of the latest frames

    @property
    def cadence(self) -> float | None:
        """The longest usual wait for a frame: for a sensor that sends bursts, that between two. None until known."""
        if self.unbroken <= LONGEST_BURST and (rest := usual_rest(self.rests)):
            return rest
        # The frames of a first burst follow each other closely, and say nothing of when the next will come.
        if self.longest_unbroken <= LONGEST_FIRST_BURST:
            return None
        return self.interval or None

    def place(self, frame: Frame) -> Step:
        """Say how the frame follows. A `repeat` or `out_of_order` frame is not to be used, and moves nothing."""
        checksum, duration, pause = _checksum(frame), frame.duration, self._pause(frame)
        self._note_jitter(-pause, duration)
        if self.time is None:
            step: Step = "first"
        elif frame.sequence is None or self.sequence is None:
            step = self._step_by_time(frame, elapsed=frame.time - self.time, known=checksum in self.seen)
        elif frame.sequence > self.sequence:
            step = self._step_ahead(frame, ahead=frame.sequence - self.sequence)
        else:
            behind, known = self.sequence - frame.sequence, checksum in self.seen
            step = self._step_behind(frame, behind=behind, elapsed=frame.time - self.time, known=known)
        if step not in ("repeat", "out_of_order"):
            self._note_cadence(frame, pause=pause, duration=duration)
            self._advance(frame, pause=pause, duration=duration, continues=step == "next")
            self.seen.append(checksum)
            del self.seen[:-_REMEMBERED]
        return step

    def _step_by_time(self, frame: Frame, *, elapsed: float, known: bool) -> Step:
        """For a frame without a sequence number, which starts `elapsed` seconds after the one before."""
        if known:
            return "repeat"
        pause, tolerance = self._pause(frame), self._tolerance(frame)
        if pause > tolerance:
            return "gap"
        if pause >= -tolerance:
            return "next"
        # Frames stamped as they were sent, faster than real time, come early and yet in order.
        if elapsed >= 0 or not frame.timed:
            return "next"
        clock_set_back = -elapsed > _LATE_SECONDS + frame.duration
        return "restart" if clock_set_back else "out_of_order"

    def _step_ahead(self, frame: Frame, *, ahead: int) -> Step:
        """For a frame whose sequence number has gone up. That outranks its clock."""
        if ahead > 1:
            return "gap"
        # One leap may be a clock that was set. From the second on, they are the rests between bursts.
        sends_bursts = bool(self.rests) and self.unbroken <= LONGEST_BURST
        rested = self._pause(frame) > _REST and not self.doubted
        return "gap" if sends_bursts and rested else "next"

    def _step_behind(self, frame: Frame, *, behind: int, elapsed: float, known: bool) -> Step:
        """For a frame whose sequence number has not gone up: it is old, or its counter has begun again."""
        if known and behind == 0:
            return "repeat"
        clock_went_on = frame.timed and elapsed > self._tolerance(frame)
        if clock_went_on:
            return "restart"
        if known:
            return "repeat"
        if not frame.timed and (frame.sequence == 0 or self._pause(frame) > _REST):
            return "restart"
        return "out_of_order" if 0 < behind <= _LATE_FRAMES else "restart"

    def _pause(self, frame: Frame) -> float:
        """Seconds by which the frame starts later than expected."""
        return frame.time - self.expected

    def _advance(self, frame: Frame, *, pause: float, duration: float, continues: bool) -> None:
        on_time = continues and abs(pause) <= self._tolerance(frame)
        start = self.expected + _FOLLOW * pause if on_time else frame.time
        self.expected = start + duration
        self.doubted = _DOUBTED if pause < -_REST else max(self.doubted - 1, 0)
        self.time = frame.time
        self.sequence = frame.sequence

    def _note_cadence(self, frame: Frame, *, pause: float, duration: float) -> None:
        interval = 0.0 if self.time is None else frame.time - self.time
        continuous = self.unbroken > LONGEST_BURST
        if interval > 0 and pause > _REST:
            # A pause after a long run is an outage, which says nothing of what is usual.
            self.rests = [] if continuous else [*self.rests, interval][-_RESTS_KEPT:]
            self.unbroken = 0.0
        elif interval > 0:
            self.interval = interval
        elif interval < -_REST and not continuous:
            self.unbroken = 0.0  # the clock was set back, which may hide a rest
        self.unbroken += duration
        self.longest_unbroken = max(self.longest_unbroken, self.unbroken)

    def _note_jitter(self, early: float, duration: float) -> None:
        """A lost frame makes the next one late and a swapped one is early by whole frames. All else is jitter."""
        self.jitter *= _JITTER_FADE
        if self.jitter < early < _MOST_JITTER and abs(math.remainder(early, duration)) > duration / 5:
            self.jitter = early

    def _tolerance(self, frame: Frame) -> float:
        """Seconds by which a frame may be early or late, and still carry on."""
        drift = _DRIFT * frame.duration
        if not frame.timed:
            return _SENT_TOLERANCE + drift
        allowed = max(frame.duration / 2, _LEAST_TOLERANCE)
        # Jitter widens it only for frames so short that no timing could show the loss of one.
        if 2 * self.jitter > frame.duration:
            allowed = max(allowed, 2 * self.jitter)
        return min(allowed, _MOST_TOLERANCE) + drift


def _checksum(frame: Frame) -> int:
    identity = frame.time if frame.sequence is None else frame.sequence
    return zlib.crc32(np.ascontiguousarray(frame.samples).data, zlib.crc32(f"{identity}{frame.axes}".encode()))
