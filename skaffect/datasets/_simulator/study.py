"""A simulated study of stress."""

from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator
from sklearn.utils import Bunch, check_random_state

from ..._constraints import COUNT, NAMES, Interval, Seed, validate_params
from ..._formats.channels import Channels, select_channels
from ..._frame.construct import signal_frame
from ..._frame.signal import check_rate
from .._labels import CALM, STRESS, TARGET_NAMES
from .body import Streams, simulate_body
from .people import Person, draw_person
from .sensors import SENSORS, record
from .truth import known_events

_DESCR = """\
A simulated study of stress. No person was recorded, and scores on it say nothing about real people.

Each simulated subject rests (baseline, recovery) and is stressed (arithmetic, speech). Stress
quickens the heart and breathing, damps respiratory sinus arrhythmia, narrows the pulse, raises
skin conductance and its responses, and cools the skin, by amounts that differ between people."""


class _Condition(NamedTuple):
    name: str
    label: int
    arousal: float
    valence: float  # from -1 to 1, like dominance
    dominance: float


_BASELINE = _Condition("baseline", CALM, 0, 0.3, 0.3)
_ARITHMETIC = _Condition("arithmetic", STRESS, 0.9, -0.3, -0.2)
_RECOVERY = _Condition("recovery", CALM, 0.1, 0.4, 0.3)
_SPEECH = _Condition("speech", STRESS, 1.1, -0.4, -0.4)
_ROUND = (_ARITHMETIC, _RECOVERY, _SPEECH, _RECOVERY)


def _protocol(n_recordings: int) -> dict[str, _Condition]:
    """Return each recording's condition by its name; a repeat is numbered."""
    protocol = {_BASELINE.name: _BASELINE}
    counts = dict.fromkeys(_ROUND, 0)
    for position in range(n_recordings - 1):
        condition = _ROUND[position % len(_ROUND)]
        count = counts[condition] = counts[condition] + 1
        protocol[condition.name + (f"_{count}" if count > 1 else "")] = condition
    return protocol


def _streams(*key: int) -> Streams:
    """Give each part of the study a generator of its own, so that no part shifts another."""
    return lambda name: np.random.default_rng([*key, *name.encode()])


def _self_report(rng: Generator, person: Person, condition: _Condition, arousal: float) -> Any:
    surprise = arousal - condition.arousal
    felt = [arousal - 0.5, condition.valence - surprise / 2, condition.dominance - surprise / 2]
    points = 5 + 4 * np.array(felt) + person.rating_bias + rng.normal(0, 0.7, 3)
    return np.rint(points).clip(1, 9)


def _channel_rates(rates: float | Mapping[str, float] | None) -> dict[str, float]:
    if not isinstance(rates, Mapping):
        rates = {} if rates is None else dict.fromkeys(SENSORS, rates)
    if strays := [name for name in rates if name not in SENSORS]:
        raise ValueError(f"rates names {strays}, but the channels are {list(SENSORS)}.")
    checked = {}
    for name, sensor in SENSORS.items():
        checked[name] = check_rate(rates.get(name, sensor.rate), f"the rate of {name!r}")
    return checked


