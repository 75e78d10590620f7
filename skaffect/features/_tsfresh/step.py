"""The features of tsfresh, and its selection of the relevant ones."""

import warnings
from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import Tags

from ..._constraints import Interval, Rows, StrOptions
from ..._frame.index import has_level
from ..._steps.definition import estimator, parameter
from ..._steps.features import Group, Names
from ..._steps.sources import Source
from ...base import StepTags
from .._libraries import quiet
from .._series import SeriesStep
from .calculators import PRESETS, Calculator, read_preset, read_settings, tsfresh_module


@estimator
class TsfreshFeatures(SeriesStep):
    """The features of tsfresh, optionally only those that ``fit`` finds relevant to the labels.

    Values are those of ``tsfresh.extract_features`` on a row's samples with the gaps cut out, or
    on its normal intervals in ms; its ``ecg__c3__lag_1`` is ``ecg_c3__lag_1`` here. A flat row,
    or one of under 10 values, is all NaN. So is a feature that fails or is infinite, or for
    which tsfresh puts 0 because the row is too short. Needs ``pip install "skaffect[series]"``.

    Calculators that need a time index (``linear_trend_timewise``) are left out. The presets also
    leave out ``matrix_profile``, whose package is optional.

    Parameters
    ----------
    settings : {"minimal", "efficient", "comprehensive"} or dict, default="efficient"
        A preset of 10, 777 or 783 features per column, or what tsfresh takes as
        ``default_fc_parameters``: calculators, each with a list of its parameters or None.
    features : list of str, optional
        Compute only these, among those of `settings`.
    select : bool, default=False
        Whether to keep only the features that tsfresh's tests find relevant to ``y``, for any
        one class. The tests skip rows without a label or without features, and take the median
        for other NaN. If none is relevant, the one with the least p-value is kept, with a warning.
    fdr_level : float, default=0.05
        The expected share of irrelevant features among those kept (Benjamini-Yekutieli). It
        assumes independent rows, so windows of one recording let more through.
    task : {"auto", "classification", "regression"}, default="auto"
        Which tests to select by. "auto" takes floats for regression, and all else for classes.
    max_length : int, default=20_000
        Longer rows are refused if ``sample_entropy``, ``approximate_entropy`` or
        ``matrix_profile`` is asked for, as these compare all pairs of samples.
    n_jobs : int, optional
        Threads that share the rows. Most calculators hold the GIL, and gain little.

    Attributes
    ----------
    relevance_ : DataFrame or None
        With `select`, each candidate's ``p_value`` and whether it is ``relevant``.

    Examples
    --------
    >>> from skaffect import signal_frame
    >>> from skaffect.features import TsfreshFeatures
    >>> X = signal_frame({"eda": [[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10]]}, rates=4)
    >>> step = TsfreshFeatures({"mean": None, "quantile": [{"q": 0.9}]})
    >>> step.fit_transform(X).iloc[0].to_dict()
    {'eda_mean': 5.0, 'eda_quantile__q_0.9': 9.0}
    """

    settings: str | Mapping[str | Callable[..., Any], Any] = parameter(
        "efficient", StrOptions(set(PRESETS)), Mapping, kw_only=False
    )
    features: Names = None
    select: bool = parameter(False, "boolean")
    fdr_level: float = parameter(0.05, Interval(Real, 0, 1, closed="right"))
    task: str = parameter("auto", StrOptions({"auto", "classification", "regression"}))
    max_length: int = 20_000

    @property
    def step_tags(self) -> StepTags:
        """What the step does with these parameters."""
        return StepTags(learns=bool(self.select))

    def fit(self, X: Rows, y: Rows | None = None) -> Self:
        """Check the settings; with `select`, learn the relevant features from one label a row."""
        if not self.select:
            return super().fit(X, y)
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Rows, y: Rows | None = None) -> Any:
        """Fit the step to `X` and apply it, computing each feature once."""
        result = super().fit_transform(X, y)
        if not self.select:
            return result
        names, plain = list(self.units_), isinstance(result, np.ndarray)
        table = pd.DataFrame(result if plain else result[names].to_numpy(), columns=names)
        self.relevance_: Any = self._relevance(table, *self._labels(y, len(table)))
        kept = self.relevance_["relevant"].to_numpy(copy=True)
        if not kept.any():
            best = self.relevance_["p_value"].fillna(np.inf).argmin()
            kept[best] = True
            warnings.warn(
                f"TsfreshFeatures found no relevant feature at fdr_level={self.fdr_level:g}, and "
                f"keeps only {names[best]!r}. Raise fdr_level, add rows, or set select=False.",
                stacklevel=2,
            )
        self.units_ = dict.fromkeys(table.columns[kept], "")
        return result[:, kept] if plain else result[self._names_out()]

    def _fit(self, frame: pd.DataFrame, y: Any) -> None:
        if self.select:
            self._labels(y, len(frame), has_level(frame, "row"))  # before the long computation
        self.relevance_ = None
        with quiet():
            read: Any = read_preset if isinstance(self.settings, str) else read_settings
            self._calculators: tuple[Calculator, ...] = read(self.settings)
        if not self._calculators:
            raise ValueError(
                "TsfreshFeatures expected settings with a calculator that needs no time index; "
                f"got {list(self.settings)}. Add one, or name a preset: {PRESETS}."
            )
        super()._fit(frame, y)

    def _labels(self, y: Any, n_rows: int, windowed: bool = False) -> tuple[pd.Series, str]:
        """Return the labels that are present, as numbers indexed by position, and the task."""
        if y is None:
            raise ValueError(
                "TsfreshFeatures(select=True) requires y to be passed, but the target y is None. "
                "Call fit(X, y), or set select=False."
            )
        values = np.asarray(y, object)
        if values.shape not in ((n_rows,), (n_rows, 1)):
            cause = "Windower makes more rows than labels: use" if windowed else "For windows, use"
            raise ValueError(
                f"TsfreshFeatures(select=True) expected one label for each of {n_rows} rows; got y "
                f"of shape {values.shape}. {cause} make_windows before the Pipeline, or set "
                "select=False and put a selector inside WindowClassifier."
            )
        labels = pd.Series(values.ravel()).dropna().infer_objects()
        task = self.task
        if task == "auto":
            task = "regression" if labels.dtype.kind == "f" else "classification"
        if task == "classification":
            return pd.Series(labels.factorize()[0], labels.index), task
        if labels.dtype.kind not in "biuf":
            raise ValueError(
                f"TsfreshFeatures expected numbers in y for regression; got {values.flat[0]!r}. "
                "Set task='classification'."
            )
        return labels.astype(float), task

    def _relevance(self, table: pd.DataFrame, labels: pd.Series, task: str) -> pd.DataFrame:
        known = table.loc[labels.index].dropna(how="all")
        labels = labels.loc[known.index]
        if labels.nunique() < 2:
            raise ValueError(
                "TsfreshFeatures(select=True) expected two or more classes or values among the "
                f"rows that have features; got {labels.nunique()} class in {len(known)} sample(s). "
                "Check y and the rows' lengths, or set select=False."
            )
        with quiet():
            found = tsfresh_module("tsfresh.feature_selection.relevance").calculate_relevance_table(
                known.fillna(known.median().fillna(0)),
                labels,
                ml_task=task,
                fdr_level=self.fdr_level,
                n_jobs=0,
            )
        return found.loc[table.columns, ["p_value", "relevant"]].astype({"relevant": bool})

    def _groups_of(self, wanted: Callable[[str], bool]) -> list[Group]:
        groups = []
        for calculator in self._calculators:
            if features := [f for f in calculator.features if wanted(f.name)]:
                units = {feature.name: "" for feature in features}
                measure = calculator.measure(features)
                groups.append(self._group(units, measure, calculator.quadratic))
        return groups

    def _groups(self, source: Source) -> list[Group]:
        return self._groups_of(lambda name: True)

    def _chosen_groups(self, source: Source) -> list[Group]:
        return self._groups_of(lambda name: f"{source.prefix}_{name}" in self.units_)

    def _transform(self, frame: pd.DataFrame) -> pd.DataFrame:
        with quiet():  # once, around all the threads
            return super()._transform(frame)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = bool(self.select)
        return tags
