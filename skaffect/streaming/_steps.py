"""What a fitted model consists of, and what it reads."""

from typing import Any

from sklearn.compose import ColumnTransformer

from .._frame.timing import RowTiming
from .._steps.tree import estimators
from ..base import FrameStep, get_step_tags
from ..features import Cached
from ..windowing import Trimmer, Windower


def parts(value: Any) -> list[Any]:
    """Return the estimators in `value`, without those that are only templates for fitted clones."""
    return [p for p in estimators(value) if not isinstance(p, FrameStep) or hasattr(p, "columns_")]


def timing_of(steps: list[Any]) -> RowTiming:
    """Return the timing of the rows that the first step with signals or beats was fitted on."""
    for step in steps:
        if timings := [own for part in parts(step) if (own := vars(part).get("_row_timing"))]:
            # The members of an ensemble may each have seen only some of the columns.
            sizes = {name: size for own in timings[::-1] for name, size in own.sizes.items()}
            joined = timings[0]._replace(sizes=sizes)
            return joined if timings[0].sizes and joined.length else timings[0]
    return RowTiming({}, None)


def first_on_windows(steps: list[Any]) -> int:
    """Return the position of the Windower, or else of the first step that was fitted on windows."""
    windowers = [i for i, step in enumerate(steps) if isinstance(step, Windower)]
    return next(iter(windowers or (i for i, step in enumerate(steps) if timing_of([step]).step)), 0)


def input_dtypes(steps: list[Any]) -> dict[Any, Any]:
    """Return the dtype of each column of the input; None where no step remembers it."""
    known: dict[Any, Any] = {}
    for part in parts(steps):
        if vars(part).get("_array_ndim"):
            break  # its columns are made up
        known = (vars(part).get("dtypes_") or vars(part).get("_dtypes") or {}) | known
    named = (part.feature_names_in_ for part in parts(steps) if hasattr(part, "feature_names_in_"))
    return {name: known.get(name) for name in next(named, ())}


def unread_columns(steps: list[Any], names: list[Any]) -> set[Any]:
    """Return the input's columns of which it is sure that no answer depends on them."""
    unread = set(names)
    for step in steps:
        step = step.step_ if isinstance(step, Cached) else step
        if isinstance(step, Windower | Trimmer):
            continue
        if isinstance(step, ColumnTransformer):
            name, remainder, dropped = step.transformers_[-1]
            if (name, remainder) != ("remainder", "drop"):
                break
            return unread & set(dropped)
        if "channels_" in vars(step):
            return unread - {channel.name for channel in step.channels_}
        if not isinstance(step, FrameStep) or get_step_tags(step) is None:
            break
        unread -= set(step.columns_)
        if getattr(step, "remainder", None) == "drop":
            return unread
    return set()
