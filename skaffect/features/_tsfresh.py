"""The features of tsfresh, and its selection of the relevant ones."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from functools import cache
from numbers import Real
from threading import RLock
from types import ModuleType
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from scipy.spatial import KDTree
from sklearn.utils import Tags

from .._dsp.jit import Array, read_only
from .._extras import import_extra
from .._frame.index import has_level
from .._nonlinear.templates import MAX_ORDER, approximate_entropy
from .._sklearn_compat import Interval, StrOptions
from ._base import MIN_COVERAGE, Group
from ._series import SeriesStep
from ._sources import Source

_PRESETS = ("minimal", "efficient", "comprehensive")
_CALCULATORS = "tsfresh.feature_extraction.feature_calculators"
_PROBE_LENGTH = 256
_NOISY_MODULES = r"(tsfresh|statsmodels|stumpy|pywt|scipy|numpy|pandas|skaffect)\b"
_FILTERS_LOCK = RLock()

# The fewest values for the calculators that answer a shorter series with a stand-in of 0.
_FEWEST_VALUES: dict[str, Callable[[Any], int]] = {
    "approximate_entropy": lambda setting: setting["m"] + 2,
    "ar_coefficient": lambda setting: 2 * setting["k"] + 2,
    "c3": lambda setting: 2 * setting["lag"] + 1,
    "time_reversal_asymmetry_statistic": lambda setting: 2 * setting["lag"] + 1,
}


@contextmanager
def _quiet() -> Iterator[None]:
    """Hide what the calculators say about odd rows, and then restore the warning filters.

    The filters belong to the process, so calls take turns, lest one restore another's. That
    costs little, as the calculators hold the GIL.
    """
    with _FILTERS_LOCK, warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.filterwarnings("ignore", module=_NOISY_MODULES)
        yield


def _tsfresh(module: str) -> ModuleType:
    with _quiet():  # importing statsmodels adds filters
        import_extra("tsfresh", "series")
        return import_extra(module, "series")


def _approximate_entropy(x: Array, m: int, r: float) -> float:
    if not 1 <= m <= MAX_ORDER:
        raise ValueError(f"m must be from 1 to {MAX_ORDER}")
    return abs(approximate_entropy(read_only(x), int(m), float(r)))


def _sample_entropy(x: Array) -> float:
    """Count, as tsfresh does, the last pair of samples too, though it has no third."""
    trees = [KDTree(sliding_window_view(x, length)) for length in (2, 3)]
    pairs, triples = (t.count_neighbors(t, 0.2 * x.std(), p=np.inf) - t.n for t in trees)
    return np.log(np.divide(pairs, triples))


def _change_quantiles(x: Array, ql: float, qh: float, isabs: bool, f_agg: str) -> float:
    low, high = np.quantile(x, [ql, qh])
    inside = (low <= x) & (x <= high)
    changes = np.diff(x)[inside[1:] & inside[:-1]]
    if ql >= qh or not len(changes):
        return 0.0
    return getattr(np, f_agg)(np.abs(changes) if isabs else changes)


def _lempel_ziv_complexity(x: Array, bins: int) -> float:
    symbols = np.linspace(x.min(), x.max(), bins + 1)[1:].searchsorted(x)
    phrases: dict[tuple[int, int], int] = {}  # each by the number of its stem, and its last symbol
    stem = 0
    for symbol in symbols.tolist():
        key = stem, symbol
        if not (stem := phrases.get(key, 0)):
            phrases[key] = len(phrases) + 1
    return len(phrases) / len(x)


def _permutation_entropy(x: Array, tau: int, dimension: int) -> float:
    patterns = sliding_window_view(x, dimension)[::tau].argsort()
    as_bytes = np.ascontiguousarray(patterns, np.min_scalar_type(dimension))
    _, counts = np.unique(as_bytes.view(f"V{as_bytes[0].nbytes}"), return_counts=True)
    return -np.sum(counts / len(patterns) * np.log(counts / len(patterns)))


def _dickey_fuller_lag(x: Array) -> int | None:
    """Return the lag with the least AIC, from one factorisation; None if it is near singular."""
    most = min(int(np.ceil(12 * (len(x) / 100) ** 0.25)), len(x) // 2 - 2)
    changes = sliding_window_view(np.diff(x), most + 1)[:, ::-1]
    design = np.column_stack([np.ones(len(changes)), x[most:-1], changes[:, 1:], changes[:, 0]])
    factor = np.asarray(np.linalg.qr(design, mode="r"))
    pivots = np.abs(np.diag(factor))
    if len(design) < design.shape[1] or pivots.min() < 1e-9 * np.abs(factor).max():
        return None
    residuals = np.cumsum(factor[:1:-1, -1] ** 2)[::-1]
    return int(np.argmin(len(design) * np.log(residuals) + 2 * np.arange(most + 1)))


def _augmented_dickey_fuller(x: Array, param: list[Any]) -> list[tuple[str, float]]:
    by_aic = all(setting.get("autolag", "AIC") == "AIC" for setting in param)
    if not by_aic or (lag := _dickey_fuller_lag(x)) is None:
        return import_extra(_CALCULATORS, "series").augmented_dickey_fuller(x, param)
    test = import_extra("statsmodels.tsa.stattools", "series").adfuller(x, maxlag=lag, autolag=None)
    found = {"teststat": test[0], "pvalue": test[1], "usedlag": lag}
    return [(f'attr_"{s["attr"]}"__autolag_"AIC"', found.get(s["attr"], np.nan)) for s in param]


# Quicker ways to the same values, for the calculators that take most of the presets' time.
_SHORTCUTS: dict[str, Callable[..., Any]] = {
    "approximate_entropy": _approximate_entropy,
    "augmented_dickey_fuller": _augmented_dickey_fuller,
    "change_quantiles": _change_quantiles,
    "lempel_ziv_complexity": _lempel_ziv_complexity,
    "permutation_entropy": _permutation_entropy,
    "sample_entropy": _sample_entropy,
}


def _quickest(function: Any) -> Any:
    own = function.__module__ == _CALCULATORS
    return _SHORTCUTS.get(function.__name__, function) if own else function


class _Feature(NamedTuple):
    """One output of a calculator. `key` is what a combiner calls it."""

    name: str
    key: Any
    setting: Any
    fewest_values: int


class _Calculator(NamedTuple):
    """A function of tsfresh's, and what to ask it for."""

    function: Any
    features: tuple[_Feature, ...]

    @property
    def quadratic(self) -> bool:
        costly = getattr(self.function, "high_comp_cost", False)
        return costly or self.function.__name__ == "matrix_profile"

    def measure(self, wanted: list[_Feature]) -> Callable[[Array], list[float]]:
        """Return a function from a series to the `wanted` features."""
        function, quickest = self.function, _quickest(self.function)
        # Asked for lag 0 alone, this one answers NaN.
        asked = self.features if function.__name__ == "partial_autocorrelation" else wanted
        settings = list({id(feature.setting): feature.setting for feature in asked}.values())

        def combined(x: Array) -> list[float]:
            values = _attempt(lambda: dict(quickest(_argument(function, x), param=settings)), {})
            return [
                values.get(f.key, np.nan) if len(x) >= f.fewest_values else np.nan for f in wanted
            ]

        def one_by_one(x: Array) -> list[float]:
            argument = _argument(function, x)
            return [
                _attempt(quickest, np.nan, argument, **f.setting)
                if len(x) >= f.fewest_values
                else np.nan
                for f in wanted
            ]

        return combined if _is_combiner(function) else one_by_one


