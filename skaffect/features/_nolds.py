"""Lyapunov and Hurst exponents, under the conventions of nolds."""

from numbers import Integral
from typing import Any, ClassVar

import numpy as np

from .._compat import Interval
from .._constraints import COUNT
from .._nonlinear.hurst import hurst
from .._nonlinear.lyapunov import largest_exponent, spectrum
from .._steps.features import MIN_COVERAGE, Group
from .._steps.sources import Source
from ._series import MAX_LENGTH, SeriesStep

_TWO_OR_MORE = Interval(Integral, 2, None, closed="left")


def _as_int(value: Any) -> int | None:
    """Return a Python integer, as kernels are compiled anew for each type of NumPy's."""
    return None if value is None else int(value)


class NoldsFeatures(SeriesStep):
    """Lyapunov and Hurst exponents of signals and beat intervals, as nolds defines them.

    ``lyapunov`` is Rosenstein's largest exponent (``nolds.lyap_r``), ``lyapunov_1`` and on are
    Eckmann's spectrum (``lyap_e``), and ``hurst`` comes from the rescaled range (``hurst_rs``).
    Lyapunov exponents are per sample or per beat: multiply by the rate for 1/s. Lines are fitted
    by least squares (``fit="poly"``), so nothing is random. nolds need not be installed.

    The values differ from nolds' only where it takes rounding error for signal, in coarsely
    quantised rows. Here the spectrum skips every step that collapses a direction, and ``hurst``
    every flat block. Gaps are cut out. ``hurst`` needs 32 values, and ``lyapunov`` up to 60.

    Parameters
    ----------
    features : list of str, optional
        Compute only these, among ``lyapunov``, ``lyapunov_1`` and on, and ``hurst``.
    dimension : int, default=10
        Coordinates of the delay vectors for ``lyapunov`` (``emb_dim``).
    delay : int, optional
        Samples between those coordinates (``lag``). By default, where each row's
        autocorrelation falls below 1 - 1/e.
    theiler : int, optional
        Neighbours are more than this many samples apart (``min_tsep``). By default each row's
        mean period for ``lyapunov``, up to a quarter of the row, and 0 for the spectrum.
    trajectory_length : int, default=20
        Samples for which ``lyapunov`` follows each pair of neighbours.
    center : bool, default=False
        Whether to remove the mean before choosing `delay` and `theiler`. nolds does not, so an
        offset lengthens both: set this for EDA, temperature and intervals.
    n_exponents : int, default=4
        The size of the spectrum (``matrix_dim``).
    spectrum_delay : int, default=3
        Samples between the coordinates of the spectrum's linear maps. The ``emb_dim`` of
        ``lyap_e`` is ``(n_exponents - 1) * spectrum_delay + 1``.
    n_neighbors : int, optional
        Neighbours that each map is fitted to, besides ties (``min_nb``). By default the lesser
        of ``2 * n_exponents`` and ``n_exponents + 4``.
    hurst_sizes : list of int, optional
        Block sizes for ``hurst`` (``nvals``). By default up to 15, from about n ** (3/8) to
        n ** (5/8) for a row of n values.
    hurst_corrected : bool, default=True
        Whether to apply the Anis-Lloyd-Peters correction for small blocks.
    min_coverage : float, default=0.75
        The share of a row that samples or normal intervals must fill, or its features are NaN.
    max_length : int, default=100_000
        Longer rows are refused, unless only ``hurst`` is asked for.
    columns : str or list of str, optional
        Names or kinds of the columns to read; by default every signal and beats column.
    remainder : {"drop", "passthrough"}, default="drop"
        What becomes of the other columns.
    rate : float, optional
        Samples per second, for plain arrays only.
    n_jobs : int, optional
        Threads that share the rows.

    Examples
    --------
    The logistic map doubles small errors at each step, and ln 2 is 0.69.

    >>> from skaffect.features import NoldsFeatures
    >>> x = [0.1]
    >>> for _ in range(2000):
    ...     x.append(4 * x[-1] * (1 - x[-1]))
    >>> step = NoldsFeatures("lyapunov", dimension=2, delay=1, trajectory_length=5, rate=1)
    >>> step.fit_transform([x]).round(2)
    array([[0.69]])
    """

    _parameter_constraints: ClassVar = {
        **SeriesStep._parameter_constraints,
        "dimension": [COUNT],
        "delay": [COUNT, None],
        "theiler": [Interval(Integral, 0, None, closed="left"), None],
        "trajectory_length": [_TWO_OR_MORE],
        "center": ["boolean"],
        "n_exponents": [_TWO_OR_MORE],
        "spectrum_delay": [COUNT],
        "n_neighbors": [COUNT, None],
        "hurst_sizes": ["array-like", None],
        "hurst_corrected": ["boolean"],
    }

    def __init__(
        self,
        features: Any = None,
        *,
        dimension: int = 10,
        delay: int | None = None,
        theiler: int | None = None,
        trajectory_length: int = 20,
        center: bool = False,
        n_exponents: int = 4,
        spectrum_delay: int = 3,
        n_neighbors: int | None = None,
        hurst_sizes: Any = None,
        hurst_corrected: bool = True,
        min_coverage: float = MIN_COVERAGE,
        max_length: int = MAX_LENGTH,
        columns: Any = None,
        remainder: str = "drop",
        rate: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.features = features
        self.dimension = dimension
        self.delay = delay
        self.theiler = theiler
        self.trajectory_length = trajectory_length
        self.center = center
        self.n_exponents = n_exponents
        self.spectrum_delay = spectrum_delay
        self.n_neighbors = n_neighbors
        self.hurst_sizes = hurst_sizes
        self.hurst_corrected = hurst_corrected
        self.min_coverage = min_coverage
        self.max_length = max_length
        self.columns = columns
        self.remainder = remainder
        self.rate = rate
        self.n_jobs = n_jobs

    def _block_sizes(self) -> tuple[int, ...] | None:
        if self.hurst_sizes is None:
            return None
        sizes = np.unique(list(self.hurst_sizes))
        if sizes.dtype.kind not in "iu" or len(sizes) < 2 or sizes[0] < 2:
            raise ValueError(
                "NoldsFeatures expected hurst_sizes as two or more different integers from 2 up, "
                f"such as [8, 16, 32]; got {self.hurst_sizes!r}."
            )
        return tuple(sizes.tolist())

    def _groups(self, source: Source) -> list[Group]:
        dimension, steps = int(self.dimension), int(self.trajectory_length)
        size, spacing = int(self.n_exponents), int(self.spectrum_delay)
        delay, theiler, n_neighbors = map(_as_int, (self.delay, self.theiler, self.n_neighbors))
        if n_neighbors is not None and n_neighbors < size:
            raise ValueError(
                f"NoldsFeatures expected n_neighbors of at least n_exponents={size}, as fewer do "
                f"not determine a linear map; got {n_neighbors}. Raise it, or leave it out."
            )
        sizes = self._block_sizes()
        return [
            self._group(
                ("lyapunov",),
                lambda x: largest_exponent(x, dimension, delay, theiler, steps, self.center),
                quadratic=True,
            ),
            self._group(
                tuple(f"lyapunov_{k + 1}" for k in range(size)),
                lambda x: spectrum(x, size, spacing, n_neighbors, theiler or 0),
                quadratic=True,
            ),
            self._group(("hurst",), lambda x: hurst(x, sizes, self.hurst_corrected)),
        ]
