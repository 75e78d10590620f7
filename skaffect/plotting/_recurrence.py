"""The recurrence plot as a picture."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._dsp.jit import Array
from .._frame.beats import Beats
from .._frame.signal import Signal
from ..features import recurrence_plot
from ._base import Canvas, Display

_MOST_PIXELS = 1500  # along a side


def _shades(matrix: Array) -> Array:
    """Return the share of recurrent cells in squares small enough for any screen."""
    edges = np.linspace(0, len(matrix), min(len(matrix), _MOST_PIXELS) + 1).astype(int)
    rows = np.array([band.mean(axis=0) for band in np.split(matrix, edges[1:-1])])
    return np.add.reduceat(rows, edges[:-1], axis=1) / np.diff(edges)


class RecurrenceDisplay(Display):
    """A recurrence plot: black where two moments are alike, with time running up and right.

    Parameters
    ----------
    matrix : bool array of shape (n_states, n_states)
        As `skaffect.features.recurrence_plot` returns it.
    rate : float, optional
        States per second, to label the axes in seconds.
    unit : str, default="Sample"
        What the axes count otherwise.

    Attributes
    ----------
    image_, ax_, figure_
        What `plot` drew.

    Examples
    --------
    >>> import numpy as np
    >>> from skaffect.plotting import RecurrenceDisplay
    >>> RecurrenceDisplay.from_signal(np.sin(np.arange(400) / 7), rate=100).ax_.get_xlabel()
    'Time (s)'
    """

    _width, _height = 4.6, 4.0

    def __init__(self, matrix: Array, *, rate: float | None = None, unit: str = "Sample") -> None:
        self.matrix = matrix
        self.rate = rate
        self.unit = unit

    @classmethod
    def from_signal(
        cls,
        x: Signal | Beats | ArrayLike,
        *,
        rate: float | None = None,
        ax: Canvas = None,
        **settings: Any,
    ) -> Self:
        """Draw the plot of an array, a signal cell (which knows its `rate`) or a beats cell.

        `settings` go to `skaffect.features.recurrence_plot`.
        """
        unit = "Beat" if isinstance(x, Beats) else "Sample"
        matrix = recurrence_plot(x, **settings)
        return cls(matrix, rate=getattr(x, "rate", rate), unit=unit).plot(ax)

    def plot(self, ax: Canvas = None, **style: object) -> Self:
        """Draw on `ax`, or on a new figure. `style` goes to ``imshow``."""
        self._find_axes(ax)
        self.ax_.spines[:].set_visible(True)
        end = len(self.matrix) / (self.rate or 1)
        style = {"cmap": "Greys", "vmin": 0, "vmax": 1, "origin": "lower", **style}
        self.image_ = self.ax_.imshow(_shades(self.matrix), extent=(0, end, 0, end), **style)
        label = "Time (s)" if self.rate else self.unit
        self.ax_.set(xlabel=label, ylabel=label)
        return self
