"""The peers' calls for each nonlinear measure."""

from contextlib import suppress

import antropy
import neurokit2 as nk
import numpy as np
from pyunicorn.timeseries import RecurrencePlot

_PYUNICORN = {
    "recurrence_rate": "recurrence_rate",
    "determinism": "determinism",
    "longest_diagonal": "max_diaglength",
    "diagonal_entropy": "diag_entropy",
    "laminarity": "laminarity",
    "trapping_time": "trapping_time",
    "mean_diagonal": "average_diaglength",
    "longest_vertical": "max_vertlength",
    "vertical_entropy": "vert_entropy",
    "mean_white": "average_white_vertlength",
    "longest_white": "max_white_vertlength",
    "white_entropy": "white_vert_entropy",
}
PAPER_MEASURES = list(_PYUNICORN)[:6]


def pyunicorn_measures(x, names=tuple(_PYUNICORN), **settings):
    """Return pyunicorn's measures under our names."""
    plot = RecurrencePlot(x, silence_level=2, **settings)
    return {name: float(getattr(plot, _PYUNICORN[name])()) for name in names}


def neurokit_dimension(x, delay, max_dimension):
    """Run NeuroKit2's false neighbours. Where it finds none it raises, after all the work."""
    with suppress(ValueError):
        nk.complexity_dimension(x, delay, max_dimension, method="fnn")


def multiscale_entropy(x, scales=5):
    """Return antropy's sample entropy of each coarse-grained series."""
    means = (x[: len(x) // k * k].reshape(-1, k).mean(1) for k in range(1, scales + 1))
    return np.array([antropy.sample_entropy(m, tolerance=0.2 * x.std()) for m in means])
