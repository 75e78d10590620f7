"""What a fitted model consists of, what it reads, and whether it can answer window by window."""

from collections.abc import Iterator
from typing import Any

from sklearn.compose import ColumnTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from .._frame.base import FrameStep
from .._frame.timing import RowTiming
from ..features import Cached
from ..features._cache import vetting
from ..labels import DelayedRegressor
from ..preprocessing import SubjectScaler
from ..windowing import Trimmer, Windower
from ..windowing._estimators import _WindowEstimator


class Uncached(Cached):
    """A `Cached` that only computes: live windows never repeat, and do not belong on a disk."""

    def transform(self, X: Any) -> Any:
        return vetting.transform(self.step_, X)


def _is_sampler(step: Any) -> bool:
    return hasattr(step, "fit_resample") and not hasattr(step, "transform")


def in_line(model: Any) -> list[Any]:
    """Return the steps that a row passes in turn, out of their Pipelines and wrappers."""
    if model is None or isinstance(model, str) or _is_sampler(model):
        return []
    if isinstance(model, Pipeline):
        return [step for _, part in model.steps for step in in_line(part)]
    if isinstance(model, FrozenEstimator):
        return in_line(model.estimator)
    if isinstance(model, _WindowEstimator):
        return in_line(getattr(model, "estimator_", model.estimator))
    if hasattr(model, "best_estimator_"):
        return in_line(model.best_estimator_)
    return [model]


def parts(value: Any) -> Iterator[Any]:
    """Yield the estimators in `value` at any depth, in the order that they act."""
    if isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from parts(item)
    elif not isinstance(value, type) and (hasattr(value, "fit") or hasattr(value, "predict_proba")):
        for step in in_line(value):
            own = getattr(step, "__dict__", {})
            if isinstance(step, FrameStep) and "columns_" not in own:
                continue  # only a template for a fitted clone
            yield step
            if not isinstance(step, FrameStep) and "net_" not in own:
                cloned = {name.removeprefix("named_")[:-1] for name in own if name.endswith("_")}
                yield from parts([item for name, item in own.items() if name not in cloned])


def why_not_live(step: Any) -> str | None:
    """Return what keeps a step from answering for one window alone, if anything."""
    if isinstance(step, FrameStep):
        if get_tags(step).non_deterministic:
            return "draws at random"
        reads_others = step._why_not_cacheable() == "reads other rows"
        reads_others &= type(step) is not SubjectScaler  # which can be calibrated
    elif isinstance(step, DelayedRegressor):
        reads_others = step.delay != 0
    else:  # by name, because importing it would load torch
        reads_others = any(kind.__name__ == "_SequenceLSTM" for kind in type(step).__mro__)
    return "reads other rows" if reads_others else None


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
        if not isinstance(step, FrameStep):
            break
        unread -= set(step.columns_)
        if getattr(step, "remainder", None) == "drop":
            return unread
    return set()
