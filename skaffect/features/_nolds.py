"""The measures of nolds."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from .._constraints import COUNT, Interval
from .._nonlinear.hurst import hurst
from .._nonlinear.lyapunov import largest_exponent, spectrum
from .._steps.definition import estimator, parameter
from .._steps.features import Group
from .._steps.sources import Source
from ..base import StepTags
from ._nolds_measures import read_settings
from ._series import SeriesStep

_TWO_OR_MORE = Interval(Integral, 2, None, closed="left")


def _as_int(value: Any) -> int | None:
    """Return a Python integer, as kernels are compiled anew for each type of NumPy's."""
    return None if value is None else int(value)


@estimator
class NoldsFeatures(SeriesStep):
    """Lyapunov and Hurst exponents, or any other measure of nolds, of signals and beat intervals.

    Without `settings`, compiled kernels give three of them, and nolds need not be installed:
    ``lyapunov`` is Rosenstein's largest exponent (``nolds.lyap_r``), ``lyapunov_1`` and on are
    Eckmann's spectrum (``lyap_e``), and ``hurst`` comes from the rescaled range (``hurst_rs``).
    Lyapunov exponents are per sample or per beat: multiply by the rate for 1/s. Lines are fitted
    by least squares (``fit="poly"``). ``hurst`` needs 32 values, and ``lyapunov`` up to 60.

    The kernels differ from nolds only where it takes rounding error for signal, in coarsely
    quantised rows: the spectrum skips every step that collapses a direction, and ``hurst`` every
    flat block.

    Parameters
    ----------
    features : list of str, optional
        Compute only these, among ``lyapunov``, ``lyapunov_1`` and on, and ``hurst``, or among
        those of `settings`.
    settings : dict, optional
        Names of nolds' measures, each with None, a dict of its options, or a list of such dicts.
        They take the place of the three above, and of the parameters from `dimension` to
        `hurst_corrected`. Lines are fitted by least squares unless an option asks for RANSAC, which
        then draws alike for every row. It needs ``pip install "skaffect[series]"``.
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
    >>> step = NoldsFeatures(settings={"sampen": {"emb_dim": 3}, "dfa": None}, rate=1).fit([x])
    >>> step.units_
    {'x_sampen__emb_dim_3': 'nat', 'x_dfa': '1'}
    """

    settings: Mapping[str, Any] | None = parameter(None, Mapping, None)
    dimension: int = parameter(10, COUNT)
    delay: int | None = parameter(None, COUNT, None)
    theiler: int | None = parameter(None, Interval(Integral, 0, None, closed="left"), None)
    trajectory_length: int = parameter(20, _TWO_OR_MORE)
    center: bool = parameter(False, "boolean")
    n_exponents: int = parameter(4, _TWO_OR_MORE)
    spectrum_delay: int = parameter(3, COUNT)
    n_neighbors: int | None = parameter(None, COUNT, None)
    hurst_sizes: Sequence[int] | None = parameter(None, "array-like", None)
    hurst_corrected: bool = parameter(True, "boolean")

    step_tags = StepTags()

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

    def _fit(self, frame: pd.DataFrame, y: Any) -> None:
        if self.settings is not None:
            own = NoldsFeatures.__annotations__.keys() - {"settings"}
            for name in sorted(own):
                if not np.array_equal(getattr(self, name), getattr(NoldsFeatures, name)):
                    raise ValueError(
                        f"NoldsFeatures expected either settings or {name}, got both. Put the "
                        "option into settings, under nolds' name for it."
                    )
            self._measures = read_settings(self.settings)
        super()._fit(frame, y)

    def _groups(self, source: Source) -> list[Group]:
        if self.settings is not None:
            return [self._group(units, each.of, each.quadratic) for units, each in self._measures]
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
                {"lyapunov": "1/sample"},
                lambda x: largest_exponent(x, dimension, delay, theiler, steps, self.center),
                quadratic=True,
            ),
            self._group(
                {f"lyapunov_{k + 1}": "1/sample" for k in range(size)},
                lambda x: spectrum(x, size, spacing, n_neighbors, theiler or 0),
                quadratic=True,
            ),
            self._group({"hurst": "1"}, lambda x: hurst(x, sizes, self.hurst_corrected)),
        ]
