"""The rating scales of published data sets."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ._dsp.jit import Array

_PAD = ("valence", "arousal", "dominance")
_SYNONYMS = {"pleasure": "valence", "control": "dominance"}

SCALES: dict[str, dict[str, tuple[float, float]]] = {
    "amigos": dict.fromkeys([*_PAD, "liking", "familiarity"], (1, 9)),
    "ascertain": {
        "valence": (-3, 3),
        "arousal": (0, 6),
        "engagement": (0, 6),
        "liking": (0, 6),
        "familiarity": (0, 4),
    },
    "case": dict.fromkeys(_PAD[:2], (0.5, 9.5)),
    "deap": {**dict.fromkeys([*_PAD, "liking"], (1, 9)), "familiarity": (1, 5)},
    "dreamer": dict.fromkeys(_PAD, (1, 5)),
    "mahnob-hci": dict.fromkeys([*_PAD, "predictability"], (1, 9)),
    "recola": dict.fromkeys(_PAD[:2], (-1, 1)),
    "swell-kw": dict.fromkeys(_PAD, (1, 9)),
    "wesad": dict.fromkeys(_PAD[:2], (1, 9)),
}
_SHORT_NAMES = {"mahnob": "mahnob-hci", "swell": "swell-kw"}


def dimension_name(name: Any) -> str:
    """Return the one spelling by which dimensions are compared."""
    name = str(name).strip().lower()
    return _SYNONYMS.get(name, name)


def scale_ends(scale: Any, dimension: Any) -> tuple[float, float]:
    """Return the lowest and highest rating of `dimension`, which is None where unknown."""
    if isinstance(scale, str):
        name = scale.lower().replace("_", "-")
        name = _SHORT_NAMES.get(name, name)
        if name not in SCALES:
            raise ValueError(
                f"Expected a scale among {list(SCALES)}, got {scale!r}. For another data set, "
                "pass its lowest and highest rating, such as scale=(1, 9)."
            )
        scale = SCALES[name]
    if isinstance(scale, Mapping):
        by_name = {dimension_name(name): tuple(np.ravel(ends)) for name, ends in scale.items()}
        main = {ends for name, ends in by_name.items() if name in _PAD}
        if dimension_name(dimension) in by_name:
            scale = by_name[dimension_name(dimension)]
        elif len(main) == 1:  # valence, arousal and dominance share their ends
            scale = main.pop()
        else:
            raise ValueError(
                f"Expected a dimension among {list(by_name)}, whose scales differ; got "
                f"{dimension!r}. Pass dimension=, or name the ratings after one."
            )
    ends = np.asarray(scale)
    is_pair = ends.shape == (2,) and ends.dtype.kind in "iuf"
    if not (is_pair and -np.inf < ends[0] < ends[1] < np.inf):
        raise ValueError(
            "Expected scale as a data set's name, or as the lowest and highest possible rating, "
            f"such as (1, 9); got {scale!r}."
        )
    return float(ends[0]), float(ends[1])


def level_edges(thresholds: Any, n_levels: int, ends: tuple[float, float], dimension: Any) -> Array:
    if isinstance(thresholds, Mapping | pd.Series):
        by_name = {dimension_name(name): value for name, value in thresholds.items()}
        if dimension_name(dimension) not in by_name:
            raise ValueError(
                f"Expected a threshold for {dimension!r}, got them for {list(by_name)}. Give one "
                "for every dimension (None is the default), or a single one for all."
            )
        thresholds = by_name[dimension_name(dimension)]
    if thresholds is None:
        # Rounded, so that a rating of 0.2 is on the edge at 0.2 and `ties` decides.
        return np.linspace(*ends, n_levels + 1)[1:-1].round(12)
    edges = np.atleast_1d(thresholds)
    if not (
        edges.shape == (n_levels - 1,)
        and edges.dtype.kind in "iuf"
        and (np.diff(edges.astype(float)) > 0).all()
        and ends[0] <= edges[0] <= edges[-1] <= ends[1]
    ):
        raise ValueError(
            f"Expected {n_levels - 1} increasing threshold(s) from {ends[0]:g} to {ends[1]:g} for "
            f"{n_levels} levels, got {thresholds!r}."
        )
    return edges


def find_dimension(ratings: Any, dimension: str) -> Any:
    """Return the one column of a DataFrame or dict that is named after `dimension`."""
    names = [name for name in ratings if dimension_name(name) == dimension_name(dimension)]
    if len(names) != 1:
        raise ValueError(
            f"Expected one column of {dimension} ratings, got {list(ratings)}. Rename them."
        )
    return ratings[names[0]]
