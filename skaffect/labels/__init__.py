"""Classes from ratings of arousal, valence and dominance."""

from ._levels import binarize, discretize
from ._regions import OCTANTS, fear, in_octant, octants, quadrants
from ._scales import SCALES

__all__ = [
    "OCTANTS",
    "SCALES",
    "binarize",
    "discretize",
    "fear",
    "in_octant",
    "octants",
    "quadrants",
]
