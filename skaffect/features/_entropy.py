"""Entropies of any series."""

from math import factorial, log2
from numbers import Integral

from .._constraints import POSITIVE, Interval
from .._dsp.jit import Array
from .._nonlinear.entropy import fuzzy_entropy, permutation_entropy, spectral_entropy
from .._nonlinear.templates import MAX_ORDER, approximate_entropy, multiscale_entropy
from .._steps.definition import estimator, parameter
from .._steps.features import Group
from .._steps.sources import Source
from ._embedding import SAMPLES
from ._series import SeriesStep


@estimator
class EntropyFeatures(SeriesStep):
    """Sample, multiscale, approximate, fuzzy, permutation and spectral entropy.

    They are taken of signals and of beat intervals, in linear memory, with antropy's conventions:
    the Chebyshev distance, an SD over n, a match *at* the tolerance too, and bits for permutation
    and spectral entropy. Where nothing matches, sample entropy is NaN rather than infinite.
    ``multiscale_entropy_<k>`` is the sample entropy of the means of k samples, at the tolerance
    of the whole series (Costa, 2002). ``fuzzy_entropy`` is NeuroKit2's, but for its SD over n - 1.

    Parameters
    ----------
    features : list of str, optional
        Compute only these, among ``sample_entropy approximate_entropy fuzzy_entropy
        permutation_entropy spectral_entropy multiscale_entropy_1`` and so on.
    order : int, default=2
        Samples in the stretches that are compared.
    tolerance : float, default=0.2
        In standard deviations of the row.
    scales : int, default=5
        Of multiscale entropy.
    fuzzy_power : int, default=1
        Stretches d SDs apart are alike by ``exp(-d**fuzzy_power / tolerance)``. Chen (2007) has 2.
    permutation_order : int, default=3
    permutation_delay : int, default=1
        Samples in an ordinal pattern, and between them. Of equal ones, the earlier is lower.
    normalize : bool, default=False
        Divide permutation and spectral entropy by their greatest possible values.

    Examples
    --------
    >>> import numpy as np
    >>> from skaffect.features import EntropyFeatures
    >>> noise = np.random.default_rng(0).normal(size=(1, 20_000))
    >>> EntropyFeatures(["sample_entropy"], rate=100).fit_transform(noise).round(1)
    array([[2.2]])
    """

    order: int = parameter(2, Interval(Integral, 1, MAX_ORDER, closed="both"))
    tolerance: float = parameter(0.2, POSITIVE)
    scales: int = parameter(5, Interval(Integral, 1, 1000, closed="both"))
    fuzzy_power: int = parameter(1, Interval(Integral, 1, 8, closed="both"))
    permutation_order: int = parameter(3, Interval(Integral, 2, 9, closed="both"))
    permutation_delay: int = parameter(1, SAMPLES)
    normalize: bool = parameter(False, "boolean")

    def _permutation(self, x: Array) -> float:
        bits = permutation_entropy(x, int(self.permutation_order), int(self.permutation_delay))
        return bits / log2(factorial(self.permutation_order)) if self.normalize else bits

    def _spectral(self, x: Array) -> float:
        return spectral_entropy(x) / (log2(len(x) // 2 + 1) if self.normalize else 1)

    def _groups(self, source: Source) -> list[Group]:
        match, scales = (int(self.order), float(self.tolerance)), int(self.scales)
        power = int(self.fuzzy_power)
        multiscale = {f"multiscale_entropy_{k + 1}": "nat" for k in range(scales)}
        bit = "1" if self.normalize else "bit"
        return [
            self._group(
                {"sample_entropy": "nat"}, lambda x: multiscale_entropy(x, *match, 1), True
            ),
            self._group(multiscale, lambda x: multiscale_entropy(x, *match, scales), True),
            self._group(
                {"approximate_entropy": "nat"}, lambda x: approximate_entropy(x, *match), True
            ),
            self._group({"fuzzy_entropy": "nat"}, lambda x: fuzzy_entropy(x, *match, power), True),
            self._group({"permutation_entropy": bit}, self._permutation),
            self._group({"spectral_entropy": bit}, self._spectral),
        ]
