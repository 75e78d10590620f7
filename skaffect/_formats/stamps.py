"""What time stamps tell of a device that samples evenly: its step, and which samples were lost."""

from itertools import pairwise
from statistics import median
from typing import NamedTuple

import numpy as np
from scipy.stats import median_abs_deviation

from .._dsp.jit import Array

SAME_RATE = 0.02  # by which time stamps may differ from a stated rate
_CLEAR = 0.35  # of a step, by which stamps may be off and still tell each sample's place
_LONGEST_PACKET_S = 2.0
_WITNESSES = 16  # packets on either side of a pause, which tell a loss from a delay


class Fit(NamedTuple):
    """A straight line through the stamps."""

    places: Array  # of the samples, in steps; it jumps where some were lost
    step: float
    line: Array  # the samples' times on it
    anchors: Array | slice  # the samples whose stamps tell when they were taken
    packet: float = 1  # the samples that usually arrive together

    @property
    def gaps(self) -> Array:
        """The samples after which some are missing."""
        return np.flatnonzero(np.diff(self.places) > 1.5)


def _fit(places: Array, times: Array, anchors: Array | slice, packet: float = 1) -> Fit:
    own, stamps = places[anchors], times[anchors]
    centred = own - own.mean()
    step = centred @ stamps / (centred @ centred)
    return Fit(places, step, stamps.mean() + step * (places - own.mean()), anchors, packet)