@validate_params(
    {
        "n_subjects": [COUNT],
        "n_recordings": [COUNT],
        "duration": [Interval(Real, 1, None, closed="left")],
        "rates": [Real, Mapping, None],
        "channels": NAMES,
        "artefacts": [Interval(Real, 0, 100, closed="both"), "boolean"],
        "random_state": ["random_state"],
        "return_X_y": ["boolean"],
    },
    prefer_skip_nested_validation=True,
)
def make_affect_study(
    n_subjects: int = 8,
    *,
    n_recordings: int = 4,
    duration: float = 180,
    rates: float | Mapping[str, float] | None = None,
    channels: Channels = None,
    artefacts: float = 1.0,
    random_state: Seed = None,
    return_X_y: bool = False,
) -> Any:
    """Simulate a study of stress, with known beats, breaths and skin conductance responses.

    A seed fixes each person and what their body does, whatever the channels, the rates and the
    number of other subjects and recordings.

    Parameters
    ----------
    n_subjects : int, default=8
        Named ``simulated/S01`` and so on.
    n_recordings : int, default=4
        Per subject, calm and stressed in turn: ``baseline``, ``arithmetic``, ``recovery``,
        ``speech``, ``recovery_2``, ``arithmetic_2`` and so on.
    duration : float, default=180
        Seconds per recording.
    rates : float or dict, optional
        Samples per second, for all channels or by name. Otherwise ``ecg`` has 256, ``ppg`` 64,
        ``eda`` 4, ``temp`` 4 and ``resp`` 32.
    channels : str or list of str, optional
        Which of those five to record; by default all.
    artefacts : float, default=1.0
        Scales how often they occur. At 1, ten minutes hold on average 2 bursts of movement,
        1.5 ectopic beats and 0.6 gaps, in either class. At 0 only sensor noise is left.
    random_state : int or RandomState, optional
    return_X_y : bool, default=False
        Return ``(data, target)`` alone.

    Returns
    -------
    study : Bunch
        Times are seconds from the recording's start.

        - ``data``: one row per recording.
        - ``target``, ``target_names``: 0 for calm and 1 for stress.
        - ``ratings``: arousal, valence and dominance from 1 to 9, indexed like ``data``.
        - ``beats``, ``pulses``: beats columns of R peaks and of systolic peaks, also within
          gaps. The two intervals around an ectopic beat are not normal.
        - ``responses``: a table of ``subject, recording, onset, peak, amplitude`` (µS), each
          response as it would be alone.
        - ``breaths``: a table of ``subject, recording, peak``, the end of each breath in.
        - ``artefacts``: a table of ``subject, recording, kind, start, end``; the kinds are
          ``movement``, ``gap`` and ``ectopic``. Movements and gaps touch every channel.
        - ``subjects``: each person's traits.
        - ``DESCR``.

    Examples
    --------
    >>> from skaffect.datasets import make_affect_study
    >>> X, y = make_affect_study(1, channels=["ppg", "eda"], random_state=0, return_X_y=True)
    >>> X
                                               ppg                  eda
    subject       recording
    simulated/S01 baseline    <ppg 180 s at 64 Hz>  <eda 180 s at 4 Hz>
                  arithmetic  <ppg 180 s at 64 Hz>  <eda 180 s at 4 Hz>
                  recovery    <ppg 180 s at 64 Hz>  <eda 180 s at 4 Hz>
                  speech      <ppg 180 s at 64 Hz>  <eda 180 s at 4 Hz>
    >>> y
    array([0, 1, 0, 1])
    """
    names = select_channels(channels, {name: name for name in SENSORS}, list(SENSORS))
    rate_of = _channel_rates(rates)
    seed = int(check_random_state(random_state).randint(2**31 - 1))
    protocol = _protocol(n_recordings)

    people, bodies, ratings = {}, [], []
    signals: dict[str, list[Any]] = {name: [] for name in names}
    for number in range(1, n_subjects + 1):
        person = people[f"simulated/S{number:02d}"] = draw_person(_streams(seed, number)("person"))
        for position, condition in enumerate(protocol.values()):
            streams = _streams(seed, number, position)
            arousal = condition.arousal + 0.12 * streams("arousal").normal()
            bodies.append(simulate_body(streams, person, duration, arousal, artefacts))
            ratings.append(_self_report(streams("ratings"), person, condition, arousal))
            for name in names:
                samples = record(SENSORS[name], bodies[-1], rate_of[name], streams(name))
                signals[name].append(samples)

    data = signal_frame(
        signals,
        {name: rate_of[name] for name in names},
        subject=[subject for subject in people for _ in protocol],
        recording=list(protocol) * n_subjects,
        units={name: SENSORS[name].unit for name in names},
    )
    target = np.tile([condition.label for condition in protocol.values()], n_subjects)
    if return_X_y:
        return data, target
    return Bunch(
        data=data,
        target=target,
        target_names=np.array(TARGET_NAMES),
        ratings=pd.DataFrame(ratings, data.index, ["arousal", "valence", "dominance"]),
        **known_events(bodies, data.index),
        subjects=pd.DataFrame(list(people.values()), pd.Index(list(people), name="subject")),
        DESCR=_DESCR,
    )
