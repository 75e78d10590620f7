"""Any function of samples as a signal step."""

from collections.abc import Callable
from dataclasses import field
from typing import ClassVar

from numpy.typing import ArrayLike

from .._dsp.jit import Array
from .._steps.definition import estimator
from ..base import SignalStep


@estimator
class FunctionFilter(SignalStep):
    """Apply a function of samples and their rate to each row of signal columns.

    A gap is bridged for the function, and opened again afterwards. A row without samples is not
    given to it. A row on which it raises a ValueError, an IndexError or the like becomes a gap,
    with a warning.

    Parameters
    ----------
    function : callable
        ``function(samples, rate)`` returns as many samples, in the same unit. It gets a copy of the
        row as a 1-D array, and must keep nothing from one call to the next.

    Examples
    --------
    >>> from skaffect.preprocessing import FunctionFilter
    >>> FunctionFilter(lambda x, rate: x - x[0], rate=4).fit_transform([[3, 4, float("nan"), 7]])
    array([[ 0.,  1., nan,  4.]])
    """

    function: Callable[[Array, float], ArrayLike] = field(kw_only=False)

    _parameter_constraints: ClassVar = {"function": [callable]}

    def _filter(self, samples: Array, rate: float) -> ArrayLike:
        return self.function(samples, rate)
