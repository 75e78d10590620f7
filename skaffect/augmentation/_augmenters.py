"""The six transformations of Montero Quispe et al. (2022), doi:10.3390/s22239102."""

from functools import lru_cache
from math import ceil
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from .._constraints import Interval, Seed
from .._dsp.jit import Array
from .._steps.augmenter import Draws
from .._steps.definition import component, estimator, parameter
from ..base import Augmenter

_FINE_WIDTH = 128  # steps in a piece, as in the paper
_PIECES = Interval(Integral, 2, 1000, closed="both")


def _end_to_end(starts: Any, sizes: Any, total: int, draws: Draws) -> Any:
    """Return for each row the `total` positions in its pieces, one piece after the other."""
    steps = draws.xp.ones((len(starts), total), dtype=starts.dtype, device=draws.device)
    rows = draws.xp.arange(len(starts), device=draws.device)[:, None]
    steps[:, 0] = starts[:, 0]
    steps[rows, sizes.cumsum(1)[:, :-1]] = starts[:, 1:] - (starts + sizes - 1)[:, :-1]
    return steps.cumsum(1)


def _pick(x: Any, positions: Any, draws: Draws) -> Any:
    """Return each row's values at its own `positions`."""
    firsts = draws.xp.arange(len(x), device=draws.device)[:, None] * x.shape[1]
    return x.take(positions + firsts)


@component
class RandomAugmenter(Augmenter):
    """An augmenter that draws at random.

    Parameters
    ----------
    random_state : int, RandomState or None, default=None
        With a number, each call of ``transform`` draws the same.
    """

    random_state: Seed = None


@estimator
class AddNoise(RandomAugmenter):
    """Add white Gaussian noise, a number of decibels below each row's mean square.

    The mean square includes a signal's level, so centre EDA and temperature first.

    Parameters
    ----------
    snr : float, default=15
        The signal-to-noise ratio in dB.
    """

    snr: float = parameter(15, Interval(Real, -100, 200, closed="both"), kw_only=False)

    def _alter(self, x: Any, rate: float | None, keys: Any, draws: Draws) -> Any:
        known = ~draws.xp.isnan(x)
        squares = draws.xp.where(known, x * x, 0).sum(1)
        power = squares / draws.array(known.sum(1).clip(1), x.dtype)
        noise = draws.normal_like(x)
        noise *= (power[:, None] * 10 ** (-float(self.snr) / 10)) ** 0.5
        noise += x
        return noise


@estimator
class Scale(Augmenter):
    """Multiply by a factor.

    Parameters
    ----------
    factor : float, default=1.1
        Anything positive but 1.
    """

    factor: float = parameter(
        1.1,
        Interval(Real, 0, 1, closed="neither"),
        Interval(Real, 1, None, closed="neither"),
        kw_only=False,
    )

    def _alter(self, x: Any, rate: float | None, keys: Any, draws: Draws) -> Any:
        return x * float(self.factor)


@estimator
class Negate(Augmenter):
    """Multiply by -1."""

    def _alter(self, x: Any, rate: float | None, keys: Any, draws: Draws) -> Any:
        return -x


@estimator
class TimeFlip(Augmenter):
    """Reverse in time.

    Examples
    --------
    >>> from skaffect.augmentation import TimeFlip
    >>> TimeFlip().fit_transform([[1, 2, 4]])
    array([[4., 2., 1.]])
    """

    _moves_samples = True

    def _alter(self, x: Any, rate: float | None, keys: Any, draws: Draws) -> Any:
        return draws.xp.flip(x, (1,))


