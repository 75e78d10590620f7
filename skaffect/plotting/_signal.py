"""A row's signals over time."""

from collections.abc import Hashable
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd

from .._constraints import Columns
from .._dsp.intervals import LONGEST_INTERVAL
from .._frame.columns import describe, frame_dtypes, is_timed, select_columns
from .._frame.grid import row_durations, row_starts, timed_columns
from ..features import EDAFeatures
from ._base import BLUE, GREEN, INK, ORANGE, PALE, RED, Canvas, Display, add_legend, dots
from ._rows import sources_of
from ._text import short_label, short_labels
from ._tracks import Track, read_track

_MOST_SENSORS = 64
_MOST_MARKS = 300  # more would hide the signal
_MARKS = {
    "beats": ("o", BLUE, "beat"),
    "rejected": ("X", RED, "rejected beat"),
    "onsets": ("^", GREEN, "response onset"),
    "peaks": ("v", ORANGE, "response peak"),
}
_QUALITY_S, _QUALITY_STRETCHES = 10.0, 100


def _one_row(X: Any, row: Any) -> pd.DataFrame:
    if not isinstance(X, pd.DataFrame) or not any(map(is_timed, X.dtypes)):
        came = describe(frame_dtypes(X)) if isinstance(X, pd.DataFrame) else type(X).__name__
        raise TypeError(f"Expected a frame with signals, as signal_frame makes it; got {came}.")
    places = np.arange(len(X))
    if isinstance(row, Integral):
        places = places[places == (row if int(row) >= 0 else len(X) + int(row))]
    else:
        key = row if isinstance(row, tuple) else (row,)
        places = places[
            [label[: len(key)] == key for label in X.index.to_frame().itertuples(False)]
        ]
    if len(places) != 1:
        raise ValueError(
            f"Expected row as a position under {len(X)}, or as one row's index, such as "
            f"{X.index[:1].tolist()}; {row!r} means {len(places)} rows."
        )
    return X.iloc[places]


