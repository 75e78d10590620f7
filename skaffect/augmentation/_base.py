"""What augmenters share. Their arithmetic runs alike on NumPy's arrays and torch's tensors."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.utils import Tags, check_random_state

from .._dsp.gaps import count_missing
from .._dsp.jit import read_only
from .._frame.base import FrameStep, SignalStep, with_columns
from .._frame.columns import array_of, describe, has_signals
from .._frame.index import rows_by_code
from .._frame.signal import SignalArray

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


class Augmenter(SignalStep):
    """A change to each row of samples. A plain array needs no rate."""

    _parameter_constraints: ClassVar = {
        **FrameStep._parameter_constraints,
        "random_state": ["random_state"],
    }
    _moves_samples: ClassVar[bool] = False

    def __init__(self, *, columns: Any = None, rate: float | None = None) -> None:
        self.columns = columns
        self.rate = rate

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

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.non_deterministic = hasattr(self, "random_state")  # even seeded, by a row's place
        return tags