def _is_combiner(function: Any) -> bool:
    return getattr(function, "fctype", None) == "combiner"


def _argument(function: Any, x: Array) -> Any:
    """Return a copy of `x` in the form that `function` takes, which it is free to change."""
    return pd.Series(x, copy=True) if getattr(function, "input", None) == "pd.Series" else x.copy()


def _attempt(function: Callable[..., Any], fallback: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Return `fallback` if the call fails. Its settings passed in ``fit``, so the row is why."""
    try:
        return function(*args, **kwargs)
    except (ArithmeticError, IndexError, ValueError):
        return fallback


def _find_function(name: Any) -> Any:
    if callable(name):
        return name
    members = vars(_tsfresh(_CALCULATORS))
    if name not in members or not callable(members[name]):
        close = get_close_matches(str(name), [n for n in members if hasattr(members[n], "fctype")])
        hint = f"Did you mean {close[0]!r}?" if close else "To choose signals, use columns=."
        raise ValueError(
            f"TsfreshFeatures expected the names of tsfresh's calculators as the keys of settings; "
            f"got {name!r}. {hint}"
        )
    if not getattr(members[name], "dependency_available", True):
        raise ImportError(
            f"tsfresh's {name} needs an optional package that is not installed. "
            "Install it as tsfresh's documentation says, or take it out of settings."
        )
    return members[name]


def _try_out(function: Any, setting: Any) -> list[_Feature]:
    """Return the features of one setting, from a fixed series: only a call tells their names."""
    describe = _tsfresh("tsfresh.utilities.string_manipulation").convert_to_output_format
    stem = function.__name__
    try:
        length = _PROBE_LENGTH + (np.size(setting.get("query")) if setting else 0)
        probe = _argument(function, np.random.default_rng(0).normal(size=length))
        if _is_combiner(function):
            values = dict(function(probe, param=setting and [setting]))
        else:
            setting = setting or {}
            values = {describe(setting): _quickest(function)(probe, **setting)}
        np.fromiter(values.values(), float)
        fewest = _FEWEST_VALUES[stem](setting) if stem in _FEWEST_VALUES else 0
    except Exception as error:
        raise ValueError(
            f"TsfreshFeatures expected settings that {stem} takes; with {setting!r} it raised "
            f"{error!r}. Give it a list of dicts of its parameters, or None if it has none."
        ) from error
    return [_Feature(f"{stem}__{key}" if key else stem, key, setting, fewest) for key in values]


def _calculators(settings: Mapping[Any, Any]) -> tuple[_Calculator, ...]:
    calculators = []
    for name, choices in settings.items():
        function = _find_function(name)
        if getattr(function, "index_type", None) is not None:
            continue
        listed = (choices if isinstance(choices, list | tuple) else [choices]) or [None]
        features = {f.name: f for setting in listed for f in _try_out(function, setting)}
        calculators.append(_Calculator(function, tuple(features.values())))
    return tuple(calculators)


@cache
def _preset(name: str) -> tuple[_Calculator, ...]:
    settings = getattr(_tsfresh("tsfresh.feature_extraction"), f"{name.capitalize()}FCParameters")()
    settings.pop("matrix_profile", None)  # the columns must not depend on what is installed
    return _calculators(settings)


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
    min_coverage : float, default=0.75
        The share of a row that samples or normal intervals must fill, or its features are NaN.
    max_length : int, default=20_000
        Longer rows are refused if ``sample_entropy``, ``approximate_entropy`` or
        ``matrix_profile`` is asked for, as these compare all pairs of samples.
    columns : str or list of str, optional
        Names or kinds of the columns to read; by default every signal and beats column.
    remainder : {"drop", "passthrough"}, default="drop"
        What becomes of the other columns.
    rate : float, optional
        Samples per second, for plain arrays only.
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

    relevance_: Any

    _parameter_constraints: ClassVar = {
        **SeriesStep._parameter_constraints,
        "settings": [StrOptions(set(_PRESETS)), Mapping],
        "select": ["boolean"],
        "fdr_level": [Interval(Real, 0, 1, closed="right")],
        "task": [StrOptions({"auto", "classification", "regression"})],
    }

    def __init__(
        self,
        settings: Any = "efficient",
        *,
        features: Any = None,
        select: bool = False,
        fdr_level: float = 0.05,
        task: str = "auto",
        min_coverage: float = MIN_COVERAGE,
        max_length: int = 20_000,
        columns: Any = None,
        remainder: str = "drop",
        rate: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.settings = settings
        self.features = features
        self.select = select
        self.fdr_level = fdr_level
        self.task = task
        self.min_coverage = min_coverage
        self.max_length = max_length
        self.columns = columns
        self.remainder = remainder
        self.rate = rate
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the settings; with `select`, learn the relevant features from one label a row."""
        if not self.select:
            return super().fit(X, y)
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fit the step to `X` and apply it, computing each feature once."""
        result = super().fit_transform(X, y)
        if not self.select:
            return result
        names, plain = self._feature_names, isinstance(result, np.ndarray)
        table = pd.DataFrame(result if plain else result[names].to_numpy(), columns=names)
        self.relevance_ = self._relevance(table, *self._labels(y, len(table)))
        kept = self.relevance_["relevant"].to_numpy(copy=True)
        if not kept.any():
            best = self.relevance_["p_value"].fillna(np.inf).argmin()
            kept[best] = True
            warnings.warn(
                f"TsfreshFeatures found no relevant feature at fdr_level={self.fdr_level:g}, and "
                f"keeps only {names[best]!r}. Raise fdr_level, add rows, or set select=False.",
                stacklevel=2,
            )
        self._feature_names = table.columns[kept].tolist()
        return result[:, kept] if plain else result[self._names_out()]

    def _fit(self, frame: pd.DataFrame, y: Any) -> None:
        if self.select:
            self._labels(y, len(frame), has_level(frame, "row"))  # before the long computation
        self.relevance_ = None
        with _quiet():
            read: Any = _preset if isinstance(self.settings, str) else _calculators
            self._calculators: tuple[_Calculator, ...] = read(self.settings)
        if not self._calculators:
            raise ValueError(
                "TsfreshFeatures expected settings with a calculator that needs no time index; "
                f"got {list(self.settings)}. Add one, or name a preset: {_PRESETS}."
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
        with _quiet():
            found = _tsfresh("tsfresh.feature_selection.relevance").calculate_relevance_table(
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
                names = tuple(feature.name for feature in features)
                groups.append(
                    self._group(names, calculator.measure(features), calculator.quadratic)
                )
        return groups

    def _groups(self, source: Source) -> list[Group]:
        return self._groups_of(lambda name: True)

    def _chosen_groups(self, source: Source) -> list[Group]:
        chosen = set(self._feature_names)
        return self._groups_of(lambda name: f"{source.prefix}_{name}" in chosen)

    def _transform(self, frame: pd.DataFrame) -> pd.DataFrame:
        with _quiet():  # once, around all the threads
            return super()._transform(frame)

    def _why_not_cacheable(self) -> str | None:
        return "learns which features are relevant" if self.select else None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = bool(self.select)
        return tags