def _typical(steps: Array) -> float:
    return float(np.median(steps[:: len(steps) // 10_000 | 1]))


def _is_last_digit(step: float) -> bool:
    """Return whether a step is a power of ten, as between stamps that were rounded."""
    return bool(abs(np.log10(step) - np.rint(np.log10(step))) < 1e-4)


def _counted(times: Array, steps: Array, is_stated: bool) -> Fit | None:
    """Return the fit of stamps that tell each sample's place, and None for others."""
    if not steps.all():
        return None
    usual = steps[steps < 1.5 * _typical(steps)].mean()
    counts = np.rint(steps / usual)
    if counts.min() < 1 or (np.abs(steps / usual - counts) > _CLEAR + 0.01 * (counts - 1)).any():
        return None
    gaps = np.flatnonzero(counts > 1)
    if len(gaps) > 3:  # stamps that are rounded to almost a step skip a value now and then
        whole = _fit(np.arange(len(times), dtype=float), times, slice(None))
        if np.abs(times - whole.line).max() < 0.6 * usual:
            return whole
        if _is_last_digit(usual) and np.mean(counts == 2) > 0.15 and not is_stated:
            raise ValueError("the times could be rounded, or many samples lost. Pass rate=.")
    if len(gaps):  # a long gap multiplies the error of the step
        counts = np.rint(steps / np.delete(steps, gaps).mean())
    return _fit(np.append(0, counts.cumsum()), times, slice(None))


def _burst_ends(steps: Array, stated: float | None) -> Array | None:
    """Return each packet's last sample, if samples are stamped as they arrive, or coarsely."""
    usual = _typical(steps)
    is_pause = steps > 2.5 * usual
    brief = steps[is_pause & (steps <= _LONGEST_PACKET_S)]
    is_faster_than_stated = stated is not None and usual * stated < 0.5 and is_pause.sum() > 1
    if (
        usual == 0
        or is_faster_than_stated
        or (len(brief) > 5 and brief.sum() > 5 * usual * len(steps))
    ):
        mean = np.minimum(steps, max(_LONGEST_PACKET_S, np.median(steps[is_pause]))).mean()
        return np.append(np.flatnonzero(steps > max(0.35 * mean, 1.5 * usual)), len(steps))
    if np.quantile(steps, 0.4) < 0.02 * usual:  # packets of two, whose usual step is the pause
        return np.append(np.flatnonzero(steps > 0.1 * usual), len(steps))
    return None


def _backdated_ends(steps: Array) -> Array | None:
    """Return each packet's last sample, if the others' stamps were counted back from its arrival.

    Such stamps are exactly even, except that a packet may come too early, which no loss explains.
    """
    usual = _typical(steps)
    is_even = np.abs(steps - usual) < 0.01 * usual
    ends = np.flatnonzero(~is_even & np.append(True, is_even[:-1]))
    is_packed = (
        is_even.mean() > 0.5 and np.count_nonzero(steps[ends] < usual) > 0.15 * len(ends) > 0.5
    )
    return np.append(ends, len(steps)) if is_packed else None


def _losses(lateness: Array, period: float) -> dict[int, float]:
    """Return the seconds that were lost before a packet, by its number.

    After a delay the packets catch up with their schedule. After a loss they stay behind it.
    """
    changes = np.diff(lateness)
    noise = float(median_abs_deviation(changes, scale="normal"))
    # Under heavy jitter, single lost packets cannot be told, and only longer gaps are looked for.
    least = 0.5 * period if noise < 0.4 * period else 4 * noise
    suspects = (np.flatnonzero(changes > 0.8 * least) + 1).tolist()
    late, firsts, shifts = lateness.tolist(), [0], list[float]()
    for first, end in pairwise([*suspects, len(late)]):
        while first:  # A pause that is ruled out may take the one before it along.
            before = late[max(firsts[-1], first - _WITNESSES) : first]
            after = late[first : min(end, first + _WITNESSES)]
            shift = median(after) - median(before)
            if shift > max(least, 2 * noise * (1 / len(before) + 1 / len(after)) ** 0.5):
                firsts.append(first)
                shifts.append(shift)
                break
            first = firsts.pop() if shifts else 0
            shifts[-1:] = []
    return dict(zip(firsts[1:], shifts, strict=True))


def _rhythm(arrivals: Array, period: float) -> float:
    """Return the period of the beat that the arrivals keep, or `period` if they keep none near it.

    Losses lengthen the mean pause, but leave this beat as it is.
    """
    ticks = ((arrivals - arrivals[0]) * (8 / period)).astype(int)
    ticks = ticks[ticks < 2**13]
    cycles = np.fft.rfftfreq(2**17, 1 / 8)
    power = np.abs(np.fft.rfft(np.bincount(ticks), 2**17)) ** 2 * (np.abs(cycles - 1.1) < 0.25)
    return period / cycles[power.argmax()] if power.max() > 15 * len(ticks) else period


def _arrival_step(arrivals: Array, sizes: Array, packet: float) -> float:
    """Return about the seconds from one sample to the next, before the losses are known."""
    pauses = np.diff(arrivals)
    step = np.quantile(pauses / sizes, 0.5, method="lower")
    errors = np.abs(pauses - step * sizes)
    is_usual = errors <= max(0.5 * packet * step, 6 * np.median(errors))
    return _rhythm(arrivals, packet * pauses[is_usual].sum() / sizes[is_usual].sum()) / packet


def _by_arrival(times: Array, ends: Array, rounded_from: float | None = None) -> Fit:
    """Return the fit of stamps that only tell when the packets with these last samples arrived.

    `rounded_from` is the true step, if the stamps were rounded to almost that.
    """
    sizes, pauses = np.diff(ends), np.diff(times[ends])
    packet = float(np.median(sizes))
    # A packet that a gap or the end has cut short would seem late.
    is_cut = (sizes < packet) & np.append(pauses[1:] > 1.5 * np.median(pauses), True)
    ends = ends[np.append(True, ~is_cut)]
    arrivals, sizes = times[ends], np.diff(ends)
    step = rounded_from or _arrival_step(arrivals, sizes, packet)
    for _ in range(2):  # the losses and the step each need the other
        losses = _losses(arrivals - step * ends, (2 if rounded_from else packet) * step)
        centred = np.concatenate([part - part.mean() for part in np.split(ends, list(losses))])
        step = centred @ arrivals / (centred @ centred) if centred.any() else step
    counts, has_one_size = np.ones(len(times)), np.mean(sizes % packet == 0) > 0.9
    for k, seconds in losses.items():
        lost, first = seconds / step, ends[k - 1]
        whole = packet * round(lost / packet)
        after = first + 1 + np.diff(times[first : ends[k] + 1]).argmax()
        is_whole = (
            has_one_size and sizes[k - 1] % packet == 0 and abs(lost - whole) < _CLEAR * packet
        )
        counts[after] += whole if is_whole else round(lost)
    return _fit(counts.cumsum() - 1, times, ends, packet)


def even_fit(times: Array, stated: float | None) -> Fit:
    """Return the even sampling that explains rising `times` best, even against a `stated` rate."""
    steps = np.diff(times)
    if steps.max() < (1 + _CLEAR) * steps.min():  # as in most files
        return _fit(np.arange(len(times), dtype=float), times, slice(None))
    if (ends := _burst_ends(steps, stated)) is not None:
        fit = _by_arrival(times, ends)
        if _typical(steps) == 0 and _is_last_digit(steps[steps > 0].min()):
            # A stamp that was cut off is the time of its first sample, and not of its last.
            return fit._replace(line=fit.line + (fit.packet - 1) * fit.step)
        return fit
    if counted := _counted(times, steps, stated is not None):
        if stated and len(counted.gaps) and stated * counted.step < 1 - SAME_RATE:
            return _by_arrival(times, np.arange(len(times)), rounded_from=1 / stated)
        return counted
    if (ends := _backdated_ends(steps)) is None:
        # Samples come singly, but those that a stall has held back come together.
        ends = np.append(np.flatnonzero(steps > _CLEAR * _typical(steps)), len(steps))
    return _by_arrival(times, ends)
