"""What the audit needs to know about the inside of a fitted model."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.frozen import FrozenEstimator

from ..._dsp.jit import Array
from ..._frame.columns import has_timed_columns
from ..._frame.rows import count_rows, mean_by_row, row_numbers
from ..._steps.probe import finest_method, hides_its_parts, observe, untrusted_parts
from ..._steps.tree import estimators, in_line
from ...base import StepTags, get_step_tags
from .routing import splits_by_row


class Contents(NamedTuple):
    """What one fold's model holds."""

    readers: list[tuple[str, StepTags]]  # the steps that pool a subject's rows, by their class
    unknown: list[str]  # the undeclared steps that could not be tried
    pretrained: list[set[Any]]  # the subjects that each such part saw; empty where unknown
    row_splitters: set[str]  # the classes of the parts that split without regard to subjects


def _subjects_seen(model: Any) -> list[set[Any]]:
    # Encoders are known by their attribute, so that torch need not be imported.
    seen = (vars(part).get("subjects_") for part in estimators(model))
    return [names for names in seen if isinstance(names, set)]


def _tried(model: Any, X: Any) -> Iterator[tuple[Any, StepTags | None]]:
    """Yield each step with an undeclared part, and what it does to `X`; None if that is unclear."""
    steps = in_line(model)
    for number, step in enumerate(steps, 1):
        act = finest_method(step, is_last := number == len(steps))
        if untrusted_parts(step):
            seen = None if count_rows(X) < 2 or hides_its_parts(step, act) else observe(act, X)
            yield step, None if seen is None or seen.changes_rows or seen.draws_at_random else seen
        X = X if is_last else act(X)


def contents(model: Any, tested: Any = None) -> Contents:
    """Return what the parts of `model` declare, and what the others do to the `tested` rows."""
    found, tried = estimators(model), [] if tested is None else list(_tried(model, tested))
    tagged = [*zip(found, map(get_step_tags, found), strict=True), *tried]
    frozen = [part for part in found if isinstance(part, FrozenEstimator)]
    backbones = (vars(part).get("backbone") for part in found)
    frozen += [network for network in backbones if hasattr(network, "net_")]  # of DeepFeatures
    not_refitted = set(map(id, estimators(frozen)))
    return Contents(
        [(type(p).__name__, tags) for p, tags in tagged if tags and tags.reads_other_rows is True],
        [type(step).__name__ for step, tags in tried if tags is None],
        _subjects_seen(model) + [set() for part in frozen if not _subjects_seen(part)],
        {type(p).__name__ for p in found if id(p) not in not_refitted and splits_by_row(p)},
    )


def missing_features(model: Any, X: Any, n_rows: int) -> Array | None:
    """Return the share of each row's windows that lack each feature; None if there are none."""
    try:
        table = X
        for step in in_line(model)[:-1]:
            table = step.transform(table) if has_timed_columns(table) else table
    except ValueError:  # over rows that no split uses, which must not end the evaluation
        return None
    if has_timed_columns(table) or not isinstance(table, pd.DataFrame | np.ndarray):
        return None
    missing, rows = np.asarray(pd.isna(table)).reshape(len(table), -1), row_numbers(table)
    if rows is not None and len(missing) != n_rows:
        missing = mean_by_row(missing, rows)
    return missing if len(missing) == n_rows else None
