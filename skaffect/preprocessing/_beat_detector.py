"""Heartbeats from ECG and PPG."""

import warnings
from typing import Any

import pandas as pd

from .._constraints import Columns, StrOptions
from .._frame.beats import BeatsArray
from .._frame.columns import is_beats, kind_of, with_columns
from .._frame.signal import SignalArray
from .._frame.threads import map_chunks
from .._physiology.beats import ECG_METHODS, LOWEST_RATES, beat_finder
from .._steps.definition import estimator, parameter
from ..base import FrameStep, StepTags


@estimator
class BeatDetector(FrameStep):
    """Add a beats column, ``<column>_beats``, for each ECG and PPG column.

    It takes either polarity and any gain, needs no filter before it, and times beats between
    samples: ECG at the R peak, PPG at the upstroke. Steady noise, flat lines and gaps give no
    beats. An interval that touches a gap, an artefact or an ectopic beat is flagged in
    `Beats.normal`. Beats that X already has are kept, since somebody may have corrected them.

    Parameters
    ----------
    ecg_method : {"default", "pan_tompkins"}, default="default"
        The default makes far fewer errors, above all in noise.
    columns : str or list of str, optional
        Names or kinds of the columns to read; by default all ECG (from 100 Hz) and PPG (from
        25 Hz).
    rate : float, optional
        Samples per second, for plain arrays only. The result is a frame all the same.
    kind : {"ecg", "ppg"}, default="ecg"
        What a plain array holds.
    overwrite : bool, default=False
        Detect the beats anew where X has them. By default only missing cells are filled.
    n_jobs : int, optional
        Threads that share the rows.

    Examples
    --------
    >>> from skaffect.datasets import make_affect_study
    >>> from skaffect.preprocessing import BeatDetector
    >>> X, y = make_affect_study(n_subjects=1, random_state=0, return_X_y=True)
    >>> BeatDetector().fit_transform(X[["ecg"]]).columns.tolist()
    ['ecg', 'ecg_beats']
    """

    ecg_method: str = parameter("default", StrOptions(set(ECG_METHODS)), kw_only=False)
    columns: Columns = None
    rate: float | None = None
    kind: str = parameter("ecg", StrOptions(set(LOWEST_RATES)))
    overwrite: bool = parameter(False, "boolean")
    n_jobs: int | None = None

    step_tags = StepTags()
    _wanted = "an ECG or PPG column"

    def _accepts(self, dtype: Any) -> bool:
        return kind_of(dtype) in LOWEST_RATES

    def _array_kind(self) -> str:
        return self.kind

    def _fit(self, frame: pd.DataFrame, y: Any) -> None:
        self._signals = self.columns_
        for name in self._signals:
            beat_finder(name, self.dtypes_[name])
        kept = [name for name in self._names_added() if name in self.dtypes_ and not self.overwrite]
        if others := [name for name in kept if not is_beats(self.dtypes_[name])]:
            raise ValueError(
                f"BeatDetector would replace {others}, which hold no beats. Rename them, or set "
                "overwrite=True."
            )
        if kept and self.ecg_method != "default":
            warnings.warn(
                f"BeatDetector keeps the beats in {kept}, so ecg_method does not apply to them. "
                "Set overwrite=True to detect them anew.",
                stacklevel=2,
            )
        self.columns_ = [*self._signals, *kept]

    def _names_added(self) -> list[Any]:
        return [f"{name}_beats" for name in self._signals]

    def _transform(self, frame: pd.DataFrame) -> pd.DataFrame:
        beats = {}
        for name, added in zip(self._signals, self._names_added(), strict=True):
            if added not in self.columns_:
                beats[added] = self._detect(name, frame[name].array)
            elif (is_missing := frame[added].array.isna()).any():
                beats[added] = frame[added].array.copy()
                beats[added][is_missing] = self._detect(name, frame[name].array[is_missing])
        return with_columns(frame, beats)

    def _detect(self, name: Any, column: SignalArray) -> BeatsArray:
        find, samples = beat_finder(name, column.dtype, self.ecg_method), column.samples()
        chunks = map_chunks(lambda rows: list(map(find, samples[rows])), len(column), self.n_jobs)
        return BeatsArray.from_rows([row for chunk in chunks for row in chunk], column.isna())
