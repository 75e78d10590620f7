"""Whether a step can answer for one window alone, found out before the first real one comes."""

import warnings
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._frame.beats import Beats
from .._frame.columns import is_beats
from .._frame.index import make_index, with_starts
from .._steps.probe import TRIED_ROWS, finest_method, hides_its_parts, observe, untrusted_parts
from ..base import StepTags
from ._calibration import WEARER

_LEVELS = {"eda": 3.0, "temp": 33.0}


def require_live(step: Any, tags: StepTags) -> None:
    if habits := [habit for habit in tags.habits() if habit != "learns"]:
        raise ValueError(
            f"Expected steps that can answer for one window alone, but {type(step).__name__} "
            f"{habits[0]}. Fit a pipeline without it for live use."
        )


def made_up_windows(blank: dict[Any, Any], channels: dict[Any, Any], length: float) -> pd.DataFrame:
    """Return a few windows of one person, which differ in level, spread and rhythm."""
    rng, numbers = np.random.default_rng(0), np.arange(TRIED_ROWS)

    def cell(dtype: Any, k: Any) -> Any:
        period = 0.7 + 0.1 * (k % 4)
        if is_beats(dtype):
            times = np.cumsum(rng.normal(period, 0.02, int(length / period) + 1))
            return Beats(times[times < length], duration=length)
        phase = np.arange(round(length * dtype.rate)) / dtype.rate / period
        pulses = np.cos(np.pi * phase) ** 20 + rng.normal(0, 0.02, len(phase))
        level = _LEVELS.get(dtype.signal_kind, 0) + rng.uniform(0, 1)
        return level + rng.uniform(0.1, 0.4) * pulses

    columns = {name: own.take(0 * numbers) for name, own in blank.items()}
    for name, dtype in channels.items():
        columns[name] = pd.array([cell(dtype, k) for k in numbers], dtype)
    index = with_starts(make_index(len(numbers), WEARER, "live"), numbers * length)
    return pd.DataFrame(columns, index)


def _with_floats(X: Any, change: Any) -> Any:
    """Return a copy of a table, with `change` applied to its columns of floats."""
    if isinstance(X, pd.DataFrame):
        floats, X = X.select_dtypes("floating"), X.copy()
        X[floats.columns] = change(floats.to_numpy(float, na_value=np.nan))
        return X
    return change(X) if isinstance(X, np.ndarray) and X.dtype.kind == "f" else X


def _filled(values: Any) -> Any:
    return np.where(np.isnan(values), np.random.default_rng(0).uniform(1, 2, values.shape), values)


def _with_a_gap(values: Any) -> Any:
    values = values.copy()
    values[1] = np.nan
    return values


def try_in_turn(steps: list[Any], X: Any) -> None:
    """Pass `X` on as far as the last undeclared step, and raise if one cannot run live."""
    undeclared = [number for number, step in enumerate(steps) if untrusted_parts(step)]
    for number, step in enumerate(steps[: max(undeclared, default=-1) + 1]):
        act, seen = finest_method(step, number == len(steps) - 1), []
        try:
            with warnings.catch_warnings(action="ignore"):
                if number in undeclared:
                    if hides_its_parts(step, act):
                        raise ValueError("its labels say too little about its members")
                    seen.append(observe(act, X))
                    with suppress(ValueError):  # a step need not take NaN
                        gappy = observe(act, _with_floats(X, _with_a_gap))
                        seen.append(replace(gappy, changes_rows=False))
                # Made-up signals lack some features, and NaN would be alike however it is treated.
                X = _with_floats(act(X), _filled)
        except Exception as error:
            raise ValueError(
                f"Expected to find out whether {type(steps[max(number, undeclared[0])]).__name__} "
                f"can answer for one window alone, but a trial gave {error!r}. Declare "
                "what your own steps do in their step_tags; see skaffect.base."
            ) from error
        for tags in seen:
            require_live(step, tags)
