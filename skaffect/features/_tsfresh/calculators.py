"""From tsfresh's settings to functions of one series."""

from collections.abc import Callable, Mapping
from difflib import get_close_matches
from functools import cache
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..._dsp.jit import Array
from ..._extras import import_extra
from .._libraries import attempt, quiet
from .shortcuts import CALCULATORS, quickest

PRESETS = ("minimal", "efficient", "comprehensive")
_PROBE_LENGTH = 256

# The fewest values for the calculators that answer a shorter series with a stand-in of 0.
_FEWEST_VALUES: dict[str, Callable[[Any], int]] = {
    "approximate_entropy": lambda setting: setting["m"] + 2,
    "ar_coefficient": lambda setting: 2 * setting["k"] + 2,
    "c3": lambda setting: 2 * setting["lag"] + 1,
    "time_reversal_asymmetry_statistic": lambda setting: 2 * setting["lag"] + 1,
}


def tsfresh_module(module: str) -> ModuleType:
    with quiet():  # importing statsmodels adds filters
        import_extra("tsfresh", "series")
        return import_extra(module, "series")


class _Feature(NamedTuple):
    """One output of a calculator. `key` is what a combiner calls it."""

    name: str
    key: Any
    setting: Any
    fewest_values: int


class Calculator(NamedTuple):
    """A function of tsfresh's, and what to ask it for."""

    function: Any
    features: tuple[_Feature, ...]

    @property
    def quadratic(self) -> bool:
        costly = getattr(self.function, "high_comp_cost", False)
        return costly or self.function.__name__ == "matrix_profile"

    def measure(self, wanted: list[_Feature]) -> Callable[[Array], list[float]]:
        """Return a function from a series to the `wanted` features."""
        function, call = self.function, quickest(self.function)
        # Asked for lag 0 alone, this one answers NaN.
        asked = self.features if function.__name__ == "partial_autocorrelation" else wanted
        settings = list({id(feature.setting): feature.setting for feature in asked}.values())

        def combined(x: Array) -> list[float]:
            values = attempt(lambda: dict(call(_argument(function, x), param=settings)), {})
            return [
                values.get(f.key, np.nan) if len(x) >= f.fewest_values else np.nan for f in wanted
            ]

        def one_by_one(x: Array) -> list[float]:
            argument = _argument(function, x)
            return [
                attempt(call, np.nan, argument, **f.setting)
                if len(x) >= f.fewest_values
                else np.nan
                for f in wanted
            ]

        return combined if _is_combiner(function) else one_by_one


def _is_combiner(function: Any) -> bool:
    return getattr(function, "fctype", None) == "combiner"


def _argument(function: Any, x: Array) -> Any:
    """Return a copy of `x` in the form that `function` takes, which it is free to change."""
    return pd.Series(x, copy=True) if getattr(function, "input", None) == "pd.Series" else x.copy()


def _find_function(name: Any) -> Any:
    if callable(name):
        return name
    members = vars(tsfresh_module(CALCULATORS))
    if name not in members or not callable(members[name]):
        close = get_close_matches(str(name), [n for n in members if hasattr(members[n], "fctype")])
        hint = f"Did you mean {close[0]!r}?" if close else "To choose signals, use columns=."
        raise ValueError(
            f"TsfreshFeatures expected the names of tsfresh's calculators as the keys of settings; "
            f"got {name!r}. {hint}"
        )
    if not getattr(members[name], "dependency_available", True):
        raise ImportError(
            f"tsfresh's {name} needs an optional package that is not installed. "
            "Install it as tsfresh's documentation says, or take it out of settings."
        )
    return members[name]


def _try_out(function: Any, setting: Any) -> list[_Feature]:
    """Return the features of one setting, from a fixed series: only a call tells their names."""
    describe = tsfresh_module("tsfresh.utilities.string_manipulation").convert_to_output_format
    stem = function.__name__
    try:
        length = _PROBE_LENGTH + (np.size(setting.get("query")) if setting else 0)
        probe = _argument(function, np.random.default_rng(0).normal(size=length))
        if _is_combiner(function):
            values = dict(function(probe, param=setting and [setting]))
        else:
            setting = setting or {}
            values = {describe(setting): quickest(function)(probe, **setting)}
        np.fromiter(values.values(), float)
        fewest = _FEWEST_VALUES[stem](setting) if stem in _FEWEST_VALUES else 0
    except Exception as error:
        raise ValueError(
            f"TsfreshFeatures expected settings that {stem} takes; with {setting!r} it raised "
            f"{error!r}. Give it a list of dicts of its parameters, or None if it has none."
        ) from error
    return [_Feature(f"{stem}__{key}" if key else stem, key, setting, fewest) for key in values]


def read_settings(settings: Mapping[Any, Any]) -> tuple[Calculator, ...]:
    calculators = []
    for name, choices in settings.items():
        function = _find_function(name)
        if getattr(function, "index_type", None) is not None:
            continue
        listed = (choices if isinstance(choices, list | tuple) else [choices]) or [None]
        features = {f.name: f for setting in listed for f in _try_out(function, setting)}
        calculators.append(Calculator(function, tuple(features.values())))
    return tuple(calculators)


@cache
def read_preset(name: str) -> tuple[Calculator, ...]:
    settings = getattr(
        tsfresh_module("tsfresh.feature_extraction"), f"{name.capitalize()}FCParameters"
    )()
    settings.pop("matrix_profile", None)  # the columns must not depend on what is installed
    return read_settings(settings)
