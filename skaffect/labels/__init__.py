"""Classes from ratings of arousal, valence and dominance, and targets from raters' traces.

Attributes
----------
OCTANTS : dict
    Mehrabian's name for each octant, and its signs of pleasure, arousal and dominance.
SCALES : dict
    The lowest and highest rating of each data set and dimension.
"""

from .._ratings import SCALES
from ._levels import binarize, discretize
from ._regions import OCTANTS, fear, in_octant, octants, quadrants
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
