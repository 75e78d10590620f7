"""From samples with time stamps to evenly spaced ones, in which gaps stay gaps."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.ndimage import median_filter, uniform_filter1d

from .._dsp.jit import Array
from .stamps import SAME_RATE, Fit, even_fit

MOST_WANDER_S = 0.25  # of stamps about a straight line, beyond which their drift is followed
_LONGEST_BRIDGE_S = 0.15  # between two frames of a camera, beyond which the signal has a gap
_FASTEST_CAMERA = 125
_EMPTIEST = 100  # grid points for each sample, once there are more than `_FEW`
_FEW = 10**7


def _roughness(times: Array, columns: list[Array]) -> Iterator[Array]:
    """Yield by column the squared distance of every five samples from the nearest cubic curve."""
    fives = [slice(k, len(times) - 4 + k) for k in range(5)]
    weights = [1 / math.prod(times[a] - times[b] for b in fives if b != a) for a in fives]
    size = np.square(weights).sum(axis=0)
    for x in columns:
        yield sum(weight * x[k] for weight, k in zip(weights, fives, strict=True)) ** 2 / size


def _is_smoother(times: Array, than: Array, columns: list[Array]) -> bool:
    """Return whether some column is, beyond doubt, smoother on `times`."""
    part = slice(10_000)
    with np.errstate(all="ignore"):
        for gains in map(np.subtract, *(_roughness(t[part], columns[:8]) for t in (than, times))):
            gains = gains[np.isfinite(gains)]
            if gains.sum() > 4 * np.sqrt(gains @ gains):
                return True
    return False


def _curve(grid: Array, places: Array, x: Array) -> Array:
    """Return a spline through the samples, since straight lines would move a pulse's upstroke."""
    # Two samples at almost one time would make it swing.
    is_used = np.isfinite(x) & (np.diff(places, prepend=-np.inf) > 0.2)
    straight = np.interp(grid, places, x)
    if np.count_nonzero(is_used) < 4:
        return straight
    own = places[is_used]
    curved = make_interp_spline(own, x[is_used])(np.clip(grid, own[0], own[-1]))
    return np.where(np.isfinite(straight), curved, np.nan)


class Clock(NamedTuple):
    """When samples were taken, without the jitter of their stamps."""

    times: Array
    gaps: Array  # the samples after which some are missing
    rate: float
    is_uneven: bool = False  # whether the samples were taken unevenly, as a camera's frames are
    rivals: tuple["Clock", ...] = ()  # other readings of the stamps, if the signal prefers them

    def place(self, columns: list[Array], start: float | None = None) -> list[Array]:
        """Return `columns` on a grid from `start`; interpolated only if they drift off it."""
        clock = self
        for rival in self.rivals:
            clock = rival if _is_smoother(rival.times, clock.times, columns) else clock
        places = clock.times - clock.times[0] + (0 if start is None else self.times[0] - start)
        places, is_uneven = places * self.rate, clock.is_uneven
        size = int(np.rint(places[-1])) + 1
        if size > max(_EMPTIEST * len(places), _FEW):
            raise ValueError(
                f"expected samples close in time, but {len(places):,} span "
                f"{size / self.rate:,.0f} s "
                f"at {self.rate:g} Hz. Check the times, or split the recording."
            )
        slots = np.rint(places - (places[0] - np.rint(places[0]))).astype(np.int64)
        steps = np.delete(np.diff(slots), self.gaps)
        if not is_uneven and (steps == 1).all() and (slots[self.gaps + 1] > slots[self.gaps]).all():
            if slots[-1] + 1 == len(slots):
                return columns
            spread = np.full((len(columns), slots[-1] + 1), np.nan)
            spread[:, slots] = columns
            return list(spread)
        grid, is_known = np.arange(size), np.zeros(size, bool)
        firsts, lasts = np.append(0, self.gaps + 1), np.append(self.gaps, -1)
        for first, last in np.rint([places[firsts], places[lasts]]).astype(int).T:
            is_known[first : last + 1] = True
        is_camera = is_uneven or steps.max(initial=1) > 1
        grids = []
        for x in columns:
            if (is_filled := ~np.isnan(x)).mean() > 0.5:
                values = (_curve if is_camera else np.interp)(grid, places, x)
            else:  # a slower channel, whose samples have no neighbours to draw a line to
                values = np.full(size, np.nan)
                values[np.rint(places[is_filled]).astype(int)] = x[is_filled]
            grids.append(np.where(is_known, values, np.nan))
        return grids


def _simplest(rate: float, tolerance: float) -> float:
    """Return the number with the fewest digits that is within a share of `rate`."""
    rounded = (float(f"{rate:.{digits}g}") for digits in range(1, 18))
    return next(value for value in rounded if abs(value / rate - 1) <= tolerance)


