"""The shapes of one heartbeat, one pulse and one skin conductance response."""

from typing import NamedTuple

import numpy as np

from ..._dsp.jit import Array
from .body import Body

_SAMPLES_AT_ONCE = 1 << 16  # bounds the scratch memory of a long recording


class Wave(NamedTuple):
    """A shape, finely sampled over seconds from its event."""

    times: Array
    values: Array

    @property
    def peak_time(self) -> float:
        return float(self.times[self.values.argmax()])

    def add_to(self, samples: Array, rate: float, events: Array, heights: Array) -> None:
        """Add one copy per event, at its exact time and not at the nearest sample."""
        offsets = np.arange(int((self.times[-1] - self.times[0]) * rate) + 1)
        step = max(_SAMPLES_AT_ONCE // len(offsets), 1)
        for first in range(0, len(events), step):
            at, height = events[first : first + step, None], heights[first : first + step, None]
            index = np.ceil((at + self.times[0]) * rate).astype(np.int64) + offsets
            values = height * np.interp(index / rate - at, self.times, self.values, right=0)
            inside = (index >= 0) & (index < len(samples))
            np.add.at(samples, index[inside], values[inside])


def _bumps(times: Array, *bumps: tuple[float, float, float]) -> Array:
    """Sum Gaussians, each given as centre, width and height."""
    centre, width, height = np.array(bumps).T
    return np.exp(-0.5 * ((times[:, None] - centre) / width) ** 2) @ height


def _systole_scale(body: Body) -> float:
    """Return how systole shortens at this heart rate, by Bazett's square root."""
    return float(np.sqrt(np.diff(body.beats).mean()))


def heartbeat(body: Body, ectopic: bool) -> Wave:
    """Return P, QRS and T, or a wide ventricular beat, with the R peak at time 0."""
    person, scale = body.person, _systole_scale(body)
    times, width = np.arange(-0.27, 0.48, 0.00025), person.qrs_width
    if ectopic:
        values = _bumps(times, (0, 0.022, 1.2), (0.06, 0.025, -0.5), (0.27 * scale, 0.055, -0.4))
    else:
        values = _bumps(
            times,
            (-0.165, 0.023, 0.12),
            (-0.025 * width, 0.008 * width, -0.12),
            (0, 0.0095 * width, 1),
            (0.027 * width, 0.009 * width, -person.s_depth),
            (0.27 * scale, 0.048 * scale, person.t_height),
        )
    return Wave(times - Wave(times, values).peak_time, values)


def pulse(body: Body) -> Wave:
    """Return a systolic and a dicrotic wave on a diastolic run-off, from the pulse's foot."""
    height, scale = body.person.dicrotic_height, _systole_scale(body)
    times = np.arange(-0.08, 1.5, 0.001)
    waves = _bumps(times, (0.13, 0.052, 1), (0.23, 0.06, 0.35), (0.43 * scale, 0.07, 0.6 * height))
    since_foot = np.maximum(times, 0)
    run_off = np.exp(-since_foot / 0.45) * -np.expm1(-((since_foot / 0.2) ** 2))
    values = waves + 2 * height * run_off * (1 - times / times[-1])
    return Wave(times, values / values.max())


def response(body: Body) -> Wave:
    """Return a Bateman function of height 1, from the response's onset."""
    rise, decay = body.person.response_rise, body.person.response_decay
    times = np.arange(0, 10 * decay, 0.01)
    values = np.exp(-times / decay) - np.exp(-times / rise)
    return Wave(times, values / values.max())
