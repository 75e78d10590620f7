"""Each row's features, computed once."""

import os
from collections import ChainMap
from contextlib import closing
from dataclasses import MISSING
from itertools import takewhile
from numbers import Integral
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, MetaEstimatorMixin, TransformerMixin
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_is_fitted

from ..._constraints import HasMethods, Interval, Rows
from ..._dsp.jit import Array
from ..._files import PathLike
from ..._frame.columns import check_same_columns, frame_dtypes
from ..._frame.feature_units import record_units
from ..._frame.pairing import check_order
from ..._frame.rows import without_rows
from ..._frame.timing import row_timing
from ..._steps.definition import estimator, parameter
from ..._steps.fingerprint import noting_writes, row_keys, settings_key
from ..._steps.tree import in_line
from ...base import FrameStep, StepTags
from .rows import pack, unpack
from .store import Store, is_ours, temporary_folder
from .vetting import Layout, find_layout, fit_without_learning, transform

_SHARES = 16  # of the rows that are missing; a worker takes one at a time
_LOCKS = 256
_MOST_LAYOUTS = 1000
_layouts: dict[bytes, Layout] = {}  # so that a step is tried once in a process, not in each fold


@estimator
class Cached(MetaEstimatorMixin, TransformerMixin, BaseEstimator):
    """Compute each row once per parameter setting, whichever fold, candidate or worker asks.

    Rows are known by their content, so changed samples, rates, parameters or package versions
    are never served an old result. Workers on one machine share out the rows that are missing.

    Parameters
    ----------
    step : transformer
        One that treats each row alone, or a Pipeline or union of such. A step that learns, draws
        at random or reads other rows is refused; an undeclared one is tried on a few rows.
        Tune it as ``cached__step__<parameter>``.
    location : path, optional
        A folder in which results outlast the process. By default they lie in a private temporary
        folder, which is removed when the process ends. Inputs are stored as digests only.
    max_bytes : int, default=2**30
        The cache's size; the oldest rows make room. Steps with one `location` share it. At 0,
        nothing is kept.

    Attributes
    ----------
    step_ : transformer
        The fitted clone of `step`.
    units_ : dict
        The unit of each computed column, if `step` is a feature step or ends in one.

    Examples
    --------
    >>> from skaffect.datasets import make_affect_study
    >>> from skaffect.features import Cached, PhysioFeatures
    >>> X, y = make_affect_study(n_subjects=1, random_state=0, return_X_y=True)
    >>> Cached(PhysioFeatures()).fit_transform(X).equals(PhysioFeatures().fit_transform(X))
    True
    """

    step: BaseEstimator = parameter(
        MISSING, HasMethods(["fit", "transform", "get_params"]), kw_only=False
    )
    location: PathLike | None = parameter(None, str, os.PathLike, None, kw_only=False)
    max_bytes: int = parameter(2**30, Interval(Integral, 0, None, closed="left"))

    _inherited_folder = ""
    step_tags = StepTags()  # since it refuses any step that does more

    def _temporary_folder(self) -> str | None:
        inherited = self._inherited_folder
        return inherited if inherited and is_ours(inherited) else temporary_folder()

    # A worker gets a pickle, and clones it: both must lead back to the parent's folder.

    def __getstate__(self) -> dict[str, Any]:
        shared = {"_inherited_folder": self._temporary_folder()} if self.location is None else {}
        return {**super().__getstate__(), **shared}

    def __sklearn_clone__(self) -> Self:
        twin = super().__sklearn_clone__()
        if self._inherited_folder:
            twin._inherited_folder = self._inherited_folder
        return twin

    def fit(self, X: Rows, y: Rows | None = None) -> Self:
        """Check that the step can be cached, and fit a clone of it to the columns of `X`."""
        self._validate_params()
        check_order(X, y=y)
        self.step_ = fit_without_learning(self.step, X, y)
        frame, _ = self._as_frame(X)
        self._dtypes = frame_dtypes(frame)
        self._row_timing = row_timing(frame, self._dtypes)
        self.n_features_in_ = getattr(self.step_, "n_features_in_", frame.shape[1])
        layout = _layouts.get(settings_key(self.step_, self._dtypes))
        if layout is None:
            with noting_writes(self.step_):
                layout = find_layout(self.step_, frame)
            if len(frame) > 1 and len(_layouts) < _MOST_LAYOUTS:
                _layouts[settings_key(self.step_, self._dtypes)] = layout
        self._layout = layout
        last = takewhile(lambda part: hasattr(part, "units_"), reversed(in_line(self.step_)))
        units = ChainMap(*(part.units_ for part in last))
        self.units_ = {name: units[name] for name in layout.computed if name in units}
        return self

    def transform(self, X: Rows) -> Any:
        """Return the step's result, and compute only the rows that the cache lacks."""
        check_is_fitted(self, "step_")
        frame, ndim = self._as_frame(X)
        dtypes, layout = frame_dtypes(frame), self._layout
        check_same_columns(self._dtypes, dtypes, layout.read, "Cached")
        dtypes = {name: dtypes[name] for name in self._dtypes}
        folder = self.max_bytes and (self.location or self._temporary_folder())
        if not folder:
            return self.step_.transform(X) if ndim else transform(self.step_, frame[list(dtypes)])
        settings = settings_key(self.step_, dtypes)
        read = frame[layout.read]
        if layout.reads_index:
            read = without_rows(read).reset_index(allow_duplicates=True)
        keys = row_keys(read, settings)
        with closing(Store(Path(folder).expanduser(), self.max_bytes)) as store:
            found = store.get(keys)
            if not found.keys() >= set(keys):
                with noting_writes(self.step_):
                    self._complete(found, store, frame[list(dtypes)], keys, settings[0])
                if (settled := settings_key(self.step_, dtypes)) != settings:
                    values = (found[key] for key in keys)
                    store.put(dict(zip(row_keys(read, settled), values, strict=True)))
        result = unpack([found[key] for key in keys], layout.computed, frame.index)
        for name in layout.names:
            if name not in layout.computed:
                result[name] = frame[name].array
        result = result if list(result) == layout.names else result[layout.names]
        result.attrs = frame.attrs
        if self.units_:
            record_units(result, self.units_, result[list(self.units_)].to_numpy(float), frame)
        return result if ndim is None else self.step_._restore(X, result, ndim)

    def _as_frame(self, X: Any) -> tuple[pd.DataFrame, int | None]:
        if isinstance(self.step_, FrameStep):
            columns, ndim = self.step_._as_fitted_frame(X)
            return pd.DataFrame(columns) if isinstance(columns, dict) else columns, ndim
        if not isinstance(X, pd.DataFrame):
            raise ValueError(
                f"Cached expected a DataFrame for {type(self.step_).__name__}, got a plain "
                f"{type(X).__name__}. Build X with signal_frame or from_array."
            )
        return X, None

    def _complete(
        self, found: dict[bytes, bytes], store: Store, X: pd.DataFrame, keys: list[bytes], turn: int
    ) -> None:
        """Add the missing rows to `found`: computed here, or by a worker that got there first."""
        shares: dict[int, dict[bytes, int]] = {}
        for position, key in enumerate(keys):
            if key not in found:
                shares.setdefault((turn + key[0] % _SHARES) % _LOCKS, {})[key] = position
        for wait in (False, True):
            for number, share in list(shares.items()):
                with store.lock(number, wait) as held:
                    if held or wait:
                        found |= store.get(list(shares.pop(number)))
                        missing = {key: row for key, row in share.items() if key not in found}
                        if missing:
                            result = transform(self.step_, X.iloc[list(missing.values())])
                            new = dict(
                                zip(missing, pack(result, self._layout.computed), strict=True)
                            )
                            store.put(new)
                            found |= new

    def get_feature_names_out(self, input_features: Rows | None = None) -> Array:
        """Return the names of the output's columns."""
        check_is_fitted(self, "step_")
        if isinstance(self.step_, FrameStep):
            return self.step_.get_feature_names_out()
        return np.array(self._layout.names, dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.step).input_tags
        return tags
