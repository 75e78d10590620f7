from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skaffect.datasets import make_affect_study
from skaffect.labels import binarize, discretize, fear, in_octant, octants, quadrants

GRID = pd.DataFrame(product(range(1, 10), repeat=3), columns=["valence", "arousal", "dominance"])


@pytest.mark.parametrize(
    ("scale", "arousal", "valence"),
    [
        ("ascertain", 3, 0),  # this and the next are Table 3 of Dziezyc et al. (2020)
        ("AMIGOS", 5, 5),
        ("deap", 5, 5),
        ("dreamer", 3, 3),
        ("mahnob", 5, 5),
        ("wesad", 5, 5),
        ("swell", 5, 5),
        ("case", 5, 5),
        ("recola", 0, 0),
        ({"arousal": (0, 4), "valence": (-2, 2)}, 2, 0),
    ],
)
def test_quadrants_turn_at_the_threshold(scale, arousal, valence):
    ratings = {
        "valence": valence + np.array([-0.01, 0, -0.01, 0]),
        "arousal": arousal + np.array([-0.01, -0.01, 0, 0]),
    }
    assert quadrants(ratings, scale).tolist() == ["LALV", "LAHV", "HALV", "HAHV"]
    assert set(quadrants(ratings, scale, ties="low")) == {"LALV"}


def test_fear_is_low_valence_high_arousal_and_low_dominance():
    assert fear(GRID, "mahnob-hci").tolist() == (
        GRID.eval("valence < 5 and arousal >= 5 and dominance < 5").astype(int).tolist()
    )
    assert fear(GRID, (1, 9), ties="low").tolist() == (
        GRID.eval("valence <= 5 and arousal > 5 and dominance <= 5").astype(int).tolist()
    )
    own = {"valence": 3, "arousal": 7, "dominance": None}
    assert fear(GRID, (1, 9), threshold=own).sum() == 2 * 3 * 4


@pytest.mark.parametrize(
    ("name", "spelled"),
    {
        "exuberant": "+P+A+D",
        "bored": "-P-A-D",
        "dependent": "+P+A-D",
        "disdainful": "-P-A+D",
        "relaxed": "+P-A+D",
        "anxious": "-P+A-D",
        "docile": "+P-A-D",
        "hostile": "-P+A+D",
    }.items(),
)
def test_octants_by_name_and_by_signs(name, spelled):
    signs = [1 if sign == "+" else -1 for sign in spelled[::2]]
    expected = (np.sign(GRID - 4.5) == signs).all(axis=1).tolist()
    assert (octants(GRID, (1, 9)) == name).tolist() == expected
    for octant in (name, spelled, spelled[::2], signs):
        assert in_octant(GRID, octant, (1, 9)).tolist() == expected


@given(st.lists(st.integers(10, 90), min_size=1), st.sampled_from([2, 4, 5, 8, 10]), st.booleans())
def test_levels_are_those_of_pandas_cut(tenths, n_levels, low):
    edges = [-np.inf, *range(10, 90, 80 // n_levels)[1:], np.inf]
    levels = discretize(np.divide(tenths, 10), (1, 9), n_levels, ties="low" if low else "high")
    assert levels.tolist() == pd.cut(tenths, edges, right=low, labels=False).tolist()


def test_own_thresholds_and_no_guessing_from_the_data():
    assert discretize([1, 2, 7, 8], (1, 9), thresholds=[2, 8]).tolist() == [0, 1, 1, 2]
    assert binarize([1, 2, 3, 4], (1, 9)).tolist() == [0] * 4
    assert binarize([3, 4], "deap", dimension="familiarity").tolist() == [1, 1]


def test_containers_and_indexes_are_kept():
    ratings = make_affect_study(2, duration=10, channels=["eda"], random_state=0).ratings
    pd.testing.assert_frame_equal(binarize(ratings, (1, 9)), (ratings >= 5).astype(int))
    pd.testing.assert_frame_equal(
        binarize(ratings, (1, 9), threshold=ratings.mean()), (ratings >= ratings.mean()).astype(int)
    )
    high = (ratings["arousal"] >= 5).astype(int)
    pd.testing.assert_series_equal(binarize(ratings["arousal"], "deap"), high)
    pd.testing.assert_series_equal(binarize(ratings, "deap", dimension="arousal"), high)
    renamed = ratings.rename(columns={"valence": "Pleasure", "dominance": "Control"})
    pd.testing.assert_series_equal(fear(renamed, (1, 9)), fear(ratings, (1, 9)))
    assert quadrants(ratings, (1, 9)).index.equals(ratings.index)


@pytest.mark.parametrize("valence", [[2, np.nan], [2, None], pd.array([2, None], "Int64")])
def test_missing_ratings_never_become_a_class(valence):
    ratings = pd.DataFrame({"valence": valence, "arousal": [8, 1], "dominance": [2, 9]})
    for label, first in [(fear, 1), (quadrants, "HALV"), (octants, "anxious")]:
        with pytest.raises(ValueError, match="valence ratings, but 1 of 2 are missing"):
            label(ratings, (1, 9))
        kept = label(ratings, (1, 9), missing="keep")
        assert kept[0] == first and pd.isna(kept[1])
    np.testing.assert_equal(binarize(valence, (1, 9), missing="keep"), [0, np.nan])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: binarize([1, 999], (1, 9), missing="keep"), "such as 999"),
        (lambda: binarize([np.inf], (1, 9)), "outside"),
        (lambda: binarize([7], "dreamer"), "from 1 to 5"),
        (lambda: binarize(["high"], (1, 9)), "as numbers"),
        (lambda: binarize([1], "ascertain"), "dimension="),
        (lambda: binarize([1], "unheard"), "scale among"),
        (lambda: binarize([1], (9, 1)), "lowest and highest"),
        (lambda: binarize([1], None), "lowest and highest"),
        (lambda: binarize([1], (1, 5), threshold=6), "from 1 to 5"),
        (lambda: binarize([1], (1, 5), ties="up"), "ties"),
        (lambda: discretize([1], (1, 9), thresholds=[6, 3]), "increasing"),
        (lambda: fear(GRID, (1, 9), threshold={"valance": 3}), "threshold for 'valence'"),
        (lambda: fear(GRID.iloc[:, :2], (1, 9)), "dominance"),
        (lambda: fear(GRID.to_numpy(), (1, 9)), "name them"),
        (lambda: in_octant(GRID, (0, 1, 0), (1, 9)), "octant among"),
        (lambda: quadrants({"arousal": [1], "valence": [1, 2]}, (1, 9)), "same rows"),
        (
            lambda: quadrants({"arousal": GRID.arousal[::-1], "valence": GRID.valence}, (1, 9)),
            "same",
        ),
    ],
)
def test_wrong_calls(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
