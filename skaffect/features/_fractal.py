"""Fractal measures of any series."""

from numbers import Integral
from typing import Any

import numpy as np

from .._constraints import Interval
from .._dsp.jit import Array
from .._nonlinear.correlation import correlation_dimension
from .._nonlinear.fractal import detrended_fluctuation, higuchi_dimension, overall_fluctuation
from .._steps.definition import estimator, parameter
from .._steps.features import Group
from .._steps.sources import Row, Source
from ._embedding import THEILER, EmbeddingStep

_FEWEST_BOXES = 2  # of the largest size


@estimator
class FractalFeatures(EmbeddingStep):
    """Detrended fluctuation, correlation dimension and Higuchi's dimension.

    They are taken of signals and of beat intervals, in linear memory.

    ``dfa`` is antropy's: a line in each of the boxes, which do not overlap, and grow by 20% from
    4 samples to a tenth of the row. Rows of up to 70 values use boxes of 4 to 9, as nolds does.
    Unlike in either, a size whose boxes are all straight, as in coarse steps, is left out.
    Intervals also give ``dfa_alpha1`` and ``dfa_alpha2``, from every size in `short` and `long`.
    ``higuchi_dimension`` is antropy's too.

    ``correlation_dimension`` is the least-squares slope over nolds' radii, 0.1 to 0.5 SD in steps
    of 3%. nolds also counts each state as its own neighbour, which lowers the slope of short
    rows; ``theiler=0`` does the same. With fewer than three close pairs it is NaN.

    Parameters
    ----------
    dimension : int, "auto" or "fit", default=2
    delay : int, "auto" or "fit", default=1
        The embedding for the correlation dimension, as in `RecurrenceFeatures`.
    theiler : int, default=1
        Pairs of states fewer than this many samples apart are not counted.
    short : (int, int), default=(4, 16)
    long : (int, int), default=(16, 64)
        The least and greatest box, in beats (Peng, 1995). A row needs two of the greatest.
    k_max : int, default=10
        Higuchi's longest step, in samples.

    Examples
    --------
    >>> import numpy as np
    >>> from skaffect.features import FractalFeatures
    >>> walk = np.random.default_rng(0).normal(size=(1, 20_000)).cumsum(axis=1)
    >>> FractalFeatures(["dfa", "higuchi_dimension"], rate=100).fit_transform(walk).round(1)
    array([[1.5, 1.5]])
    """

    dimension: int | str = 2
    delay: int | str = 1
    theiler: int = parameter(1, THEILER)
    short: tuple[int, int] = parameter((4, 16), tuple, list)
    long: tuple[int, int] = parameter((16, 64), tuple, list)
    k_max: int = parameter(10, Interval(Integral, 2, 10_000, closed="both"))

    def _exponent(self, name: str, boxes: tuple[int, int]) -> Group:
        whole = all(isinstance(size, Integral) for size in boxes)
        if not (whole and len(boxes) == 2 and 3 <= boxes[0] < boxes[1]):
            raise ValueError(
                "FractalFeatures expected short and long as (least, greatest) whole beats, with "
                f"3 <= least < greatest; got {boxes!r}."
            )

        def measure(x: Array) -> float | None:
            if len(x) < _FEWEST_BOXES * boxes[1]:
                return None
            return detrended_fluctuation(x, np.arange(boxes[0], boxes[1] + 1.0))

        return self._group({name: "1"}, measure)

    def _groups(self, source: Source) -> list[Group]:
        embedder = self._embedder(source)

        def correlation(row: Row) -> Any:
            if (embedded := row.shared(embedder)) is None:
                return None
            x, dimension, delay = embedded
            return correlation_dimension(x, dimension, delay, int(self.theiler))

        exponents = (
            self._exponent("dfa_alpha1", self.short),
            self._exponent("dfa_alpha2", self.long),
        )
        return [
            self._group({"dfa": "1"}, overall_fluctuation),
            *(exponents if source.signal is None else ()),
            Group({"correlation_dimension": "1"}, correlation, quadratic=True),
            self._group(
                {"higuchi_dimension": "1"}, lambda x: higuchi_dimension(x, int(self.k_max))
            ),
        ]