class SignalDisplay(Display):
    """Signals over time, with their beats, skin conductance responses, gaps and quality.

    Each ECG and PPG has a second panel of intervals. Zooming redraws the samples in full detail.

    Parameters
    ----------
    tracks : list
        One per sensor, with ``samples`` and the tables ``beats``, ``responses`` and ``quality``.
    start, end : float
        The seconds to show.

    Attributes
    ----------
    artists_ : dict
        By sensor, a dict of those drawn among ``signal``, ``gaps``, ``beats``, ``rejected``,
        ``onsets``, ``peaks``, ``intervals``, ``rejected_intervals`` and ``quality``.
    axes_, ax_, figure_
        The panels, the first of them, and their figure.

    Examples
    --------
    >>> from skaffect.datasets import make_affect_study
    >>> from skaffect.plotting import SignalDisplay
    >>> X = make_affect_study(1, duration=30, random_state=0).data
    >>> [ax.get_ylabel() for ax in SignalDisplay.from_frame(X, columns="eda").axes_]
    ['eda\\n(µS)', 'Quality']
    """

    _width = 9.0

    def __init__(self, tracks: list[Track], *, start: float, end: float) -> None:
        self.tracks = tracks
        self.start = start
        self.end = end

    @classmethod
    def from_frame(
        cls,
        X: pd.DataFrame,
        row: Hashable = 0,
        *,
        columns: Columns = None,
        start: float | None = None,
        end: float | None = None,
        eda: EDAFeatures | None = None,
        quality: bool = True,
        ax: Canvas = None,
    ) -> Self:
        """Draw one row. Beats and responses are those of the whole row, whatever part is shown.

        Parameters
        ----------
        X : DataFrame
            Beats come from its beats columns, and are detected where it has none.
        row : int or tuple, default=0
            A position, or an index such as ``("ann", "rest")``.
        columns : str or list of str, optional
            Names or kinds; by default every signal and beats column.
        start, end : float, optional
            Seconds from the recording's beginning.
        eda : EDAFeatures, optional
            Whose ``threshold`` and ``smoothing`` find the responses.
        quality : bool, default=True
            Add `SignalQuality`'s ``quality`` of up to 100 equal stretches, of 10 s or more.
        ax : Axes, list of Axes or Figure, optional
        """
        frame = _one_row(X, row)
        timed = timed_columns(frame)
        names = select_columns(frame_dtypes(frame), columns, timed, cls.__name__, "a signal column")
        sources = [source for source in sources_of(frame) if set(source.columns) & set(names)]
        if len(sources) > _MOST_SENSORS:
            raise ValueError(
                f"Expected at most {_MOST_SENSORS} signals, got {len(sources)}. Pass columns=."
            )
        origin = float(row_starts(frame)[0])
        last = origin + float(row_durations({name: timed[name] for name in names})[1][0])
        begin = origin if start is None else max(start, origin)
        finish = last if end is None else min(end, last)
        if not begin < finish:
            raise ValueError(
                f"Expected start < end, within the row's {origin:g} to {last:g} s; "
                f"got {start} and {end}."
            )
        eda = eda or EDAFeatures(min_coverage=0)
        eda._validate_params()
        n_stretches = int(np.clip((finish - begin) // _QUALITY_S, 1, _QUALITY_STRETCHES))
        edges = np.linspace(begin, finish, n_stretches + 1) if quality else None
        tracks = [read_track(frame, source, eda, edges) for source in sources]
        return cls(tracks, start=begin, end=finish).plot(ax)

    def _panels(self) -> list[tuple[float, Any, Any]]:
        """Return each panel's height, the method that draws it, and what that takes."""
        panels: list[tuple[float, Any, Any]] = []
        for track in self.tracks:
            panels += [(1.3, self._draw_signal, track)] * (track.samples is not None)
            panels += [(1.1, self._draw_intervals, track)] * (track.beats is not None)
        if judged := [track for track in self.tracks if track.quality is not None]:
            panels.append((0.3 + 0.22 * len(judged), self._draw_quality, judged))
        return panels

    def _heights(self) -> list[float]:
        return [height for height, _, _ in self._panels()]

    def _size(self) -> tuple[float, float]:
        return self._width, sum(self._heights()) + 0.2 * len(self._heights()) + 0.5

    def _draw(self, *axes: Any) -> None:
        self.artists_: dict[str, dict[str, Any]] = {track.name: {} for track in self.tracks}
        for ax, (_, draw, what) in zip(axes, self._panels(), strict=True):
            draw(ax, what)
            ax.set_xlim(self.start, self.end, emit=False)
            ax.ticklabel_format(axis="x", style="plain", useOffset=False)
        axes[-1].set_xlabel("Time (s)")
        self.figure_.align_ylabels([ax for ax in axes if ax.get_subplotspec()])

    def _draw_signal(self, ax: Any, track: Track) -> None:
        drawn = self.artists_[track.name]
        (drawn["signal"],) = ax.plot([], [], color=INK, linewidth=0.7)
        drawn["gaps"] = ax.broken_barh(
            [], (0, 1), transform=ax.get_xaxis_transform(), color=PALE, zorder=0
        )
        marks = track.marks()
        for key, times in marks.items():
            shape, shade, _ = _MARKS[key]
            drawn[key] = dots(ax, times, track.at(times), shape, color=shade, mew=0)
        unit = f"\n({short_label(track.unit, 14)})" if track.unit else ""
        ax.set_ylabel(short_label(track.name, 14) + unit)
        ax.ticklabel_format(axis="y", useOffset=False)

        def follow(ax: Any) -> None:
            begin, finish = sorted(ax.get_xlim())
            times, values, gaps = track.outline(begin, finish)
            drawn["signal"].set_data(times, values)
            drawn["gaps"].set_verts([[(a, 0), (a, 1), (b, 1), (b, 0)] for a, b in gaps])
            entries = [(drawn["gaps"], "gap")] if len(gaps) else []
            counts = {key: own.between(begin, finish).sum() for key, own in marks.items()}
            crowded = sum(counts.values()) > _MOST_MARKS
            for key, count in counts.items():
                # Crowded beats can be seen in their own panel; responses cannot.
                visible = not crowded or track.beats is None
                drawn[key].set(
                    visible=visible, markersize=2.5 if crowded else 5 + 2 * (key == "rejected")
                )
                entries += [(drawn[key], _MARKS[key][2])] if count and visible else []
            add_legend(ax, entries)

        ax.callbacks.connect("xlim_changed", follow)
        ax.set_xlim(self.start, self.end)
        _fit_height(ax, drawn["signal"].get_ydata())

    def _draw_intervals(self, ax: Any, track: Track) -> None:
        assert track.beats is not None
        drawn, beats = self.artists_[track.name], track.beats.iloc[1:]
        shown = beats["interval"][beats["time"].between(self.start, self.end)]
        size = 3 if len(shown) <= _MOST_MARKS else 1.5 if len(shown) <= 20 * _MOST_MARKS else 0.6
        normal, other = beats[beats["normal"]], beats[~beats["normal"]]
        drawn["rejected_intervals"] = dots(
            ax, other["time"], other["interval"], "x", color=RED, markersize=size + 1.5, mew=0.7
        )
        drawn["intervals"] = dots(
            ax, normal["time"], normal["interval"], color=BLUE, markersize=size, mew=0
        )
        counts = beats["normal"][shown.index].sum(), (~beats["normal"][shown.index]).sum()
        labels = f"{counts[0]:,} normal", f"{counts[1]:,} rejected"
        add_legend(ax, [(drawn["intervals"], labels[0]), (drawn["rejected_intervals"], labels[1])])
        ax.set_ylabel(f"{short_label(track.name, 12)}\ninterval (ms)")
        # An interval across a gap would flatten all the others.
        ax.set_ylim(0, 1000 * LONGEST_INTERVAL)
        _fit_height(ax, shown[shown <= 1000 * LONGEST_INTERVAL].to_numpy())

    def _draw_quality(self, ax: Any, tracks: list[Any]) -> None:
        for lane, track in enumerate(tracks):
            edges = np.append(track.quality.index.left, track.quality.index.right[-1])
            floor, tops = -lane, 0.8 * track.quality.to_numpy() - lane
            good = ax.stairs(tops, edges, baseline=floor, fill=True, color="#BFDDEE")
            bad = ax.stairs(tops, edges, baseline=floor + 0.8, fill=True, color=RED)
            self.artists_[track.name]["quality"] = good
        names = short_labels([track.name for track in tracks], 12)
        ax.set_yticks(0.4 - np.arange(len(tracks)), names, fontsize="small")
        ax.set(ylabel="Quality", ylim=(0.9 - len(tracks), 0.9))
        add_legend(ax, [(good, "usable share"), (bad, "unusable")])


def _fit_height(ax: Any, values: Any) -> None:
    """Scale to `values` alone, since the marks outside the view would count too."""
    if len(values := values[np.isfinite(values)]):
        low, high = values.min(), values.max()
        margin = 0.1 * ((high - low) or abs(high) or 1)
        ax.set_ylim(low - margin, high + margin)
