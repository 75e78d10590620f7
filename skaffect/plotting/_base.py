"""What all displays share: finding axes, colours, and legends."""

from collections.abc import Sequence
from typing import Any, Protocol, Self

import numpy as np

from ._text import short_labels

# Okabe and Ito's palette, which people with any common colour blindness can tell apart.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
INK, GREY, PALE = "#222222", "#777777", "#DDDDDD"
_COLOURS = (BLUE, ORANGE, GREEN, "#CC79A7", "#56B4E9", RED, INK)
_MARKERS = "os^DvPX<>*"
WIDTH = 6.0  # inches
_LETTERS_PER_INCH = 13  # in a legend, where other text has 10 points
_MOST_VECTOR_POINTS = 2000


class _AxesOrFigure(Protocol):  # to name Matplotlib's classes would load it
    def get_figure(self) -> Any: ...


Canvas = _AxesOrFigure | Sequence[_AxesOrFigure] | None


def colour(i: int) -> str:
    return _COLOURS[i % len(_COLOURS)]


def marker(i: int) -> str:
    return _MARKERS[i % len(_MARKERS)]


def dots(ax: Any, x: Any, y: Any, shape: str = "o", **style: Any) -> Any:
    """Draw points as one line without strokes; many become pixels even in a vector file."""
    style = {"markersize": 4, "rasterized": len(x) > _MOST_VECTOR_POINTS, **style}
    return ax.plot(x, y, linestyle="none", marker=shape, **style)[0]


def add_legend(ax: Any, entries: Sequence[tuple[Any, Any]], width: int = 30) -> None:
    """Put a legend of (artist, name) pairs above the axes, where it hides no data."""
    if ax.get_legend():
        ax.get_legend().remove()
    if not entries:
        return
    artists, names = zip(*entries, strict=True)
    labels = short_labels(names, width)
    line = _LETTERS_PER_INCH * ax.bbox.width / ax.figure.dpi * 10 / ax.xaxis.label.get_fontsize()
    legend = ax.legend(
        artists,
        ["name"] * len(labels),  # Matplotlib may drop a label that starts with an underscore
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=max(int(line // (max(map(len, labels)) + 4)), 1),
        frameon=False,
        fontsize="small",
        borderaxespad=0.1,
        borderpad=0.1,
        columnspacing=1.2,
        handlelength=1.5,
        handletextpad=0.4,
    )
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)
    for handle in legend.legend_handles:
        if hasattr(handle, "set_markersize"):  # the marks of a crowd are too small to recognise
            handle.set_markersize(max(handle.get_markersize(), 5))


def choose(given: Any, known: Any, what: str) -> Any:
    """Return `given` if it is among `known`, or by default the first of them."""
    known = list(known)
    if given is None and known:
        return known[0]
    if given not in known:
        more = " and others" * (len(known) > 20)
        raise ValueError(f"Expected a {what} among {known[:20]}{more}, got {given!r}.")
    return given


class Display:
    """A result that can be drawn. A subclass supplies `_draw`, and its size."""

    _width, _height = WIDTH, 3.6
    _shares_x = True

    def _heights(self) -> list[float]:
        """Return the inches that each panel needs, from the top down."""
        return [self._height]

    def _size(self) -> tuple[float, float]:
        return self._width, sum(self._heights()) + 0.5

    def _draw(self, *axes: Any) -> None:
        raise NotImplementedError

    def plot(self, ax: Canvas = None) -> Self:
        """Draw the result, and return the display.

        Parameters
        ----------
        ax : Axes, list of Axes or Figure, optional
            Where to draw; by default on a new pyplot figure. Several panels take one Axes each,
            or divide a single one. With a Figure of your own, pyplot never learns of it.
        """
        self._draw(*self._find_axes(ax))
        return self

    def _find_axes(self, ax: Any) -> list[Any]:
        from matplotlib.figure import FigureBase

        heights = np.array(self._heights())
        if ax is None:
            import matplotlib.pyplot as plt

            ax = plt.figure(figsize=self._size(), layout="constrained")
        if isinstance(ax, FigureBase):
            ax = ax.subplots(len(heights), sharex=self._shares_x, height_ratios=list(heights))
        axes = list(np.ravel(ax))
        if len(axes) == 1 < len(heights):
            axes = self._divide(axes[0], heights / heights.sum())
        if len(axes) != len(heights):
            raise ValueError(
                f"{type(self).__name__} expected one Axes, or one for each of its {len(heights)} "
                f"panels; got {len(axes)}."
            )
        for panel in axes:
            panel.spines[["top", "right"]].set_visible(False)
        self.axes_, self.ax_, self.figure_ = axes, axes[0], axes[0].figure
        return axes

    def _divide(self, ax: Any, shares: Any) -> list[Any]:
        ax.set_axis_off()
        panels: list[Any] = []
        for share, bottom in zip(shares, 1 - np.cumsum(shares), strict=True):
            shared = panels[0] if panels and self._shares_x else None
            panels.append(
                ax.inset_axes([0, bottom, 1, share - min(0.07, share / 2)], sharex=shared)
            )
        for panel in panels[:-1]:
            panel.tick_params(labelbottom=not self._shares_x)
        return panels
