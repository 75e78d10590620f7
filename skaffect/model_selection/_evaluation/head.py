"""A Pipeline's leading steps that learn nothing, computed once instead of in each fold."""

from copy import copy, deepcopy
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from ..._compat import safe_indexing
from ..._dsp.jit import Array
from ..._frame.index import has_level, level, rows_by_code
from ..._frame.rows import count_rows
from ..._steps.fingerprint import settings_key
from ..._steps.probe import afresh, observe, telling_rows, untrusted_parts
from ..._steps.tree import is_stock, members
from ...base import get_step_tags


class SplitModel(NamedTuple):
    """A model's fitted leading steps, their output for all rows, and the rest of it."""

    head: list[tuple[str, Any]]
    X: Any
    is_windowed: bool
    rest: Any

    def rejoin(self, fitted: Any) -> Any:
        """Return the whole model, given the fitted rest."""
        return _with_steps(fitted, deepcopy(self.head) + fitted.steps) if self.head else fitted


def _with_steps(pipeline: Pipeline, steps: list[tuple[str, Any]]) -> Pipeline:
    changed = copy(pipeline)
    changed.steps = steps
    return changed


def _is_stateless(step: Any) -> bool:
    """Return whether `step` declares that it makes the same of a row in every fold."""
    tags = [get_step_tags(part) for part in members(step)]
    return all(own is not None and own.habits() in ([], ["changes the rows"]) for own in tags)


def _passes_trial(step: Any, X: Any) -> bool:
    if not isinstance(X, pd.DataFrame):
        return False
    rows = telling_rows(X, step)
    return not observe(afresh(clone(step).fit(rows), type(step).transform), rows).habits()


def split_off_stateless_steps(model: Any, X: Any, done: dict[Any, tuple[Any, Any]]) -> SplitModel:
    """Apply the leading steps to `X`. Models that begin alike share the work through `done`."""
    if not is_stock(model, Pipeline):
        return SplitModel([], X, False, model)
    head: list[tuple[str, Any]] = []
    key: tuple[Any, ...] = ()
    is_windowed = False
    for name, step in takewhile(lambda pair: _is_stateless(pair[1]), model.steps[:-1]):
        if step is not None and step != "passthrough":
            try:
                longer: Any = (key, settings_key(step, {}))
            except ValueError:  # it cannot be told from others, so its work is not shared
                longer = (key, object())
            if longer not in done:
                if untrusted_parts(step) and not _passes_trial(step, X):
                    break
                fitted = clone(step)
                done[longer] = fitted, fitted.fit_transform(X)
            has_rows = has_level(result := done[longer][1], "row")
            cuts = has_rows and not has_level(X, "row")
            if not (cuts or (count_rows(result) == count_rows(X) and has_rows == is_windowed)):
                break  # a fold's rows could no longer be picked from the result
            key, (step, X), is_windowed = longer, done[longer], is_windowed or cuts
        head.append((name, step))
    return SplitModel(head, X, is_windowed, _with_steps(model, model.steps[len(head) :]))


def take_rows(X: Any, rows: Array, is_windowed: bool) -> Any:
    """Return what the leading steps would have made of these rows alone."""
    if not is_windowed:
        return safe_indexing(X, rows)
    windows = rows_by_code(level(X, "row"))  # every row yields at least one
    taken = X.iloc[np.concatenate([windows[row] for row in rows])]
    numbers = np.repeat(np.arange(len(rows)), [len(windows[row]) for row in rows])
    return taken.set_axis(
        pd.MultiIndex.from_frame(taken.index.to_frame(index=False).assign(row=numbers))
    )
