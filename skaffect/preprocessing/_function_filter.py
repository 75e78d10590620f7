"""Any function of samples as a signal step."""

from collections.abc import Callable
from typing import ClassVar

from numpy.typing import ArrayLike

from .._constraints import Columns
from .._dsp.jit import Array
from .._steps.base import SignalStep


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
    columns : str or list of str, optional
        Names or kinds of the columns to change; by default every signal column.
    rate : float, optional
        Samples per second, for plain arrays only.
    n_jobs : int, optional
        Threads that share the rows.

    Examples
    --------
    >>> from skaffect.preprocessing import FunctionFilter
    >>> FunctionFilter(lambda x, rate: x - x[0], rate=4).fit_transform([[3, 4, float("nan"), 7]])
    array([[ 0.,  1., nan,  4.]])
    """

    _parameter_constraints: ClassVar = {**SignalStep._parameter_constraints, "function": [callable]}

    def __init__(
        self,
        function: Callable[[Array, float], ArrayLike],
        *,
        columns: Columns = None,
        rate: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(columns=columns, rate=rate, n_jobs=n_jobs)
        self.function = function

    def _filter(self, samples: Array, rate: float) -> ArrayLike:
        return self.function(samples, rate)
