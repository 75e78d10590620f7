"""Timestamped predictions from chunks of samples."""

import warnings
from collections.abc import Hashable, Iterable, Mapping
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from .._constraints import FINITE, NOT_NEGATIVE, POSITIVE, Interval, validate_parameter_constraints
from ._chunks import by_channel
from ._model import LiveModel, MissingFeatures
from ._stream import Stream, Window

_CONSTRAINTS = {
    "length": [POSITIVE, None],
    "step": [POSITIVE, None],
    "calibration": [POSITIVE, pd.DataFrame, None],
    "constants": [Mapping, None],
    "max_lag": [Interval(Real, 0, np.inf, closed="both")],
    "start": [FINITE],
    "jitter": [NOT_NEGATIVE],
    "like": [pd.DataFrame, None],
}


class StreamPredictor:
    """Answer for each window of one wearer's signals, while they arrive.

    The answers are those of the pipeline for the windows that `make_windows` would cut from the
    whole recording, however it is split into chunks. Memory does not grow with time. A step that
    reads other rows is refused. One that does not declare `skaffect.base.StepTags` is tried on
    made-up windows to find that out.

    Parameters
    ----------
    fitted_pipeline : estimator
        A classifier or regressor that was fitted on a signal frame, or a search over one. It is
        copied, and never changed.
    length, step : float, optional
        Seconds in a window, and from one to the next. By default those of the pipeline's
        `Windower`, or of the windows that it was fitted on.
    calibration : float or DataFrame, optional
        For a pipeline with a `SubjectScaler`: the seconds at the stream's start to take the
        wearer's statistics from, or a frame of the wearer's as `calibrate` takes it.
    known_subject : label, optional
        Instead of `calibration`: use the statistics that the scaler has for this subject.
    constants : dict, optional
        The values of ordinary columns, such as ``{"age": 31}``.
    max_lag : float, default=60.0
        A window waits for a channel until another's chunk begins this many seconds after the
        window's end. What is missing then is a gap.
    start : float, default=0.0
        When the stream begins, on the clock of the time stamps, the beats and the results.
    jitter : float, default=0.0
        A chunk stamped within this many seconds of its channel's end follows it without a gap.
    like : DataFrame, optional
        A frame with the columns of ``fit``, for a pipeline whose steps do not remember them.

    Attributes
    ----------
    length, step : float
    channels : dict
        The dtype, and so the rate and unit, of each signal and beats column that is read.
    per_window_steps : list of str
        The steps that saw whole recordings in ``fit`` and are now run on each window alone.
        Answers then differ from those of `predict_windows` for a whole recording.

    Examples
    --------
    >>> from skaffect.datasets import make_affect_study
    >>> from skaffect.recipes import stress_pipeline
    >>> from skaffect.streaming import StreamPredictor
    >>> from skaffect.windowing import make_windows
    >>> X, y = make_affect_study(2, channels="eda", random_state=0, return_X_y=True)
    >>> stream = StreamPredictor(stress_pipeline().fit(*make_windows(X, y, length=60, step=30)))
    >>> stream.push({"eda": X["eda"].iloc[0][:400]})[["start", "end"]]
       start   end
    0    0.0  60.0
    1   30.0  90.0
    """

    def __init__(
        self,
        fitted_pipeline: BaseEstimator,
        length: float | None = None,
        step: float | None = None,
        *,
        calibration: float | pd.DataFrame | None = None,
        known_subject: Hashable = None,
        constants: Mapping[Any, Any] | None = None,
        max_lag: float = 60.0,
        start: float = 0.0,
        jitter: float = 0.0,
        like: pd.DataFrame | None = None,
    ) -> None:
        given = {name: value for name, value in locals().items() if name in _CONSTRAINTS}
        validate_parameter_constraints(_CONSTRAINTS, given, type(self).__name__)
        model = LiveModel(fitted_pipeline, length, step, constants or {}, like, known_subject)
        if model.scalers and (calibration is None) == (known_subject is None):
            raise ValueError(
                "SubjectScaler reads a person's other rows, so live use expected one of "
                "calibration= (seconds at the stream's start, or a frame of the wearer's) and "
                "known_subject= (a subject whose statistics it has), and not both."
            )
        self._model, self._clock = model, (float(start), float(max_lag), float(jitter))
        if calibration is not None or known_subject is not None:
            self._require_scaler()
        self._seconds = calibration if isinstance(calibration, Real) else None
        self.reset()
        self._n_targets = model.count_targets(self._stream.window(0).frame)
        self._nothing = self._table([]).copy()  # in few blocks, which makes copies cheap
        if isinstance(calibration, pd.DataFrame):
            self.calibrate(calibration)
        elif calibration is not None:
            model.check_size(calibration, "calibration")
            self._try_calibration(calibration)

    @property
    def length(self) -> float:
        """Seconds in a window."""
        return self._model.length

    @property
    def step(self) -> float:
        """Seconds from one window to the next."""
        return self._model.step

    @property
    def channels(self) -> dict[Any, Any]:
        """The dtype of each signal and beats column that is read."""
        return dict(self._model.channels)

    @property
    def per_window_steps(self) -> list[str]:
        """The steps that saw whole recordings in ``fit``, and now see each window alone."""
        return list(self._model.per_window)

    def __repr__(self) -> str:
        alone = ", ".join(self.per_window_steps)
        return (
            f"<StreamPredictor of {', '.join(map(str, self.channels))}: {self.length:g} s every "
            f"{self.step:g} s{f'; run per window: {alone}' if alone else ''}>"
        )

    def push(
        self,
        chunks: Mapping[str, ArrayLike] | pd.DataFrame | pd.Series,
        times: float | Mapping[str, float] | None = None,
    ) -> pd.DataFrame:
        """Take the next samples of any channels, and answer for the windows that they finish.

        If this raises, nothing was taken.

        Parameters
        ----------
        chunks : dict, DataFrame or Series
            For each channel, any number of samples at the rate and in the unit of ``fit``; NaN is
            a gap. For a beats column, beat times; or a pair of those and of flags that say
            whether the interval up to each is normal, which otherwise each window's rhythm does.
            A table has a column for each channel, all of one rate. No index is read.
        times : float or dict, optional
            The time of the first sample of all chunks, or of each by name. Without one a chunk
            follows its channel's last. An empty chunk says that nothing came before its time.

        Returns
        -------
        answers : DataFrame
            A row per window, with ``start``, ``end``, ``prediction``, ``proba_<class>`` where
            there are probabilities, and ``present``, the channels' mean share of samples that are
            no gap. Several targets give ``prediction_<i>``. A window without data has no row.
        """
        chunks = by_channel(chunks, self._model.channels)
        if isinstance(times, Mapping) and (strays := [n for n in times if n not in chunks]):
            raise ValueError(f"Expected times for the chunks {list(chunks)}, got {strays}.")
        stream = self._stream
        try:
            answers = self._answers(stream.take(chunks, times))
        except BaseException:
            stream.drop_held()
            raise
        stream.keep(chunks)
        return answers

    def flush(self) -> pd.DataFrame:
        """Stop waiting: answer, as `push` does, for the windows that any channel has finished."""
        stream = self._stream
        answers = self._answers(stream.advance(stream.progress.newest, flush=True))
        if stream.progress.calibration is not None:
            warnings.warn(
                f"No window has an answer yet: calibration needs {self._seconds:g} s of data.",
                stacklevel=2,
            )
        return answers

    def reset(self) -> Self:
        """Forget all samples and begin again at `start`.

        A `calibration` in seconds is repeated. Statistics from a frame or `known_subject` stay.
        """
        self._stream = Stream(self._model, *self._clock, self._seconds)
        return self

    def calibrate(self, X: pd.DataFrame) -> Self:
        """Take the statistics of every `SubjectScaler` from `X`, for all windows from now on.

        Parameters
        ----------
        X : DataFrame
            One person's raw recordings or windows, under any name. A scaler with a ``baseline``
            uses the recordings of that name, or all if none has it.
        """
        self._require_scaler()
        if not self._model.calibrate(X):
            raise ValueError("Expected data to calibrate on, but X gives nothing but NaN.")
        self._seconds = self._stream.progress.calibration = None
        return self

    def _require_scaler(self) -> None:
        if not self._model.scalers:
            raise ValueError(
                "Expected a SubjectScaler to calibrate, but the pipeline has none. Leave "
                "calibration out, or fit one such as stress_pipeline(per_subject=True)."
            )

    def _try_calibration(self, seconds: float) -> None:
        """Raise now, not once the wearer has sat through it, if the stretch is too short."""
        try:
            self._model.calibrate(self._stream.recording(0, seconds)[0])
        except ValueError as error:
            if "NaN" not in str(error):  # the stretch is empty as yet, which a step may refuse
                raise ValueError(f"calibration={seconds:g} s is too short. {error}") from error

    def _answers(self, windows: Iterable[Window]) -> pd.DataFrame:
        rows = []
        for offset, present, frame in windows:
            start = round(self._stream.start + offset, 9)
            try:
                rows.append((start, *self._model.answer(frame), present))
            except MissingFeatures as error:
                warnings.warn(  # without the time, since Python keeps every text that it has shown
                    f"A window has no answer, because some of its features are NaN ({error}) "
                    "Fit the pipeline with a SimpleImputer.",
                    stacklevel=3,
                )
        return self._table(rows) if rows else self._nothing.copy(deep=False)

    def _table(self, rows: list[tuple[Any, ...]]) -> pd.DataFrame:
        model = self._model
        starts, predictions, probabilities, present = ([row[i] for row in rows] for i in range(4))
        table = {"start": np.array(starts, float)}
        table["end"] = np.round(table["start"] + model.length, 9)
        none = np.empty(0) if model.classes is None else model.classes[:0]
        targets = np.transpose(predictions) if rows else [none] * self._n_targets
        for i, values in enumerate(targets):
            table["prediction" if len(targets) == 1 else f"prediction_{i}"] = values
        for i, name in enumerate(model.probability_names):
            table[name] = np.array([row[i] for row in probabilities], float)
        return pd.DataFrame(table | {"present": np.array(present, float)}, copy=False)
