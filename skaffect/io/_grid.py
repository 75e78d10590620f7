"""From samples with time stamps to evenly spaced ones, in which gaps stay gaps."""

from typing import NamedTuple

import numpy as np

from .._dsp.jit import Array

_SAME_RATE = 0.02  # by which time stamps may differ from a stated rate
_CLEAR = 0.35  # of a step, by which stamps may be off and still tell each sample's place
_MOST_WANDER_S = 0.25  # of stamps about a straight line, beyond which they are believed as they are
_LONGEST_PACKET_S = 2.0
_EMPTIEST = 100  # grid points for each sample, once there are more than `_FEW`
_FEW = 10**7


class Clock(NamedTuple):
    """When samples were taken, without the jitter of their stamps."""

    times: Array
    gaps: Array  # the samples after which some are missing
    rate: float

    def place(self, columns: list[Array], start: float | None = None) -> list[Array]:
        """Return `columns` on a grid from `start`; interpolated only if they drift off it."""
        places = (self.times - (self.times[0] if start is None else start)) * self.rate
        size = int(np.rint(places[-1])) + 1
        if size > max(_EMPTIEST * len(places), _FEW):
            raise ValueError(
                f"expected samples close in time, but {len(places):,} span "
                f"{size / self.rate:,.0f} s "
                f"at {self.rate:g} Hz. Check the times, or split the recording."
            )
        slots = np.rint(places - (places[0] - np.rint(places[0]))).astype(np.int64)
        steps = np.delete(np.diff(slots), self.gaps)
        if (steps == 1).all() and (slots[self.gaps + 1] > slots[self.gaps]).all():
            if slots[-1] + 1 == len(slots):
                return columns
            grids = np.full((len(columns), slots[-1] + 1), np.nan)
            grids[:, slots] = columns
            return list(grids)
        grid, is_known = np.arange(size), np.zeros(size, bool)
        firsts, lasts = np.append(0, self.gaps + 1), np.append(self.gaps, -1)
        for first, last in np.rint([places[firsts], places[lasts]]).astype(int).T:
            is_known[first : last + 1] = True
        return [np.where(is_known, np.interp(grid, places, x), np.nan) for x in columns]


def _line(counts: Array, times: Array) -> tuple[float, Array]:
    """Return the slope of the least-squares line, and the times on it."""
    centred = counts - counts.mean()
    slope = centred @ times / (centred @ centred or 1)
    return slope, times.mean() + slope * centred


def _simplest(rate: float, tolerance: float) -> float:
    """Return the number with the fewest digits that is within a share of `rate`."""
    rounded = (float(f"{rate:.{digits}g}") for digits in range(1, 18))
    return next(value for value in rounded if abs(value / rate - 1) <= tolerance)


# The times on straight lines, the gaps, the step, and how well that is known.
_Fit = tuple[Array, Array, float, float]


def _usual(steps: Array) -> float:
    return np.median(steps[:: len(steps) // 10_000 + 1])


def _counted(times: Array, steps: Array, is_stated: bool) -> _Fit | None:
    """Return the fit of stamps that tell each sample's place, and None for others."""
    usual = steps[steps < 1.5 * _usual(steps)].mean()
    counts = np.rint(steps / usual)
    if counts.min() < 1 or (np.abs(steps / usual - counts) > _CLEAR + 0.01 * (counts - 1)).any():
        return None
    gaps = np.flatnonzero(counts > 1)
    if len(gaps) > 3:  # stamps that are rounded to almost a step skip a value now and then
        step, straight = _line(np.arange(len(times)), times)
        if (wander := np.abs(times - straight).max()) < 0.6 * usual:
            return straight, gaps[:0], step, wander
        if np.count_nonzero(counts == 2) > 0.15 * len(steps) and not is_stated:
            raise ValueError("the times could be rounded, or many samples lost. Pass rate=.")
    if len(gaps):  # a long gap multiplies the error of the step
        counts = np.rint(steps / np.delete(steps, gaps).mean())
    step, straight = _line(np.append(0, counts.cumsum()), times)
    wander = np.abs(times - straight).max()
    return (straight, gaps, step, wander) if wander < step else None


def _dejittered(times: Array, steps: Array, stated: float | None) -> _Fit:
    usual = _usual(steps)
    pauses = steps[(steps > 2.5 * usual) & (steps <= _LONGEST_PACKET_S)]
    # Samples that arrive in packets, or whose stamps are coarse, pass nearly all time in pauses.
    in_packets = usual == 0 or (len(pauses) > 5 and pauses.sum() > 5 * usual * len(steps))
    if not in_packets:
        fit = _counted(times, steps, stated is not None)
        if fit and (stated is None or not len(fit[1]) or stated * fit[2] > 1 - _SAME_RATE):
            return fit
        usual = max(usual, 1 / stated if stated else 0)
        gaps = np.flatnonzero(steps > usual + max(usual, 2.5 * (np.quantile(steps, 0.9) - usual)))
    else:
        gaps = np.flatnonzero(steps > 1.9 * np.median(steps[steps > 2.5 * usual]))
    parts = np.split(times.copy(), gaps + 1)
    slopes = [_line(np.arange(len(part)), part)[0] for part in parts]
    step = np.average(slopes, weights=[len(part) - 1 for part in parts])
    wander = step
    for part in parts:
        straight = part.mean() + step * (np.arange(len(part)) - (len(part) - 1) / 2)
        if np.abs(part - straight).max() < max(_MOST_WANDER_S, np.diff(part).max(initial=0)):
            wander = max(wander, np.abs(part - straight).max())
            part[:] = straight
    return np.maximum.accumulate(np.concatenate(parts)), gaps, step, wander


def clock_of(times: Array, rate: float | None = None, nominal: float | None = None) -> Clock:
    """Return the clock of rising `times` in seconds.

    A stated `rate` must agree with them; a `nominal` one is taken where it does. Otherwise the rate
    is the simplest number that keeps every sample in its place.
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
    straight, gaps, step, wander = _dejittered(times - float(times[0]), steps, stated)
    agrees = stated is not None and abs(stated * step - 1) <= _SAME_RATE
    if rate is not None and not agrees:
        raise ValueError(
            f"expected the times to fit rate={rate:g}, but they show {1 / step:.4g} Hz."
        )
    if stated is None or not agrees:
        stated = _simplest(1 / step, min((0.2 * step + wander) / np.ptp(straight), 2e-3))
    if abs(stated * step - 1) * np.ptp(straight) <= 0.2 * step + wander:
        straight = straight[0] + (straight - straight[0]) / (stated * step)
    return Clock(times[0] + straight, gaps, stated)
