"""The parts of a model, at any depth."""

from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from typing import Any

from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import FeatureUnion, Pipeline

from .tags import acting_class, get_step_tags

_PART_METHODS = "fit", "predict_proba", "get_n_splits"


def _inside(part: Any) -> list[Any]:
    """Return the attributes that may hold further parts; fitted ones instead of their templates."""
    own = getattr(part, "__dict__", {})
    for name in "best_estimator_", "transformers_":
        if name in own:
            return [own[name]]
    # An ensemble may hold its fitted members twice, in a list and by name.
    kept = (n for n in own if own.keys().isdisjoint({f"{n}_", f"named_{n}_", f"named_{n}"}))
    # A fitted network acts as one, but may stand on a pretrained one.
    return [own[name] for name in kept if "net_" not in own or hasattr(own[name], "net_")]


def walk(
    value: Any, opens: Callable[[Any], bool] = lambda part: True, above: tuple[int, ...] = ()
) -> Iterator[Any]:
    """Yield the estimators and splitters in `value`, and those inside each that it `opens`.

    A Pipeline's steps come in the order in which they act.
    """
    if isinstance(value, type | str) or id(value) in above:
        return
    if isinstance(value, Mapping | list | tuple):
        inside = value.values() if isinstance(value, Mapping) else value
    elif any(hasattr(type(value), method) for method in _PART_METHODS):
        yield value
        inside = _inside(value) if opens(value) else ()
    else:
        return
    for item in inside:
        yield from walk(item, opens, (*above, id(value)))


def estimators(value: Any) -> list[Any]:
    """Return the estimators in `value` at any depth."""
    return [
        part for part in walk(value) if hasattr(part, "__dict__") and not hasattr(part, "split")
    ]


def is_stock(step: Any, *classes: type) -> bool:
    """Return whether `step` is of one of these stock classes, and acts as they do."""
    package = acting_class(step).__module__.partition(".")[0]
    return isinstance(step, classes) and package in ("sklearn", "imblearn")


def _only_joins(step: Any) -> bool:
    from sklearn.compose import ColumnTransformer, make_column_selector

    if is_stock(step, ColumnTransformer):  # whose functions may choose columns by their values
        choices = (columns for _, _, columns in step.transformers)
        return all(isinstance(c, make_column_selector) or not callable(c) for c in choices)
    return is_stock(step, Pipeline, FeatureUnion)


def members(step: Any) -> list[Any]:
    """Return the steps that do the work of a Pipeline, a union or a ColumnTransformer."""
    return [part for part in walk(step, _only_joins) if not _only_joins(part)]


def _passes_on(step: Any) -> bool:
    pools_windows = hasattr(step, "predict_windows") and get_step_tags(step) is not None
    is_search = "best_estimator_" in getattr(step, "__dict__", {})
    return pools_windows or is_search or is_stock(step, Pipeline, FrozenEstimator)


def in_line(model: Any) -> list[Any]:
    """Return the steps that a window passes in turn, out of their Pipelines and wrappers."""
    steps = (part for part in walk(model, _passes_on) if not _passes_on(part))
    return [s for s in steps if hasattr(s, "transform") or not hasattr(s, "fit_resample")]


def with_replacements(model: Any, replacements: list[tuple[Any, Any]]) -> Any:
    """Return a copy of `model` with the second of each pair wherever the first was."""
    return deepcopy(model, {id(old): new for old, new in replacements})
