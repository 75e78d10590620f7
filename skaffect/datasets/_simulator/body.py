"""What a body does during one recording, before any sensor: the simulator's truth."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ..._dsp.jit import Array
from .people import Person

GRID_RATE = 16  # Hz, of the slow processes
_MARGIN_S = 3  # beats just outside a recording still reach into it
_SHORTEST_RESPONSE_GAP_S = 3

# Artefacts per minute at an amount of 1, and their shortest and longest seconds.
_ECTOPIC_RATE = 0.15
_DISTURBANCES = {"movement": (0.2, 1, 4), "gap": (0.06, 0.5, 2)}

# Gives an independent generator for each name.
Streams = Callable[[str], Generator]


class Body(NamedTuple):
    """One recording's events and slow processes. Times are seconds from its start."""

    person: Person
    duration: float
    arousal: float  # about 0 at rest and 1 under stress
    grid: Array  # the times of the slow processes
    chest: Array  # on the grid; about 1 at the end of a breath in
    tonic: Array  # on the grid, µS
    temperature: Array  # on the grid, °C
    breaths: Array
    beats: Array
    ectopic: Array  # per beat
    response_onsets: Array
    response_amplitudes: Array
    disturbances: dict[str, Array]  # by kind, rows of start and end


def drift(rng: Generator, times: Array, scale_s: float) -> Array:
    """Return smooth noise of about unit spread, which changes over `scale_s` seconds."""
    position = (times - times[0]) / scale_s + rng.uniform()
    knot = position.astype(np.int64)
    values = 1.15 * rng.normal(size=knot[-1] + 2).clip(-2.5, 2.5)
    fraction = position - knot
    return values[knot] + np.diff(values)[knot] * fraction**2 * (3 - 2 * fraction)


def _cycles(rng: Generator, frequency: Array) -> Array:
    return rng.uniform() + np.cumsum(frequency) / GRID_RATE


def _whole_cycle_times(cycles: Array, grid: Array) -> Array:
    return np.interp(np.arange(np.ceil(cycles[0]), cycles[-1]), cycles, grid)


def _breathe(rng: Generator, person: Person, grid: Array, arousal: float) -> tuple[Array, Array]:
    per_minute = person.breathing_rate * (1 + 0.2 * arousal + 0.06 * rng.normal())
    cycles = _cycles(rng, per_minute / 60 * (1 + 0.08 * drift(rng, grid, 8)))
    angle = 2 * np.pi * cycles
    # Bending the phase makes breathing in quicker than breathing out, and leaves the peaks be.
    chest = np.cos(angle + 0.15 * (1 - np.cos(angle))) * (1 + 0.1 * drift(rng, grid, 15))
    return chest, _whole_cycle_times(cycles, grid)


def _beat(rng: Generator, person: Person, grid: Array, chest: Array, arousal: float) -> Array:
    """Return beat times: the heart fires each time that its integrated rate gains one."""
    drive = arousal * person.heart_reactivity
    rate = person.heart_rate * (1 + 0.2 * drive + 0.03 * rng.normal())
    lf_wave = np.sin(2 * np.pi * _cycles(rng, 0.095 + 0.012 * drift(rng, grid, 20)))
    lf = person.lf_amplitude * lf_wave * (1 + 0.25 * drift(rng, grid, 30))
    hf = person.hf_amplitude * np.exp(-0.55 * drive + 0.12 * rng.normal())
    swing_ms = lf - hf * (chest + 0.2 * drift(rng, grid, 1))
    interval = 60 / rate * (1 + 0.025 * drift(rng, grid, 40)) + swing_ms / 1000
    return _whole_cycle_times(_cycles(rng, 1 / np.maximum(interval, 0.3)), grid)


def _with_ectopics(rng: Generator, beats: Array, per_minute: float) -> tuple[Array, Array]:
    """Bring some beats forward; the next keeps its time, which gives the compensatory pause."""
    intervals = np.diff(beats, prepend=beats[0])
    ectopic = rng.random(len(beats)) < per_minute * intervals / 60
    ectopic[1:] &= ~ectopic[:-1]
    return beats - ectopic * intervals * rng.uniform(0.28, 0.4, len(beats)), ectopic


def _respond(rng: Generator, person: Person, duration: float, drive: float) -> tuple[Array, Array]:
    mean_gap = 60 / (person.response_rate * np.exp(drive + 0.2 * rng.normal()))
    most = int(duration / _SHORTEST_RESPONSE_GAP_S) + 1
    waits = rng.exponential(max(mean_gap - _SHORTEST_RESPONSE_GAP_S, 1), most)
    onsets = np.cumsum(waits + _SHORTEST_RESPONSE_GAP_S)
    onsets = onsets[onsets < duration - _SHORTEST_RESPONSE_GAP_S]
    sizes = np.exp(0.3 * drive + 0.4 * rng.normal(size=len(onsets)).clip(-2, 2))
    return onsets, person.response_amplitude * sizes


def _disturb(rng: Generator, kind: str, duration: float, amount: float) -> Array:
    per_minute, shortest, longest = _DISTURBANCES[kind]
    starts = np.sort(rng.uniform(0, duration, rng.poisson(amount * per_minute * duration / 60)))
    ends = np.minimum(starts + rng.uniform(shortest, longest, len(starts)), duration)
    return np.column_stack([starts, ends])


def simulate_body(
    streams: Streams, person: Person, duration: float, arousal: float, artefacts: float
) -> Body:
    """Return what `person` does for `duration` seconds at one level of `arousal`."""
    grid = np.arange(-_MARGIN_S, duration + _MARGIN_S, 1 / GRID_RATE)
    chest, breaths = _breathe(streams("breathing"), person, grid, arousal)
    sinus_beats = _beat(streams("heart"), person, grid, chest, arousal)
    beats, ectopic = _with_ectopics(streams("ectopics"), sinus_beats, artefacts * _ECTOPIC_RATE)

    skin, drive = streams("skin"), arousal * person.skin_reactivity
    tonic = person.eda_level * np.exp(
        0.25 * drive + 0.1 * skin.normal() + 0.04 * drift(skin, grid, 120)
    )
    cooling = 0.4 * drive + 0.25 * skin.normal()
    temperature = person.temperature - cooling + 0.08 * drift(skin, grid, 90)
    onsets, amplitudes = _respond(streams("responses"), person, duration, drive)
    return Body(
        person=person,
        duration=duration,
        arousal=arousal,
        grid=grid,
        chest=chest,
        tonic=tonic,
        temperature=temperature,
        breaths=breaths,
        beats=beats,
        ectopic=ectopic,
        response_onsets=onsets,
        response_amplitudes=amplitudes,
        disturbances={k: _disturb(streams(k), k, duration, artefacts) for k in _DISTURBANCES},
    )
