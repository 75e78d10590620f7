"""How simulated people differ."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator


class Person(NamedTuple):
    """One person's traits at rest, and how strongly stress moves them."""

    heart_rate: float  # bpm
    hf_amplitude: float  # ms, of the intervals' swing with each breath
    lf_amplitude: float  # ms, of their swing near 0.1 Hz
    breathing_rate: float  # per minute
    eda_level: float  # µS
    response_rate: float  # skin conductance responses per minute
    response_amplitude: float  # µS
    response_rise: float  # s, the time constants of the Bateman function
    response_decay: float
    temperature: float  # °C
    heart_reactivity: float  # 1 is typical
    skin_reactivity: float
    ecg_gain: float  # mV at the R peak
    qrs_width: float  # 1 is typical
    s_depth: float  # as fractions of the R wave
    t_height: float
    ppg_gain: float
    transit_time: float  # s from the R peak to the pulse's foot
    dicrotic_height: float  # as a fraction of the systolic wave
    rating_bias: float  # points


def draw_person(rng: Generator) -> Person:
    """Return a healthy adult."""

    def around(median: float, spread: float) -> float:
        return median * float(np.exp(spread * np.clip(rng.normal(), -2.2, 2.2)))

    eda_level = around(3, 0.4)
    return Person(
        heart_rate=around(69, 0.09),
        hf_amplitude=around(42, 0.3),
        lf_amplitude=around(35, 0.3),
        breathing_rate=around(14.5, 0.1),
        eda_level=eda_level,
        response_rate=around(2, 0.3),
        response_amplitude=eda_level * around(0.05, 0.3),
        response_rise=around(0.75, 0.15),
        response_decay=around(3, 0.2),
        temperature=around(33, 0.025),
        heart_reactivity=around(1, 0.3),
        skin_reactivity=around(1, 0.3),
        ecg_gain=around(1, 0.3),
        qrs_width=around(1, 0.1),
        s_depth=rng.uniform(0.1, 0.45),
        t_height=rng.uniform(0.15, 0.4),
        ppg_gain=around(80, 0.4),
        transit_time=around(0.22, 0.1),
        dicrotic_height=rng.uniform(0.25, 0.5),
        rating_bias=rng.normal(0, 0.5),
    )
