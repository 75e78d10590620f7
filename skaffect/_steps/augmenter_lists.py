"""Lists of augmenters as users give them, with their own functions and transformers among them."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, TypeAlias

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline

from .._compat import HasMethods
from .augmenter import Augmenter, Draws
from .base import FrameStep

_One: TypeAlias = BaseEstimator | Callable[..., Any]
Augmenters = _One | Sequence[_One] | Mapping[str, _One]
ORIGINAL = "original"
AUGMENTERS = [list, tuple, Mapping, callable, HasMethods(["fit_transform"])]


class Own(Augmenter):
    """A function or a transformer, which gets each channel as a NumPy array (rows, samples)."""

    _parameter_constraints: ClassVar = {
        **Augmenter._parameter_constraints,
        "change": "no_validation",
    }

    def __init__(self, change: Any, *, columns: Any = None, rate: float | None = None) -> None:
        super().__init__(columns=columns, rate=rate)
        self.change = change
        self.random_state = None

    def _n_keys(self) -> int:
        return 1

    def _ready(self, rate: float | None, seed: int) -> Any:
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
            change = self._ready(rate, int(keys[0, 0] * 2**31))
        rows = np.array(x if draws.xp is np else x.cpu().numpy())
        result = np.array(change(rows), rows.dtype)
        if result.shape != rows.shape:
            raise ValueError(
                f"Expected the augmenter {self.change!r} to return rows of the shape that it got, "
                f"{rows.shape}; got {result.shape}."
            )
        return draws.array(result)


class Chain(Own):
    """Its `change` is a list of augmenters, which are applied in turn."""

    @property
    def _moves_samples(self) -> bool:  # type: ignore[override]
        return any(step._moves_samples for step in self.change)

    def _n_keys(self) -> int:
        return sum(step._n_keys() for step in self.change)

    def _alter(self, x: Any, rate: float | None, keys: Any, draws: Draws) -> Any:
        for step in self.change:
            x, keys = (
                step._alter(x, rate, keys[:, : step._n_keys()], draws),
                keys[:, step._n_keys() :],
            )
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
        return Own(given, columns=getattr(given, "columns", None))
    steps = [_as_augmenter(step) for _, step in given.steps if step not in (None, "passthrough")]
    columns = [step.columns for step in steps] or [None]
    if any(other != columns[0] for other in columns):
        raise ValueError(f"Expected one columns= in all steps of an augmenter, got {columns}.")
    return Chain(steps, columns=columns[0])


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
