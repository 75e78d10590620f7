"""Each interval against the next."""

from typing import Any, Self

import numpy as np

from .._dsp.jit import Array
from .._frame.beats import Beats
from .._frame.signal import Signal
from .._steps.intervals import normal_of
from ..features import HRVFeatures
from ._base import BLUE, GREEN, GREY, INK, RED, Canvas, Display, add_legend, dots
from ._rows import beats_frame, first_row, hrv_features, sources_of


class PoincareDisplay(Display):
    """A Poincaré plot of normal intervals, with the ellipse of SD1 and SD2.

    Parameters
    ----------
    pairs : array of shape (n_pairs, 2)
        Adjacent intervals, in ms.
    sd1, sd2 : float
        The spread across and along the diagonal. With NaN there is no ellipse.

    Attributes
    ----------
    points_, ellipse_, ax_, figure_
        What `plot` drew.

    Examples
    --------
    >>> import numpy as np
    >>> from skaffect import signal_frame
    >>> from skaffect.plotting import PoincareDisplay
    >>> X = signal_frame({}, {}, beats={"rr": np.cumsum([0] + [0.78, 0.8, 0.82] * 20)})
    >>> round(PoincareDisplay.from_beats(X["rr"].iloc[0]).sd1)
    20
    """

    _width, _height = 4.6, 4.0

    def __init__(self, pairs: Array, *, sd1: float, sd2: float) -> None:
        self.pairs = pairs
        self.sd1 = sd1
        self.sd2 = sd2

    @classmethod
    def from_beats(
        cls, x: Signal | Beats, *, hrv: HRVFeatures | None = None, ax: Canvas = None
    ) -> Self:
        """Draw a beats cell, or an ECG or PPG cell, with the SD1 and SD2 that `hrv` gives.

        No pair spans a rejected beat.
        """
        frame = beats_frame(x)
        nn = normal_of(first_row(frame, *sources_of(frame)))
        later = np.flatnonzero(nn.follows)
        if not len(later):
            raise ValueError(
                f"Expected two normal intervals in a row, but {x!r} has none. "
                "SignalDisplay shows which beats were found and rejected."
            )
        sd1, sd2 = hrv_features(frame, hrv, ["sd1", "sd2"])
        return cls(np.c_[nn.intervals[later - 1], nn.intervals[later]], sd1=sd1, sd2=sd2).plot(ax)

    def _draw(self, *axes: Any) -> None:
        from matplotlib.patches import Ellipse

        (ax,), pairs = axes, np.asarray(self.pairs)
        size, alpha = (4, 0.6) if len(pairs) < 1000 else (2, 0.3)
        self.points_ = dots(ax, *pairs.T, color=BLUE, alpha=alpha, markersize=size, mew=0)
        centre, self.ellipse_ = pairs.mean(axis=0), None
        ax.axline((centre[0], centre[0]), slope=1, color=GREY, linewidth=0.7, zorder=0)
        if np.isfinite([self.sd1, self.sd2]).all():
            shape = Ellipse(centre, 2 * self.sd2, 2 * self.sd1, angle=45, fill=False, color=INK)
            self.ellipse_, entries = ax.add_patch(shape), []
            shape.set_zorder(3)
            for name, sd, way, shade in ("SD1", self.sd1, -1, RED), ("SD2", self.sd2, 1, GREEN):
                tip = centre + sd * np.array([way, 1]) / np.sqrt(2)
                (line,) = ax.plot(*np.c_[centre, tip], color=shade, linewidth=2.5)
                entries.append((line, f"{name} {sd:.1f} ms"))
            add_legend(ax, entries)
        margin = 0.1 * np.ptp(pairs) + 5
        limits = pairs.min() - margin, pairs.max() + margin
        ax.set(xlim=limits, ylim=limits, aspect="equal")
        ax.set(xlabel="Interval (ms)", ylabel="Next interval (ms)")
