"""The base class of feature steps, which supply only groups of features."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import field
from difflib import get_close_matches
from functools import lru_cache
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from .._constraints import FRACTION, NAMES, Columns, StrOptions
from .._dsp.gaps import bridged, finite
from .._dsp.jit import Array
from .._frame.columns import (
    Dtypes,
    KnownKinds,
    array_of,
    describe,
    kind_of,
    report_unknown_kinds,
    select_columns,
)
from .._frame.feature_units import record_units
from .._frame.kinds import KINDS
from .._frame.plausible import refuse_codes
from .._frame.threads import map_chunks
from .._frame.timing import warn_of_other_length
from .base import FrameStep, on_row
from .definition import component, parameter
from .sources import Row, Source, find_sources, iterate_rows
from .tags import StepTags

MIN_COVERAGE = 0.75  # of a row's samples, by default


Names = str | Sequence[str] | None


class Group(NamedTuple):
    """Features that are computed together.

    `units` has each feature's unit by its name: ``"@"`` stands for the signal's own, ``"1"`` for
    none, and ``""`` for one that is not known. `compute` returns a value for each, or None where
    the row supports none. A `quadratic` group compares all pairs of samples, so its step has a
    ``max_length``. The `hidden` features are those that nobody asked for.
    """

    units: Mapping[str, str]
    compute: Callable[[Row], Any]
    quadratic: bool = False
    hidden: frozenset[str] = frozenset()

    @property
    def names(self) -> list[str]:
        return [name for name in self.units if name not in self.hidden]


def keep_only(groups: Iterable[Group], wanted: Callable[[str], bool]) -> list[Group]:
    """Return the groups that have a wanted feature, with the others hidden."""
    masked = (
        group._replace(hidden=group.hidden.union(n for n in group.units if not wanted(n)))
        for group in groups
    )
    return [group for group in masked if group.names]


# A row's samples, the finite ones among them, and their rate.
Covered = tuple[Array, Array, float]


def covered(x: Array, rate: float, min_coverage: float) -> Covered | None:
    """Return a row with its finite samples; None unless they are two, and `min_coverage` of all."""
    values = finite(x)
    return (x, values, rate) if len(values) >= max(min_coverage * len(x), 2) else None


def _in_order(found: Any, names: tuple[str, ...], step: str) -> Array:
    """Return what users' code has computed as one number for each name."""
    is_named = isinstance(found, Mapping | pd.DataFrame | pd.Series)
    if is_named and (absent := [name for name in names if name not in found]):
        raise ValueError(f"{step} expected values for {absent}, got them for {list(found.keys())}.")
    values = np.ravel(np.array([found[name] for name in names] if is_named else found, float))
    if len(values) != len(names):
        raise ValueError(f"{step} expected a number for each of {list(names)}, got {len(values)}.")
    return values


@lru_cache(maxsize=32)
def _column_index(names: tuple[Any, ...]) -> pd.Index:
    """Building one takes as long as a window's features do."""
    return pd.Index(list(names))


