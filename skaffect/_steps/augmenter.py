"""What augmenters share. Their arithmetic runs alike on NumPy's arrays and torch's tensors."""

from dataclasses import field
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state

from .._dsp.gaps import count_missing
from .._dsp.jit import read_only
from .._frame.columns import array_of, describe, has_signals, with_columns
from .._frame.index import rows_by_code
from .._frame.signal import SignalArray
from .base import SignalStep
from .definition import estimator
from .tags import StepTags

_BLOCK = 2**16  # values that stay in the cache
_MOST_ROWS = 64  # since a short row can take many more working values than it has


class Draws:
    """Random numbers, and the library `xp` and the `device` of the arrays that they are for."""

    xp: Any = np
    device: Any = "cpu"

    def __init__(self, random_state: Any) -> None:
        self.generator: Any = np.random.default_rng(check_random_state(random_state).randint(2**31))

    def uniform(self, *shape: int) -> Any:
        return self.generator.random(shape)

    def normal_like(self, x: Any) -> Any:
        return self.generator.standard_normal(x.shape, x.dtype)

    def array(self, values: Any, dtype: Any = None) -> Any:
        return self.xp.asarray(values, dtype=dtype, device=self.device)


@estimator
class Augmenter(SignalStep):
    """The base of a step that alters rows for more training data, in a Pipeline or a network.

    A subclass defines ``_alter(x, rate, keys, draws)``, which returns new rows like `x`, of shape
    (rows, samples). These are NumPy's arrays or torch's tensors, so it should keep to what both can
    do. `keys` has ``_n_keys()`` uniform numbers for each row, which all its channels share. A
    subclass that uses them has a parameter ``random_state``. A plain array needs no rate.

    Examples
    --------
    >>> from skaffect.base import Augmenter
    >>> class Saturate(Augmenter):
    ...     def _alter(self, x, rate, keys, draws):
    ...         return x.clip(-2, 2)
    >>> Saturate().fit_transform([[1, -3, 3]])
    array([[ 1., -2.,  2.]])
    """

    n_jobs: None = field(init=False)

    _parameter_constraints: ClassVar = {"random_state": ["random_state"]}
    _moves_samples: ClassVar[bool] = False

    def _n_keys(self) -> int:
        """Return how many uniform numbers a row takes. Its channels share them, to stay in step."""
        return 0

    def _alter(self, x: Any, rate: float | None, keys: Any, draws: Draws) -> Any:
        """Return new rows of the shape of `x`, which is (rows, samples)."""
        raise NotImplementedError

    def _array_rate(self) -> float:
        return self.rate or 1.0

    def _as_frame(self, X: Any, reset: bool) -> tuple[pd.DataFrame, dict[Any, Any], int | None]:
        is_named = isinstance(X, pd.DataFrame) and X.columns.inferred_type == "string"
        if is_named and self.rate is None and not has_signals(X):
            raise ValueError(
                f"An augmenter expected signals, but X has {describe(X.dtypes.to_dict())}. Put it "
                "before the feature step, or pass rate= if each row is a run of samples."
            )
        return super()._as_frame(X, reset)

    def _fit(self, frame: pd.DataFrame, y: Any) -> None:
        stale = [f"{name}_beats" for name in self.columns_ if f"{name}_beats" in frame]
        if stale and self._moves_samples:
            raise ValueError(
                f"{type(self).__name__} moves samples in time, so {stale} would no longer fit "
                "them. Put BeatDetector after this step, or drop those columns."
            )

    def _transform(self, frame: pd.DataFrame) -> pd.DataFrame:
        draws = Draws(getattr(self, "random_state", 0))
        columns = {name: array_of(frame, name) for name in self.columns_}
        keys = draws.uniform(max(map(len, columns.values()), default=0), self._n_keys())
        changed = {name: self._altered(column, keys, draws) for name, column in columns.items()}
        return with_columns(frame, changed)

    def _altered(self, column: SignalArray, keys: Any, draws: Draws) -> SignalArray:
        result, outputs = column.allocate()
        inputs, lengths = column.samples(), column.lengths
        rate = column.rate if self._array_ndim is None else self.rate
        for alike in (rows for rows in rows_by_code(lengths) if lengths[rows].any()):
            size = int(np.clip(_BLOCK // lengths[alike[0]], 1, _MOST_ROWS))
            for rows in np.split(alike, range(size, len(alike), size)):
                places = rows.tolist()
                x = np.array([inputs[i] for i in places]) if size > 1 else inputs[places[0]][None]
                if count_missing(read_only(x.ravel())):
                    x = np.where(np.isinf(x), np.nan, x)
                for i, row in zip(places, self._alter(x, rate, keys[rows], draws), strict=True):
                    outputs[i][:] = row
        return result

    @property
    def step_tags(self) -> StepTags:
        """With a `random_state`, even a fixed one, a row's result depends on its place."""
        return StepTags(draws_at_random=hasattr(self, "random_state"))
