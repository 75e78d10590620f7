"""A private copy of a fitted model, which answers for one window at a time."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from .._dsp.jit import Array
from .._frame.columns import frame_dtypes, has_signals, is_timed
from .._frame.grid import Pieces, check_grid, row_durations, take_pieces, timed_columns
from .._frame.index import has_level
from .._frame.ragged import RaggedArray
from .._steps.probe import untrusted_parts
from .._steps.tree import in_line, with_replacements
from ..base import get_step_tags
from ..features import Cached
from ..preprocessing import SubjectScaler, Winsorizer
from ..windowing import Trimmer, Windower
from ._calibration import WEARER, WearerScaler, as_wearer, full_windows
from ._steps import first_on_windows, input_dtypes, parts, timing_of, unread_columns
from ._trial import made_up_windows, require_live, try_in_turn

_MOST_SAMPLES = 10**8  # in a window or a calibration


class MissingFeatures(ValueError):
    """A step has refused a row with NaN in it."""


def _call(step: Any, method: str, X: Any) -> Any:
    try:
        return getattr(step, method)(X)
    except ValueError as error:
        if not has_signals(X) and np.any(pd.isna(X)):
            raise MissingFeatures(f"{type(step).__name__}: {str(error).splitlines()[0]}") from error
        raise


def _private_steps(model: Any, known_subject: Any) -> list[Any]:
    """Return a copy of the model's steps, or raise if one declares that it cannot run live."""
    if not hasattr(model, "predict"):
        raise TypeError(
            f"Expected a fitted model that can predict, but this {type(model).__name__} cannot. "
            "End a Pipeline in a classifier or regressor, and refit a search."
        )
    check_is_fitted(model)
    steps = in_line(model)
    scalers = [part for part in parts(steps) if type(part) is SubjectScaler]
    steps = with_replacements(
        steps, [(s, WearerScaler.replacing(s, known_subject)) for s in scalers]
    )
    for part in parts(steps):
        if isinstance(part, Cached):
            part.max_bytes = 0  # live windows never repeat, and do not belong on a disk
        # The stream does the cutting of these two itself.
        if (tags := get_step_tags(part)) and not isinstance(part, Windower | Trimmer):
            require_live(part, tags)
    return steps


def _is_pointwise(step: Any) -> bool:
    return isinstance(step, SubjectScaler) or (isinstance(step, Winsorizer) and step.scope == "fit")


