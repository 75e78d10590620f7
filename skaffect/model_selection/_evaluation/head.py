"""A Pipeline's leading steps that learn nothing, computed once instead of in each fold."""

from copy import copy, deepcopy
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing

from ..._dsp.jit import Array
from ..._frame.base import FrameStep
from ..._frame.index import has_level, level, rows_by_code
from ...windowing import Trimmer, Windower
from .parts import package_of, parts


class Beheaded(NamedTuple):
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


def _treats_rows_alone(step: Any) -> bool:
    """Return whether `step` is known to, and to learn nothing. A user's subclass might learn."""
    from sklearn.compose import ColumnTransformer

    from ...features import Cached
    from ...features._cache.vetting import _leaves

    splitters = (part for part in parts(step) if isinstance(part, ColumnTransformer))
    if any(callable(columns) for part in splitters for _, _, columns in part.transformers):
        return False  # such a function may choose by the values
    return all(
        type(leaf) in (Cached, Trimmer)
        or (
            isinstance(leaf, FrameStep)
            and package_of(leaf) == "skaffect"
            and not (leaf._why_not_cacheable() or hasattr(leaf, "random_state"))
        )
        for leaf in _leaves(step)
    )


def _key(step: Any) -> tuple[Any, ...]:
    from ...features._cache.keys import settings_key

    # What set_output has set is no parameter.
    outputs = [vars(part).get("_sklearn_output_config") for part in parts(step)]
    return settings_key(step, {}), repr(outputs)


def behead(model: Any, X: Any, done: dict[Any, tuple[Any, Any]]) -> Beheaded:
    """Apply the leading steps to `X`. Models that begin alike share the work through `done`."""
    if not isinstance(model, Pipeline) or package_of(model) not in ("sklearn", "imblearn"):
        return Beheaded([], X, False, model)
    head: list[tuple[str, Any]] = []
    key: tuple[Any, ...] = ()
    is_windowed = False
    for name, step in model.steps[:-1]:
        cuts = type(step) is Windower and isinstance(X, pd.DataFrame) and not has_level(X, "row")
        if not (cuts or _treats_rows_alone(step)):
            break
        if step is not None and step != "passthrough":
            longer = (key, _key(step))
            if longer not in done:
                fitted = clone(step)
                done[longer] = fitted, fitted.fit_transform(X)
            if (is_windowed or cuts) and not has_level(done[longer][1], "row"):
                break  # the windows could no longer be told apart by row
            key, (step, X), is_windowed = longer, done[longer], is_windowed or cuts
        head.append((name, step))
    return Beheaded(head, X, is_windowed, _with_steps(model, model.steps[len(head) :]))


def take_rows(X: Any, rows: Array, is_windowed: bool) -> Any:
    """Return what the leading steps would have made of these rows alone."""
    if not is_windowed:
        return _safe_indexing(X, rows)
    windows = rows_by_code(level(X, "row"))  # every row yields at least one
    taken = X.iloc[np.concatenate([windows[row] for row in rows])]
    numbers = np.repeat(np.arange(len(rows)), [len(windows[row]) for row in rows])
    return taken.set_axis(
        pd.MultiIndex.from_frame(taken.index.to_frame(index=False).assign(row=numbers))
    )
