"""Any function of samples as a feature step."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

from .._constraints import FRACTION, NAMES, Columns
from .._dsp.jit import Array
from .._steps.features import MIN_COVERAGE, FeatureStep


class FunctionFeatures(FeatureStep):
    """Compute features by a function of samples and their rate, for each row of signal columns.

    Gaps are bridged for the function. A row that is mostly missing is not given to it, and has NaN.
    So has, with a warning, a row on which it raises a ValueError, an IndexError or the like.

    Parameters
    ----------
    function : callable
        ``function(samples, rate)`` returns a number, a dict with the keys `names`, a sequence in
        their order, or None for NaN. It gets a copy of the row as a 1-D array in the standard unit,
        and must keep nothing from one call to the next.
    names : str, list of str or dict, optional
        The features' names; by default the function's. A dict gives the unit of each, in which
        ``"@"`` stands for the signal's unit.
    min_coverage : float, default=0.75
        The share of a row's samples that must be present, or its features are NaN.
    columns : str or list of str, optional
        Names or kinds of the columns to read; by default every signal column.
    remainder : {"drop", "passthrough"}, default="drop"
        What becomes of the other columns.
    rate : float, optional
        Samples per second, for plain arrays only.
    n_jobs : int, optional
        Threads that share the rows.

    Examples
    --------
    >>> from skaffect import signal_frame
    >>> from skaffect.features import FunctionFeatures
    >>> step = FunctionFeatures(lambda x, rate: x.argmax() / rate, names={"peak_time": "s"})
    >>> step.fit_transform(signal_frame({"eda": [1.0, 2.0, 5.0, 3.0]}, 4)).to_dict("list")
    {'eda_peak_time': [0.5]}
    """

    _parameter_constraints: ClassVar = {
        **FeatureStep._parameter_constraints,
        "function": [callable],
        "names": [*NAMES, Mapping],
        "min_coverage": [FRACTION],
    }

    def __init__(
        self,
        function: Callable[[Array, float], Any],
        names: str | Sequence[str] | Mapping[str, str] | None = None,
        *,
        min_coverage: float = MIN_COVERAGE,
        columns: Columns = None,
        remainder: str = "drop",
        rate: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.function = function
        self.names = names
        self.min_coverage = min_coverage
        self.columns = columns
        self.remainder = remainder
        self.rate = rate
        self.n_jobs = n_jobs

    @property
    def units(self) -> Mapping[str, str]:  # type: ignore[override]
        """The unit of each feature, by its name."""
        names = self.names
        if names is None:
            names = getattr(self.function, "__name__", "value").replace("<lambda>", "value")
        if isinstance(names, Mapping):
            return names
        return dict.fromkeys([names] if isinstance(names, str) else names, "")

    def _compute(self, samples: Array, rate: float) -> Any:
        return self.function(samples, rate)
