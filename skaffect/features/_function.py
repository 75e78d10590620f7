"""Any function of samples as a feature step."""

from collections.abc import Callable, Mapping
from dataclasses import field
from typing import Any, ClassVar

from .._constraints import NAMES
from .._dsp.jit import Array
from .._steps.definition import estimator, parameter
from .._steps.features import Names
from ..base import FeatureStep


@estimator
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

    Examples
    --------
    >>> from skaffect import signal_frame
    >>> from skaffect.features import FunctionFeatures
    >>> step = FunctionFeatures(lambda x, rate: x.argmax() / rate, names={"peak_time": "s"})
    >>> step.fit_transform(signal_frame({"eda": [1.0, 2.0, 5.0, 3.0]}, 4)).to_dict("list")
    {'eda_peak_time': [0.5]}
    """

    function: Callable[[Array, float], Any] = field(kw_only=False)
    names: Names | Mapping[str, str] = parameter(None, *NAMES, Mapping, kw_only=False)
    features: None = field(init=False)

    _parameter_constraints: ClassVar = {"function": [callable]}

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