@component
class FeatureStep(FrameStep):
    """The base of a step that turns each row's signals into floats named ``<column>_<feature>``.

    A subclass has the dict ``units``, with the unit of each feature by its name. In it ``"@"``
    stands for the signal's unit, and ``"1"`` for none. It defines ``_compute(samples, rate)``,
    which gets rows and returns values as `skaffect.features.FunctionFeatures`' function does.

    Parameters
    ----------
    features : list of str, optional
        Compute only these.
    min_coverage : float, default=0.75
        The share of a row's samples that must be present, or its features are NaN.
    columns : str or list of str, optional
        Names or kinds of the columns to read; by default all that the step can use.
    remainder : {"drop", "passthrough"}, default="drop"
        What becomes of the other columns.
    rate : float, optional
        Samples per second, for plain arrays only.
    n_jobs : int, optional
        Threads that share the rows.

    Attributes
    ----------
    units_ : dict
        The unit of each computed column: ``"1"`` for a plain number, and empty if it is not known.

    Examples
    --------
    >>> from skaffect.base import FeatureStep
    >>> class Peak(FeatureStep):
    ...     units = {"height": "@", "time": "s"}
    ...     def _compute(self, samples, rate):
    ...         return samples.max(), samples.argmax() / rate
    >>> Peak(rate=4).fit_transform([[1, 2, 5, 3]])
    array([[5. , 0.5]])
    """

    features: Names = parameter(None, *NAMES, kw_only=False)
    min_coverage: float = parameter(MIN_COVERAGE, FRACTION)
    columns: Columns = None
    remainder: str = parameter("drop", StrOptions({"drop", "passthrough"}))
    rate: float | None = None
    n_jobs: int | None = None
    max_length: int = field(init=False)

    units: ClassVar[Mapping[str, str]] = {}
    step_tags: ClassVar[Any] = StepTags(draws_at_random=None)
    _parameter_constraints: ClassVar = FrameStep._parameter_constraints
    # Those that the step reads; a plain array is taken for the first.
    _kinds: ClassVar[tuple[str, ...]] = ("other", *KINDS)
    # Whether tonic and phasic columns belong to their EDA, or are signals like any other.
    _attaches_parts: ClassVar[bool] = False
    _wants_one_heart: ClassVar[bool] = False  # and so no PPG beside an ECG, unless it is asked for
    _is_whole_system: ClassVar[bool] = False  # which, like a recipe, guards against labels in X

    def _compute(self, samples: Array, rate: float) -> Any:
        raise NotImplementedError

    def _find_sources(self, dtypes: Dtypes) -> dict[Any, Source]:
        return find_sources(dtypes, self._attaches_parts)

    def _takes(self, source: Source) -> bool:
        is_spare = source.kind == "ppg" and self._wants_one_heart and self.columns is None
        is_spare = is_spare and "ecg" in map(kind_of, self.dtypes_.values())
        return source.kind in self._kinds and not is_spare

    def _array_kind(self) -> str:
        return self._kinds[0]

    def _groups(self, source: Source) -> list[Group]:
        """Return all features of `source`, or raise if the parameters do not suit it."""
        names = tuple(self.units)

        def compute(row: Row) -> Any:
            if not covered(row.samples, rate := row.dtype.rate, self.min_coverage):
                return None
            found = on_row(self._compute, bridged(row.samples), rate, source.signal, failed=None)
            return None if found is None else _in_order(found, names, type(self).__name__)

        return [Group(self.units, compute)]

    def _wanted_features(self) -> list[str] | None:
        if self.features is None:
            return None
        return [self.features] if isinstance(self.features, str) else list(self.features)

    def _chosen_groups(self, source: Source) -> list[Group]:
        wanted, groups = self._wanted_features(), self._groups(source)
        if wanted is None:
            return groups
        return keep_only(groups, lambda name: name in wanted or f"{source.prefix}_{name}" in wanted)

    def _select(self, dtypes: Dtypes) -> list[Any]:
        sources = self._find_sources(dtypes)
        asked: Any = [self.columns] if isinstance(self.columns, str) else self.columns
        if asked is not None and not callable(asked):
            beats_only = {s.prefix: s.beats for s in sources.values() if s.signal is None}
            asked = [item if item in dtypes else beats_only.get(item, item) for item in asked]
        taken = [name for name, source in sources.items() if self._takes(source)]
        names = select_columns(dtypes, asked, taken, type(self).__name__, self._wanted)
        if self._is_whole_system and asked is None:
            report_unknown_kinds(dtypes, names, type(self).__name__)
        self._sources = list(dict.fromkeys(sources[name] for name in names))
        return [name for source in self._sources for name in source.columns]

    def _fit(self, frame: pd.DataFrame, y: Any) -> None:
        step, wanted = type(self).__name__, self._wanted_features()
        if isinstance(self.columns, KnownKinds) or (self._is_whole_system and self.columns is None):
            for name in (source.signal for source in self._sources if source.signal is not None):
                refuse_codes(name, array_of(frame, name).samples(), step)
        found: list[tuple[str, str]] = []
        known: dict[str, str] = {}
        for source in self._sources:
            units = {n: group.units[n] for group in self._groups(source) for n in group.names}
            known |= units
            asked = units if wanted is None else wanted
            short = (n if n in units else str(n).removeprefix(f"{source.prefix}_") for n in asked)
            chosen = (name for name in dict.fromkeys(short) if name in units)
            found += [(f"{source.prefix}_{n}", source.spell_unit(units[n])) for n in chosen]
        self.units_ = dict(found)
        for name in wanted or ():
            if name not in known and name not in self.units_:
                close = get_close_matches(str(name).lower(), known, 1)
                hint = f" Did you mean {close[0]!r}?" if close else ""
                raise ValueError(f"{step} has no feature {name!r}.{hint} It has {list(known)}.")
        if not self.units_:
            used = {name: self.dtypes_[name] for name in self.columns_}
            raise ValueError(f"{step} has no features to give for {describe(used)}.")
        names_out = _column_index((*(name for name, _ in found), *self._passed_columns()))
        if names_out.has_duplicates:
            raise ValueError(
                f"{step} would name two columns {names_out[names_out.duplicated()][0]!r}. "
                "Rename one of the input's columns."
            )

    def _as_fitted_frame(self, X: Any) -> tuple[pd.DataFrame, int | None]:
        frame, ndim = super()._as_fitted_frame(X)
        warn_of_other_length(self._row_timing, frame, type(self).__name__)
        return frame, ndim

    def _check_lengths(self, frame: pd.DataFrame, source: Source) -> None:
        name = source.columns[0]
        if (longest := frame[name].array.lengths.max(initial=0)) > self.max_length:
            raise ValueError(
                f"{type(self).__name__} compares all pairs of samples, and expected rows of at "
                f"most {self.max_length:,}; {name!r} has one of {longest:,}. Lower its rate with "
                "Resampler, cut it into windows, or raise max_length."
            )

    def _passed_columns(self) -> list[Any]:
        passes = self.remainder == "passthrough"
        left = [name for name in self.dtypes_ if passes and name not in self.columns_]
        # A recipe's later steps take numbers, so the signals that it leaves out go no further.
        is_recipe = isinstance(self.columns, KnownKinds)
        return [name for name in left if not (is_recipe and kind_of(self.dtypes_[name]))]

    def _names_added(self) -> list[Any]:
        return list(self.units_)

    def _names_out(self) -> list[Any]:
        return [*self.units_, *self._passed_columns()]

    def _transform(self, frame: pd.DataFrame) -> pd.DataFrame:
        arrays = {name: array_of(frame, name) for name in self.columns_}
        places: dict[str, int] = {}
        plan, width = [], 0
        for source in self._sources:
            slots = []
            groups = self._chosen_groups(source)
            if any(group.quadratic for group in groups):
                self._check_lengths(frame, source)
            for group in groups:
                slots.append((slice(width, width + len(group.units)), group.compute))
                for place, name in enumerate(group.units, width):
                    if name not in group.hidden:
                        places[f"{source.prefix}_{name}"] = place
                width += len(group.units)
            if slots:
                plan.append((source, slots))
        table = np.full((len(frame), width), np.nan)

        def work(rows: slice) -> None:
            with np.errstate(all="ignore"):
                for source, slots in plan:
                    for out, row in zip(
                        table[rows], iterate_rows(source, arrays, rows), strict=True
                    ):
                        for place, compute in slots:
                            if (values := compute(row)) is not None:
                                out[place] = values

        map_chunks(work, len(frame), self.n_jobs)
        table = table[:, [places[name] for name in self.units_]]
        table[np.isinf(table)] = np.nan
        columns = _column_index(tuple(self.units_)).view()
        result = pd.DataFrame(table, frame.index, columns, copy=False)
        if passed := self._passed_columns():
            result = pd.concat([result, frame[passed]], axis=1)
        return record_units(result, self.units_, table, frame if passed else None)

    def _to_array(self, result: pd.DataFrame, ndim: int) -> Array:
        computed = result[list(self.units_)] if self._passed_columns() else result
        return computed.to_numpy(copy=True)