@estimator
class Permute(RandomAugmenter):
    """Cut each row into pieces, and put them in a random order, never their own.

    No sample is lost: the pieces' lengths differ by one where they must. A row's channels get the
    same order.

    Parameters
    ----------
    pieces : int, default=20
    """

    pieces: int = parameter(20, _PIECES, kw_only=False)

    _moves_samples = True

    def _n_keys(self) -> int:
        return self.pieces

    def _alter(self, x: Any, rate: float | None, keys: Any, draws: Draws) -> Any:
        (n_rows, length), xp = x.shape, draws.xp
        pieces = min(self.pieces, length)
        order = keys[:, :pieces].argsort(1)
        is_unchanged = (order[:, 1:] > order[:, :-1]).all(1)
        order = xp.where(is_unchanged[:, None], xp.flip(order, (1,)), order)
        if length % pieces == 0:
            rows = xp.arange(n_rows, device=draws.device)[:, None]
            return x.reshape(n_rows, pieces, -1)[rows, order].reshape(n_rows, length)
        starts, ends = order * length // pieces, (order + 1) * length // pieces
        return _pick(x, _end_to_end(starts, ends - starts, length, draws), draws)


class _Warp(NamedTuple):
    """Every piece squeezed and then stretched, as a table of the steps that make them up."""

    short: int  # steps of a squeezed piece
    long: int
    total: int  # of a warped row
    slack: int  # by which the crop can move
    kept: Array  # the steps of a cropped row that become its samples
    before: Array  # the sample before each step of the table
    past: Array  # how far past that it lies


@lru_cache(maxsize=8)
def _warp(length: int, pieces: int, factor: float) -> _Warp:
    # The authors step by samples, and drop the remainder. Where that would leave a row too short,
    # or rounding would swamp the factor, the steps are finer and cover the whole row.
    finer = max(ceil(length / pieces), _FINE_WIDTH)
    for width, n_steps in (length // pieces, length), (finer, finer * pieces):
        short, long = ceil(width / factor - 1e-9), ceil(width * factor - 1e-9)
        total = pieces // 2 * short + ceil(pieces / 2) * long
        if total >= n_steps and width >= _FINE_WIDTH:
            break
    within = np.concatenate([(np.arange(size) + 0.5) * width / size for size in (short, long)])
    places = (np.arange(pieces)[:, None] * width + within.clip(0.5, width - 0.5)).ravel()
    places = (places * length / n_steps - 0.5).clip(0, length - 1)
    kept, before = ((np.arange(length) + 0.5) * n_steps / length).astype(int), places.astype(int)
    return _Warp(short, long, total, total - n_steps, kept, before, places - before)


@estimator
class TimeWarp(RandomAugmenter):
    """Stretch a random half of each row's pieces, squeeze the others, and crop to the old length.

    Each piece is resized by linear interpolation, as an image would be. A row's channels stretch
    the same pieces, whatever their rates.

    Parameters
    ----------
    factor : float, default=1.05
    pieces : int, default=20
        The code of Sarkar and Etemad takes 9.
    """

    factor: float = parameter(1.05, Interval(Real, 1, 10, closed="right"), kw_only=False)
    pieces: int = parameter(20, _PIECES, kw_only=False)

    _moves_samples = True

    def _n_keys(self) -> int:
        return self.pieces + 1

    def _alter(self, x: Any, rate: float | None, keys: Any, draws: Draws) -> Any:
        length, pieces, xp = x.shape[1], self.pieces, draws.xp
        short, long, total, slack, kept, before, past = _warp(length, pieces, float(self.factor))
        is_stretched = keys[:, :pieces].argsort(1) < ceil(pieces / 2)
        starts = xp.arange(pieces, device=draws.device) * (short + long) + short * is_stretched
        entries = _end_to_end(starts, short + (long - short) * is_stretched, total, draws)
        first = draws.array(keys[:, -1:] * (slack + 1), xp.int64).clip(0, slack)
        entries = _pick(entries, first + draws.array(kept), draws)
        before, past = draws.array(before).take(entries), draws.array(past, x.dtype).take(entries)
        left, right = _pick(x, before, draws), _pick(x, (before + 1).clip(0, length - 1), draws)
        return left + past * (right - left)