def _accumulates(errors: Array, step: float) -> bool:
    """Return whether the stamps' errors add up, over a few samples and over many.

    Those of jitter stay bounded. Where frames come unevenly, each delays all that follow.
    """
    errors = errors[:200_000]
    lags = 1, 8, min(128, len(errors) // 4)
    one, few, many = (np.sqrt(np.mean((errors[lag:] - errors[:-lag]) ** 2)) for lag in lags)
    return bool(few > max(1.3 * one, 0.05 * step) and many > few * (lags[2] / 8) ** 0.2)


def _uneven_clock(times: Array, fit: Fit, rate: float | None, nominal: float | None) -> Clock:
    """Keep the stamps, and take a round rate that loses nothing of the fastest stretches."""
    steps = np.diff(times)
    local = median_filter(steps, 31, mode="mirror")
    is_gap = steps > np.clip(_LONGEST_BRIDGE_S, 1.8 * local, 4.5 * local)
    fast, slow = 1 / np.quantile(local, [0.05, 0.95])
    usual = 1 / steps[(local < 1.22 / fast) & (steps < 1.7 * local)].mean()
    if rate is None:
        is_nominal = nominal is not None and abs(nominal / usual - 1) <= SAME_RATE
        rate = nominal if nominal and is_nominal else _simplest(usual, SAME_RATE)
    elif not 0.9 * slow < rate < 1.1 * fast:
        _check_rate(rate, usual)
    even = _at_rate(fit.line, fit.step, rate, np.ptp(times - fit.line))
    # Uneven frames may have jitter on top, and an even device's delay may change slowly.
    steadied = fit.line + uniform_filter1d(times - times[0] - fit.line, 3, mode="nearest")
    gaps = np.flatnonzero(is_gap)
    rivals = Clock(np.maximum.accumulate(steadied), gaps, rate, True), Clock(even, gaps, rate)
    return Clock(times, gaps, rate, True, rivals)


def _at_rate(line: Array, step: float, rate: float, slack: float) -> Array:
    """Return the times at exactly `rate`, unless that moves the last by more than `slack`."""
    fits = abs(rate * step - 1) * np.ptp(line) <= slack
    return line[0] + (line - line[0]) / (rate * step) if fits else line


def _check_rate(rate: float | None, shown: float) -> None:
    if rate is not None and abs(rate / shown - 1) > SAME_RATE:
        raise ValueError(f"expected the times to fit rate={rate:g}, but they show {shown:.4g} Hz.")


def _without_dropped_frames(fit: Fit) -> Array:
    """Return the gaps but for the briefest, where those are so frequent that no pulse is left."""
    gaps = fit.gaps
    widths = fit.places[gaps + 1] - fit.places[gaps]
    is_brief = (widths < 4.5) & (widths * fit.step < _LONGEST_BRIDGE_S)
    when = fit.line[gaps[is_brief]]
    is_frequent = (when[6:] - when[:-6] < 60).any()
    is_camera = fit.packet == 1 and fit.step * _FASTEST_CAMERA > 1
    return gaps[~is_brief] if is_frequent and is_camera else gaps


def clock_of(times: Array, rate: float | None = None, nominal: float | None = None) -> Clock:
    """Return the clock of rising `times` in seconds.

    A stated `rate` must agree with them; a `nominal` one is taken where it does. Otherwise the rate
    is the simplest number that keeps every sample in its place. Stamps are kept as they are only
    where the samples were truly taken unevenly.
    """
    steps, stated = np.diff(times), rate or nominal
    if len(times) < 3 or times[-1] == times[0]:
        if stated is None or times[-1] == times[0] and len(times) > 1:  # noqa: RUF021
            raise ValueError("expected three or more different times, to tell the rate from.")
        return Clock(times, np.flatnonzero(steps * stated > 1.5), stated)
    if stated is None and (steps == 0).any():
        raise ValueError(
            f"expected a time of its own for each sample, but {np.count_nonzero(steps == 0):,} "
            "repeat the one before. If the times are only rounded, pass rate=."
        )
    elapsed = times - float(times[0])
    fit = even_fit(elapsed, stated)
    step, straight, errors = fit.step, fit.line, (elapsed - fit.line)[fit.anchors]
    errors -= errors.mean()
    wander = np.abs(errors).max()
    may_be_uneven = (
        len(times) > 100 and fit.packet == 1 and steps.min() > 0 and wander > 0.02 * step
    )
    if may_be_uneven and wander > 0.6 * step and _accumulates(errors, step):
        return _uneven_clock(times, fit, rate, nominal)
    _check_rate(rate, 1 / step)
    # Lone stamps that are far off are delays. What many share is the drift of the device's clock.
    drift = uniform_filter1d(errors, 64, mode="nearest") if wander > MOST_WANDER_S else errors[:0]
    if np.abs(drift).max(initial=0) > max(MOST_WANDER_S, fit.packet * step):
        straight = straight + np.interp(fit.places, fit.places[fit.anchors], drift)
        straight, wander = np.maximum.accumulate(straight), 0
    slack = 0.2 * step + wander + step * (fit.packet > 1)
    if stated is None or abs(stated * step - 1) > SAME_RATE:
        stated = _simplest(1 / step, min(slack / np.ptp(straight), 2e-3))
    straight = _at_rate(straight, step, stated, slack)
    gaps = _without_dropped_frames(fit)
    rivals = (Clock(times, gaps, stated, True),) if may_be_uneven else ()
    return Clock(times[0] + straight, gaps, stated, False, rivals)
