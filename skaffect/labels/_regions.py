"""Quadrants and octants: being high or low in several dimensions at once."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._constraints import Ratings, Scale, Thresholds, validate_params
from .._dsp.jit import Array
from .._ratings import find_dimension
from ._levels import SHARED_CONSTRAINTS, rating_levels

OCTANTS = {
    "bored": "---",
    "disdainful": "--+",
    "anxious": "-+-",
    "hostile": "-++",
    "docile": "+--",
    "relaxed": "+-+",
    "dependent": "++-",
    "exuberant": "+++",
}  # in binary order, so that an octant's position is its code
_EMOTIONS = {"fear": "-+-", "anger": "-++"}
_QUADRANTS = ["LALV", "LAHV", "HALV", "HAHV"]
_PAD = ["valence", "arousal", "dominance"]

_validated = validate_params(SHARED_CONSTRAINTS, prefer_skip_nested_validation=True)


def _codes(
    ratings: Any, dimensions: list[str], scale: Any, threshold: Any, ties: str, missing: str
) -> tuple[Array, pd.Index | None]:
    """Return each row's highs and lows read as a binary number, and the rows' index."""
    if not isinstance(ratings, pd.DataFrame | Mapping):
        raise TypeError(
            f"Expected ratings as a DataFrame or dict with {dimensions}, got a "
            f"{type(ratings).__name__}. Data sets order them differently, so name them: "
            "pd.DataFrame(ratings, columns=[...])."
        )
    columns = [find_dimension(ratings, name) for name in dimensions]
    shapes = [np.shape(column) for column in columns]
    indexes = [column.index for column in columns if isinstance(column, pd.Series)]
    if len(set(shapes)) > 1 or not all(index.equals(indexes[0]) for index in indexes):
        raise ValueError(
            f"Expected {dimensions} for the same rows, got shapes {shapes} or different indexes. "
            "Join them into one DataFrame."
        )
    codes: Any = 0
    for name, column in zip(dimensions, columns, strict=True):
        codes = 2 * codes + rating_levels(column, scale, 2, threshold, name, ties, missing)
    return codes, indexes[0] if indexes else None


def _named(codes: Array, names: Sequence[str]) -> Array:
    if codes.dtype.kind != "f":
        return np.array(names)[codes]
    return np.array([*names, np.nan], object)[np.nan_to_num(codes, nan=-1).astype(int)]


def _indexed(labels: Array, index: pd.Index | None, name: str) -> Any:
    return labels if index is None else pd.Series(labels, index, name=name)


def _octant_code(octant: Any) -> int:
    signs = ""
    if isinstance(octant, str):
        signs = {**OCTANTS, **_EMOTIONS}.get(octant.lower(), octant)
        if signs[1::2].upper() == "PAD":
            signs = signs[::2]
    elif np.shape(octant) == (3,):
        signs = "".join({1: "+", -1: "-", "+": "+", "-": "-"}.get(sign, "?") for sign in octant)
    if signs not in OCTANTS.values():
        raise ValueError(
            f"Expected an octant among {[*OCTANTS, *_EMOTIONS]}, or the signs of pleasure, arousal "
            f'and dominance, such as "-+-", "-P+A-D" or (-1, 1, -1); got {octant!r}.'
        )
    return list(OCTANTS.values()).index(signs)


@_validated
def quadrants(
    ratings: Ratings,
    scale: Scale,
    *,
    threshold: Thresholds = None,
    ties: str = "high",
    missing: str = "raise",
) -> Any:
    """Return each row's quadrant: ``"LALV"``, ``"LAHV"``, ``"HALV"`` or ``"HAHV"``.

    The letters say low or high arousal, then low or high valence.

    Parameters
    ----------
    ratings : DataFrame, or dict of array-likes
        With ``arousal`` and ``valence``, in any case. Other columns are ignored.
    scale, threshold, ties, missing
        As in `binarize`. By default the middle of the scale is the threshold, and is high.

    Returns
    -------
    Series or ndarray
        A Series, with their index, where the ratings have one.

    Examples
    --------
    >>> from skaffect.labels import quadrants
    >>> quadrants({"arousal": [1, 3], "valence": [0, -2]}, "ascertain").tolist()
    ['LAHV', 'HALV']
    """
    codes, index = _codes(ratings, ["arousal", "valence"], scale, threshold, ties, missing)
    return _indexed(_named(codes, _QUADRANTS), index, "quadrant")


@_validated
def octants(
    ratings: Ratings,
    scale: Scale,
    *,
    threshold: Thresholds = None,
    ties: str = "high",
    missing: str = "raise",
) -> Any:
    """Return each row's octant of the pleasure-arousal-dominance space, by its name in `OCTANTS`.

    Parameters
    ----------
    ratings : DataFrame, or dict of array-likes
        With ``valence`` (or ``pleasure``), ``arousal`` and ``dominance`` (or ``control``).
    scale, threshold, ties, missing
        As in `binarize`.

    Examples
    --------
    >>> from skaffect.labels import octants
    >>> octants({"valence": [2, 8], "arousal": [8, 2], "dominance": [8, 8]}, (1, 9)).tolist()
    ['hostile', 'relaxed']
    """
    codes, index = _codes(ratings, _PAD, scale, threshold, ties, missing)
    return _indexed(_named(codes, list(OCTANTS)), index, "octant")


@_validated
def in_octant(
    ratings: Ratings,
    octant: str | Sequence[int | str],
    scale: Scale,
    *,
    threshold: Thresholds = None,
    ties: str = "high",
    missing: str = "raise",
) -> Any:
    """Return 1 for the rows in one octant of the pleasure-arousal-dominance space, else 0.

    Parameters
    ----------
    ratings, scale, threshold, ties, missing
        As in `octants`.
    octant : str or three signs
        A name in `OCTANTS`, ``"fear"`` or ``"anger"``; or the signs of pleasure, arousal and
        dominance, as ``"-+-"``, ``"-P+A-D"`` or ``(-1, 1, -1)``.

    Examples
    --------
    >>> from skaffect.labels import in_octant
    >>> in_octant({"valence": [2, 8], "arousal": [8, 2], "dominance": [8, 8]}, "+-+", (1, 9))
    array([0, 1])
    """
    codes, index = _codes(ratings, _PAD, scale, threshold, ties, missing)
    inside = (codes == _octant_code(octant)).astype(int)
    if missing == "keep":
        inside = np.where(np.isnan(codes), np.nan, inside)
    return _indexed(inside, index, str(octant))


def fear(
    ratings: Ratings,
    scale: Scale,
    *,
    threshold: Thresholds = None,
    ties: str = "high",
    missing: str = "raise",
) -> Any:
    """Return 1 for low valence, high arousal and low dominance, and 0 otherwise.

    This is the mapping of Miranda et al. (2021), who halve the scale from 1 to 9 and do not say
    on which side 5 falls. Here it is high unless ``ties="low"``.

    Parameters
    ----------
    ratings, scale, threshold, ties, missing
        As in `octants`.

    Examples
    --------
    >>> from skaffect.labels import fear
    >>> fear({"valence": [2, 2], "arousal": [8, 8], "dominance": [2, 8]}, "mahnob-hci")
    array([1, 0])
    """
    return in_octant(ratings, "fear", scale, threshold=threshold, ties=ties, missing=missing)
