"""What the training subjects tell about a new one, whose rows may be few or all of one class."""

from typing import NamedTuple

import numpy as np

from .._dsp.jit import Array
from .._frame.index import rows_by_code

_ENOUGH = 0.6  # of the training subjects' lower quartile of rows, to need no shrinking
_FOLDS = 5
_USUAL_SCATTER = 0.5  # of people's levels, in distances between the classes
_CLIP = 3  # standard deviations
_WITHIN_PENALTY, _ACROSS_PENALTY = 0.5, 0.3  # of ridge regressions, for each row
# From a shortfall to a correction, in shares of the class. These were chosen on stress-predict,
# wearable-stress and eegmat. Most people fall less short, and keep their own mean.
_LEAST_SHORTFALL, _GAIN, _MOST_ABSENCE = (0.5, 0.9), 4, 2.5


def _standard(rows: Array, centre: Array | float, scale: Array) -> Array:
    """Return z-scores without gaps or outliers."""
    scores = ((rows - centre) / np.where(scale > 0, scale, np.inf)).clip(-_CLIP, _CLIP)
    scores[np.isnan(scores)] = 0
    return scores


def _mean_and_sd(rows: Array) -> tuple[Array, Array]:
    counts = np.isfinite(rows).sum(axis=0).clip(1)
    mean = np.nansum(rows, axis=0) / counts
    return mean, np.sqrt(np.nansum((rows - mean) ** 2, axis=0) / counts)


def _class_means(table: Array, members: Array) -> Array:
    return members.T @ table / members.sum(axis=0).clip(1)[:, None]


def _directions(table: Array, members: Array, penalty: float) -> Array:
    """Return weights that score a class's usual row as its indicator, less its share."""
    centred = members - members.mean(axis=0)
    covariance = table.T @ table / len(table) + penalty * np.eye(table.shape[1])
    weights = np.linalg.solve(covariance, table.T @ centred / len(table))
    targets = np.eye(members.shape[1]) - members.mean(axis=0)
    return weights @ np.linalg.pinv(_class_means(table @ weights, members), 1e-3) @ targets


class _Scores(NamedTuple):
    """Linear scores for each class: of rows scaled by themselves, and by the population."""

    centre: Array
    scale: Array
    within: Array
    across: Array

    @classmethod
    def learn(cls, table: Array, scaled: Array, members: Array) -> "_Scores":
        centre, scale = _mean_and_sd(table)
        within = _directions(scaled, members, _WITHIN_PENALTY)
        across = _directions(_standard(table, centre, scale), members, _ACROSS_PENALTY)
        return cls(centre, scale, within, across)

    def level(self, rows: Array) -> Array:
        """Return each class's share of `rows` less its usual share, as the population sees it."""
        return _standard(rows, self.centre, self.scale).mean(axis=0) @ self.across

    def reach(self, rows: Array) -> Array:
        """Return two measures of how far one person's `rows` reach towards each class.

        The first is their level, and the second their spread.
        """
        across = _standard(rows, self.centre, self.scale) @ self.across
        within = _standard(rows, *_mean_and_sd(rows)) @ self.within
        return np.array([across.mean(axis=0), across.std(axis=0) + within.std(axis=0)])


