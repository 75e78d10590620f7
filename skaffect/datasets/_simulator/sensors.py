"""What each sensor records of a body."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ..._dsp.jit import Array
from . import waves
from .body import Body, drift

_SAMPLES_AT_ONCE = 1 << 16


def _sampled(body: Body, slow: Array, rate: float, noise: float, rng: Generator) -> Array:
    """Return a slow process at the sensor's rate, with white noise of spread `noise`."""
    samples = rng.normal(0, noise, round(body.duration * rate))
    for first in range(0, len(samples), _SAMPLES_AT_ONCE):
        block = samples[first : first + _SAMPLES_AT_ONCE]
        times = np.arange(first, first + len(block)) / rate
        begin, end = np.searchsorted(body.grid, times[[0, -1]])
        block += np.interp(times, body.grid[begin - 1 : end + 1], slow[begin - 1 : end + 1])
    return samples


def _chest_at_beats(body: Body) -> Array:
    return np.interp(body.beats, body.grid, body.chest)


def pulse_feet(body: Body) -> Array:
    """Return when each beat's pulse arrives: sooner under stress, and swaying with breathing."""
    transit = body.person.transit_time * (1 - 0.08 * body.arousal)
    return body.beats + transit + 0.002 * _chest_at_beats(body)


def _ecg(body: Body, rate: float, rng: Generator) -> Array:
    wander = 0.04 * body.chest + 0.05 * drift(rng, body.grid, 5)
    samples = _sampled(body, wander, rate, 0.012, rng)
    heights = body.person.ecg_gain * (1 - 0.06 * _chest_at_beats(body))
    for ectopic in (False, True):
        chosen = body.ectopic == ectopic
        waves.heartbeat(body, ectopic).add_to(samples, rate, body.beats[chosen], heights[chosen])
    return samples


def _ppg(body: Body, rate: float, rng: Generator) -> Array:
    # Vessels narrow under stress, and the strap sits differently each time.
    gain = body.person.ppg_gain * np.exp(-0.2 * body.arousal + 0.1 * rng.normal())
    wander = gain * (0.06 * body.chest + 0.05 * drift(rng, body.grid, 5))
    samples = _sampled(body, wander, rate, 0.004 * gain, rng)
    heights = gain * (1 - 0.06 * _chest_at_beats(body)) * np.where(body.ectopic, 0.5, 1)
    waves.pulse(body).add_to(samples, rate, pulse_feet(body), heights)
    samples -= samples.sum() / max(len(samples), 1)
    return samples


def _eda(body: Body, rate: float, rng: Generator) -> Array:
    samples = _sampled(body, body.tonic, rate, 0.0008, rng)
    waves.response(body).add_to(samples, rate, body.response_onsets, body.response_amplitudes)
    return samples


def _temp(body: Body, rate: float, rng: Generator) -> Array:
    return _sampled(body, body.temperature, rate, 0.01, rng)


def _resp(body: Body, rate: float, rng: Generator) -> Array:
    belt = np.exp(0.25 * rng.normal()) * (body.chest + 0.1 * drift(rng, body.grid, 25))
    return _sampled(body, belt, rate, 0.015, rng)


class Sensor(NamedTuple):
    """One channel of the simulator."""

    measure: Callable[[Body, float, Generator], Array]
    rate: float  # the default
    unit: str
    resolution: float
    movement_size: Callable[[Body], float]  # in the channel's unit
    movement_scale_s: float  # how quickly a movement artefact changes


# The wrist channels have the rates and resolutions of an Empatica E4.
SENSORS = {
    "ecg": Sensor(_ecg, 256, "mV", 0.001, lambda body: 0.35, 0.07),
    "ppg": Sensor(_ppg, 64, "a.u.", 0.01, lambda body: 1.2 * body.person.ppg_gain, 0.18),
    "eda": Sensor(_eda, 4, "µS", 0.00128, lambda body: 0.02 * body.person.eda_level, 0.4),
    "temp": Sensor(_temp, 4, "°C", 0.02, lambda body: 0.02, 1),
    "resp": Sensor(_resp, 32, "a.u.", 0.001, lambda body: 0.6, 0.5),
}


def record(sensor: Sensor, body: Body, rate: float, rng: Generator) -> Array:
    """Return one channel's samples, with its artefacts, rounded to the sensor's resolution."""
    samples = sensor.measure(body, rate, rng)
    spans = {kind: np.ceil(times * rate).astype(int) for kind, times in body.disturbances.items()}
    for start, end in spans["movement"]:
        if len(burst := samples[start:end]):
            shake = drift(rng, np.arange(len(burst)) / rate, sensor.movement_scale_s)
            burst += sensor.movement_size(body) * shake * np.hanning(len(burst) + 2)[1:-1] ** 0.5
    for start, end in spans["gap"]:
        samples[start:end] = np.nan
    samples /= sensor.resolution
    np.rint(samples, out=samples)
    samples *= sensor.resolution
    return samples