class LiveModel:
    """The steps of a model, with the columns and the grid of windows that they expect.

    Attributes
    ----------
    channels : dict
        The dtypes of the signal and beats columns that answers depend on.
    first_start, length, step : float
        Window k lasts `length` seconds from ``first_start + k * step``.
    per_window : list of str
        The steps that saw whole recordings in ``fit``, and now see one window.
    """

    def __init__(
        self,
        model: Any,
        length: float | None,
        step: float | None,
        constants: Mapping[Any, Any],
        like: pd.DataFrame | None,
        known_subject: Any,
    ) -> None:
        steps = _private_steps(model, known_subject)
        self._find_columns(steps, constants, like)
        at = first_on_windows(steps)
        self._before, self._after = steps[:at], steps[at:]
        windower = self._after.pop(0) if isinstance(steps[at], Windower) else None
        self._find_grid(windower, length, step)
        self._live = [step for step in self._before if not isinstance(step, Trimmer)]
        self.per_window = [type(step).__name__ for step in self._live if not _is_pointwise(step)]
        self.scalers = list(
            {id(p): p for p in parts(steps) if isinstance(p, WearerScaler)}.values()
        )
        for part in self._before:
            if isinstance(part, SubjectScaler) and not part._split_columns()[1]:
                part.min_rows = 1  # a recording to calibrate on is no window, however short

        last = steps[-1]
        classes = getattr(last, "classes_", None)
        self.classes = classes if isinstance(classes, np.ndarray) else None
        has_probabilities = self.classes is not None and hasattr(last, "predict_proba")
        self.probability_names = [f"proba_{c}" for c in last.classes_] if has_probabilities else []
        self._levels = [pd.Index([WEARER]), pd.Index(["live"])]
        self._try_undeclared_steps()

    def _find_columns(self, steps: list[Any], constants: Mapping[Any, Any], like: Any) -> None:
        dtypes = input_dtypes(steps) if like is None else frame_dtypes(like)
        unread = unread_columns(steps, list(dtypes))
        self.timed = {name: dtype for name, dtype in dtypes.items() if is_timed(dtype)}
        self.channels = {name: dtype for name, dtype in self.timed.items() if name not in unread}
        if not self.channels:
            raise ValueError(
                "Expected a model that was fitted on a frame with signal or beats columns, but it "
                f"remembers none among {list(dtypes)[:5]}. Fit it, with its feature step, on one "
                "from signal_frame or from_array; or pass such a frame as like=."
            )
        ordinary = [name for name in dtypes if name not in self.timed]
        needed = [name for name in ordinary if name not in unread]
        if not set(needed) <= set(constants) <= set(ordinary):
            raise ValueError(
                f"Expected constants= with a value for each ordinary column, {needed}; got "
                f"{list(constants)}. If one of those is a signal, pass a training frame as like=."
            )
        self._blank: dict[Any, Any] = {}
        for name, dtype in dtypes.items():
            if name in self.timed:
                self._blank[name] = pd.array([None], dtype)
            elif np.ndim(value := constants.get(name, np.nan)) or value in (np.inf, -np.inf):
                raise ValueError(f"Expected one finite value for {name!r}, got {value!r}.")
            else:
                is_category = isinstance(dtype, pd.CategoricalDtype) and value in dtype.categories
                self._blank[name] = pd.Series([value], dtype=dtype if is_category else None).array

    def _find_grid(self, windower: Any, length: float | None, step: float | None) -> None:
        fitted = timing_of(self._after) if windower is None else windower
        if windower is not None and windower.last is not None:
            raise ValueError(
                f"Expected windows from the start on, but Windower has last={windower.last:g}, "
                "which needs a recording's end. Call set_params to make it None."
            )
        if (length := length or fitted.length) is None:
            raise ValueError(
                "Expected a model with a Windower, or one fitted on rows of one duration, but "
                "this one's rows differed. Pass length= and step=, in seconds."
            )
        self.length, self.step = float(length), float(step or fitted.step or length)
        self.check_size(self.length, "length")
        own = check_grid(self.channels, self.length, windower.trim if windower else 0)
        trims = [own, *((s.start, s.end) for s in self._before if isinstance(s, Trimmer))]
        self._trim = np.sum(trims, axis=0)
        self.first_start = float(self._trim[0])
        rates = [getattr(dtype, "rate", 1000) for dtype in self.channels.values()]
        if self.step * max(rates) < 0.5:
            raise ValueError(f"Expected a step of at least one sample, got step={self.step:g} s.")

    def check_size(self, seconds: float, name: str) -> None:
        """Raise if so many seconds of all channels are too many to hold."""
        size = seconds * sum(getattr(dtype, "rate", 1) for dtype in self.channels.values())
        if size > _MOST_SAMPLES:
            raise ValueError(
                f"Expected at most {_MOST_SAMPLES:,} samples at a time, but {name}={seconds:g} "
                f"holds {size:,.0f}. It is in seconds."
            )

    def frame(self, columns: dict[Any, RaggedArray], start: float) -> pd.DataFrame:
        """Return one row of the model's input, with these channels."""
        index = pd.MultiIndex(
            [*self._levels, pd.Index([start])],
            [np.zeros(1, np.int8)] * 3,
            names=["subject", "recording", "start"],
            verify_integrity=False,
        )
        return pd.DataFrame(self._blank | columns, index, copy=False)

    def _prepared(self, X: pd.DataFrame) -> pd.DataFrame:
        """Return windows after the steps that saw whole recordings in ``fit``."""
        if not self._live:
            return X
        for step in self._live:
            X = step.transform(X)
        n = len(X)  # cut again, as a Resampler may round up by a sample
        return take_pieces(X, Pieces(np.arange(n), np.zeros(n), np.full(n, self.length)))

    def answer(self, window: pd.DataFrame) -> tuple[Array, Array]:
        """Return the prediction for a frame of one window, and its probabilities, if any."""
        X, last = self._prepared(window), self._after[-1]
        for step in self._after[:-1]:
            X = _call(step, "transform", X)
        chances = _call(last, "predict_proba", X) if self.probability_names else np.empty(0)
        return np.ravel(_call(last, "predict", X)), np.ravel(chances)

    def count_targets(self, window: pd.DataFrame) -> int:
        """Return how many values a prediction has, which only an answer shows; 1 if none comes."""
        last, zeros = self._after[-1], np.zeros((1, getattr(self._after[-1], "n_features_in_", 0)))
        with suppress(ValueError, TypeError, KeyError):
            if self.classes is None and timing_of([last]).length:
                return len(self.answer(window)[0])
            if self.classes is None:
                names = getattr(last, "feature_names_in_", None)
                return np.size(
                    last.predict(
                        zeros if names is None else pd.DataFrame(zeros, window.index, names)
                    )
                )
        return 1

    def _try_undeclared_steps(self) -> None:
        """Raise unless each makes the same of made-up windows together as of each alone."""
        if not untrusted_parts([*self._live, *self._after]):
            return
        known = [scaler.statistics_ for scaler in self.scalers]
        X = made_up_windows(self._blank, self.channels, self.length)
        try_in_turn([*self._live, *self._after], X)
        for scaler, statistics in zip(self.scalers, known, strict=True):
            scaler.statistics_ = statistics

    def calibrate(self, X: pd.DataFrame) -> bool:
        """Give the scalers the statistics of `X`; False if it has nothing to tell."""
        X = as_wearer(X, list(self.channels), self._blank)
        # Features of quality have values even where there is no data.
        has_data = any(np.isfinite(cell).any() for n in self.channels for cell in X[n].dropna())
        earlier = [scaler.statistics_ for scaler in self.scalers]
        for scaler in self.scalers:
            scaler.statistics_ = {}
        try:
            self._show_to_scalers(X)
            if not (has_data and all(scaler.is_calibrated() for scaler in self.scalers)):
                return False
            for scaler in self.scalers:
                scaler.warn_of_losses()
            earlier = [scaler.statistics_ for scaler in self.scalers]
            return True
        finally:
            for scaler, statistics in zip(self.scalers, earlier, strict=True):
                scaler.statistics_ = statistics

    def _show_to_scalers(self, X: pd.DataFrame) -> None:
        """Pass `X` through the steps until every scaler has learned from it."""
        longest = row_durations(timed_columns(X))[1].max(initial=0)
        are_windows = has_level(X, "start") and longest < self.length + self.step
        whole = X
        if any(isinstance(part, SubjectScaler) for part in parts(self._before)):
            for step in self._live if are_windows else self._before:
                whole = step.transform(whole)
        if all(scaler.statistics_ for scaler in self.scalers):
            return
        # A filter's edges shift some features. They shift them here too, so scaling removes that.
        X = full_windows(X, self.length, self.step, 0 if are_windows else self._trim)
        X = self._prepared(X)
        for step in self._after:
            if not all(scaler.statistics_ for scaler in self.scalers):
                X = step.predict(X) if step is self._after[-1] else step.transform(X)