class ClassMix:
    """Learns from labelled people what a missing class does to a person's rows.

    Centring the rows of somebody who was only ever calm moves many of them towards stress. Two
    things betray such rows without their labels: they spread little along the direction in which
    the classes differ, and to a model of the unscaled features they look calm.

    `table` has a row for each of the codes in `classes` and in `people`.
    """

    def __init__(self, table: Array, classes: Array, people: Array) -> None:
        members, everybody = np.eye(classes.max() + 1)[classes], rows_by_code(people)
        scaled, centred = np.empty_like(table), np.empty_like(table)
        for rows in everybody:
            mean, sd = _mean_and_sd(table[rows])
            scaled[rows], centred[rows] = _standard(table[rows], mean, sd), table[rows] - mean
        self._shares, sd = members.mean(axis=0), _mean_and_sd(centred)[1]
        self._effects = _class_means(_standard(centred, 0, sd), members) * sd
        self._scores = _Scores.learn(table, scaled, members)

        # Scores fit their own training people too well, so each is judged by the others' scores.
        wholes, drops = np.full((2, len(everybody), 2, len(self._shares)), np.nan)
        for fold in range(min(_FOLDS, len(everybody)) if len(everybody) > 1 else 0):
            others = people % _FOLDS != fold
            scores = _Scores.learn(table[others], scaled[others], members[others])
            for person in range(fold, len(everybody), _FOLDS):
                rows = everybody[person]
                whole, present = scores.reach(table[rows]), np.unique(classes[rows])
                for k in present if len(present) > 1 else ():
                    without = scores.reach(table[rows[classes[rows] != k]])
                    wholes[person, :, k], drops[person, :, k] = whole[:, k], (whole - without)[:, k]
        self._usual_reach, (scatter, _) = _mean_and_sd(wholes)
        # Where people differ in level by more than the classes do, a level betrays little.
        trust = (_USUAL_SCATTER / scatter.clip(_USUAL_SCATTER)) ** 4
        weights = np.array([trust, np.ones_like(trust)])
        drop = (weights * _mean_and_sd(drops)[0]).sum(axis=0)
        self._weights = weights / np.where(drop > 0, drop, np.inf)
        usual_shortfalls = ((self._usual_reach - wholes) * self._weights).sum(axis=1)
        self._least_shortfall = (2.5 * _mean_and_sd(usual_shortfalls)[1]).clip(*_LEAST_SHORTFALL)

    def offset(self, rows: Array, weight: float) -> Array:
        """Return by how much the mean of one person's `rows` lies above their usual mean.

        At a `weight` of 0 the rows are too few to show a spread, and only their level counts.
        """
        # This is 0 for the average person with all classes, and 1 for one without the class.
        shortfall = ((self._usual_reach - self._scores.reach(rows)) * self._weights).sum(axis=0)
        absence = (_GAIN * (shortfall - self._least_shortfall)).clip(0, _MOST_ABSENCE)
        missing = absence * self._shares / (1 - self._shares)
        return ((1 - weight) * self._scores.level(rows) - weight * missing) @ self._effects


class Population:
    """The training subjects' centres and scales, each of shape (2, columns), and their sizes."""

    def __init__(
        self, statistics: list[Array], sizes: list[Array], has_spread: bool, mix: ClassMix | None
    ) -> None:
        centres, scales = np.swapaxes(statistics, 0, 1)
        (self._centre, between), (scale, scatter) = _mean_and_sd(centres), _mean_and_sd(scales)
        self._own_scale = np.hypot(scale, scatter) if has_spread else scale
        self._pooled_scale = np.hypot(self._own_scale, between) if has_spread else scale
        self._enough = _ENOUGH * np.quantile(sizes, 0.25, axis=0)
        self._is_known, self._mix = np.isfinite(centres).any(axis=0), mix

    def shrink(self, pairs: Array, sizes: Array, numbers: Array, is_number: Array) -> None:
        """Move a subject's centres and scales towards the population's, in place."""
        sizes[np.flatnonzero(is_number)[np.isfinite(numbers).sum(axis=0) == 1]] = 1
        # Neighbouring rows are alike and of one class, so the first few tell next to nothing.
        weights = np.fmin((sizes - 1).clip(0) / (self._enough - 1).clip(1e-9), 1) ** 2
        weight = weights[is_number].max(initial=0)
        weights[~self._is_known] = 1
        centre = weights * pairs[0] + (1 - weights) * self._centre
        scale = self._pooled_scale
        if self._mix is not None:
            offset = self._mix.offset(numbers, weight)
            centre[is_number] = pairs[0, is_number] - offset
            scale = np.where(is_number, self._own_scale, scale)
        pairs[:] = centre, weights * pairs[1] + (1 - weights) * scale
