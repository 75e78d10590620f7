"""From ``settings=`` to calls of nolds' measures."""

import inspect
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from .._dsp.jit import Array
from .._extras import import_extra
from .._nonlinear.correlation import correlation_dimension
from .._nonlinear.lyapunov import largest_exponent
from ._libraries import attempt, quiet

_UNITS = {"lyap_r": "1/sample", "lyap_e": "1/sample", "sampen": "nat"}
_UNITS |= dict.fromkeys(["corr_dim", "dfa", "hurst_rs", "mfhurst_b", "mfhurst_dm"], "1")
# For these, nolds holds the distances between all pairs of samples: 0.8 GB for the longest row.
_LONGEST_MATRIX = 10_000
_KERNELS: dict[str, Any] = {
    "lyap_r": lambda x, emb_dim=10, lag=None, min_tsep=None, trajectory_len=20: largest_exponent(
        x, emb_dim, lag, min_tsep, trajectory_len, False
    ),
    "corr_dim": lambda x, emb_dim, lag=1: correlation_dimension(x, emb_dim, lag, 0),
}
_IN_SAMPLES = "nvals", "dists", "max_dists", "min_tsep", "min_nb", "trajectory_len"


class Measure(NamedTuple):
    """A function of nolds', and its options."""

    name: str
    options: dict[str, Any]

    @property
    def quadratic(self) -> bool:
        return self.name in ("lyap_r", "lyap_e", "sampen", "corr_dim")

    def _call_nolds(self, x: Array) -> Any:
        # RANSAC draws from NumPy's global generator. Each row gets the same draws, under the lock.
        with quiet():
            function = getattr(import_extra("nolds", "series"), self.name)
            fits = {"fit", "fit_exp"} & inspect.signature(function).parameters.keys()
            state = np.random.get_state()  # noqa: NPY002
            np.random.seed(0)  # noqa: NPY002
            try:
                return function(x.copy(), **dict.fromkeys(fits, "poly") | self.options)
            finally:
                np.random.set_state(state)  # noqa: NPY002

    def of(self, x: Array) -> Any:
        if kernel := _KERNELS.get(self.name):
            options = dict(self.options)
            is_poly = options.pop("fit", "poly") == "poly"
            if is_poly and options.keys() <= inspect.signature(kernel).parameters.keys():
                return kernel(x, **options)
            if len(x) > _LONGEST_MATRIX:
                raise ValueError(
                    f"With {self.options}, nolds' {self.name} holds all pairs of samples, "
                    f"so NoldsFeatures expected rows of at most {_LONGEST_MATRIX:,}; got one of "
                    f"{len(x):,}. Lower its rate with Resampler, or cut it into windows."
                )
        return np.ravel(attempt(self._call_nolds, np.nan, x))

    def units(self) -> dict[str, str]:
        """Return the features with their units. A trial on noise checks the options."""
        given: Any = {"emb_dim": 10, "lag": 1} | self.options
        try:
            sizes = [np.max(given[key]) for key in _IN_SAMPLES if given.get(key) is not None]
            length = 200 + 2 * int(max([given["emb_dim"] * (given["lag"] or 1), *sizes]))
            found = np.array(self._call_nolds(np.random.default_rng(0).normal(size=length)), float)
        except (ArithmeticError, AssertionError, LookupError, TypeError, ValueError) as error:
            raise ValueError(
                f"NoldsFeatures expected options that nolds' {self.name} takes; with "
                f"{self.options} it raised {error!r}."
            ) from error
        numbers = [f"_{k + 1}" for k in range(found.shape[-1])] if found.ndim else [""]
        parts = numbers + [f"_sd{number}" for number in numbers if found.ndim == 2]
        options = "".join(f"__{key}_{_spelled(given[key])}" for key in sorted(self.options))
        unit = _UNITS[self.name] if given.get("tau", 1) == 1 else ""
        return {self.name + part + options: unit for part in parts}


def _spelled(value: Any) -> str:
    return getattr(value, "__name__", None) or "_".join(map(str, np.ravel(value)))


def read_settings(settings: Mapping[str, Any]) -> list[tuple[dict[str, str], Measure]]:
    """Return each measure that `settings` asks for, after the units of its features."""
    measures = []
    for name, choices in settings.items():
        for options in (choices if isinstance(choices, list | tuple) else [choices]) or [None]:
            is_known = name in _UNITS and isinstance(options, Mapping | None)
            if not is_known or any(str(k).startswith(("debug", "plot")) for k in options or ()):
                raise ValueError(
                    f"NoldsFeatures expected settings whose keys are among {list(_UNITS)}, each "
                    "with None, a dict of its options or a list of such dicts, and without the "
                    f"options for debugging; got {name!r} with {options!r}."
                )
            measures.append(Measure(name, dict(options or {})))
    return [(measure.units(), measure) for measure in measures]
