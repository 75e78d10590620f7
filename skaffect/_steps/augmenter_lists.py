"""Lists of augmenters as users give them, with their own functions and transformers among them."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import field
from typing import Any, TypeAlias

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline

from .._constraints import HasMethods
from .augmenter import Augmenter, Draws
from .base import FrameStep
from .definition import component

_One: TypeAlias = BaseEstimator | Callable[..., Any]
Augmenters = _One | Sequence[_One] | Mapping[str, _One]
ORIGINAL = "original"
AUGMENTERS = [list, tuple, Mapping, callable, HasMethods(["fit_transform"])]


@component
class WrappedAugmenter(Augmenter):
    """Wraps a function or transformer, and gives it each channel as an array (rows, samples)."""

    change: Any = field(kw_only=False)
    random_state = None  # its change may draw at random

    def _n_keys(self) -> int:
        return 1

    def _seeded_function(self, rate: float | None, seed: int) -> Any:
        """Return the transformer's function, with the channel's rate and fresh draws."""
        transformer = clone(self.change, safe=False)
        if hasattr(transformer, "random_state"):
            transformer.random_state = seed
        if isinstance(transformer, FrameStep) and "rate" in vars(transformer):
            transformer.set_params(rate=rate or transformer.rate, columns=None)
        return transformer.fit_transform

    def _alter(self, x: Any, rate: float | None, keys: Any, draws: Draws) -> Any:
        change = self.change
        if hasattr(change, "fit_transform"):
            change = self._seeded_function(rate, int(keys[0, 0] * 2**31))
        rows = np.array(x if draws.xp is np else x.cpu().numpy())
        result = np.array(change(rows), rows.dtype)
        if result.shape != rows.shape:
            raise ValueError(
                f"Expected the augmenter {self.change!r} to return rows of the shape that it got, "
                f"{rows.shape}; got {result.shape}."
            )
        return draws.array(result)


class AugmenterChain(WrappedAugmenter):
    """Its `change` is a list of augmenters, which are applied in turn."""

    @property
    def _moves_samples(self) -> bool:  # type: ignore[override]
        return any(step._moves_samples for step in self.change)

    def _n_keys(self) -> int:
        return sum(step._n_keys() for step in self.change)

    def _alter(self, x: Any, rate: float | None, keys: Any, draws: Draws) -> Any:
        for step in self.change:
            x = step._alter(x, rate, keys[:, : step._n_keys()], draws)
            keys = keys[:, step._n_keys() :]
        return x


def _as_augmenter(given: Any) -> Augmenter:
    if isinstance(given, type) or not (callable(given) or hasattr(given, "fit_transform")):
        raise TypeError(
            "Expected an augmenter such as AddNoise(), a transformer or a function of an array; "
            f"got {given!r}. To apply several in turn, join them with make_pipeline."
        )
    if isinstance(given, Augmenter):
        given._validate_params()
        return clone(given)
    if not isinstance(given, Pipeline):
        return WrappedAugmenter(given, columns=getattr(given, "columns", None))
    steps = [_as_augmenter(step) for _, step in given.steps if step not in (None, "passthrough")]
    columns = [step.columns for step in steps] or [None]
    if any(other != columns[0] for other in columns):
        raise ValueError(f"Expected one columns= in all steps of an augmenter, got {columns}.")
    return AugmenterChain(steps, columns=columns[0])


def _name(given: Any) -> str:
    name = getattr(given, "__name__", type(given).__name__).strip("<>")
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()


def named_augmenters(given: Any) -> dict[str, Augmenter]:
    """Return checked copies of one augmenter, a list or a dict of them, by name."""
    if isinstance(given, Mapping):
        named = {str(name): item for name, item in given.items()}
    else:
        named = {}
        for number, item in enumerate(given if isinstance(given, list | tuple) else [given], 1):
            name = _name(item)
            named[f"{name}_{number}" if name in (*named, ORIGINAL) else name] = item
    return {name: _as_augmenter(item) for name, item in named.items()}
