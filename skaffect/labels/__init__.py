"""Classes from ratings of arousal, valence and dominance, and targets from raters' traces."""

from ._levels import binarize, discretize
from ._regions import OCTANTS, fear, in_octant, octants, quadrants
from ._scales import SCALES
from ._traces import DelayedRegressor, align_ratings

__all__ = [
    "OCTANTS",
    "SCALES",
    "DelayedRegressor",
    "align_ratings",
    "binarize",
    "discretize",
    "fear",
    "in_octant",
    "octants",
    "quadrants",
]
