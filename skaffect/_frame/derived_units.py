"""The kind and unit of what arithmetic makes of signals."""

import re
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from .kinds import (
    ARBITRARY_UNIT,
    STANDARD_UNITS,
    in_volts,
    is_proportional,
    needs_conversion,
    to_standard_unit,
)

# The operands of these ufuncs are in one unit, and so is the result.
_SAME_UNIT = {
    *(np.add, np.subtract, np.hypot, np.maximum, np.minimum, np.fmax, np.fmin, np.remainder),
    *(np.negative, np.positive, np.absolute, np.fabs, np.rint, np.floor, np.ceil, np.trunc),
}
_EXPONENTS: dict[np.ufunc, float] = {
    np.square: 2,
    np.sqrt: 1 / 2,
    np.cbrt: 1 / 3,
    np.reciprocal: -1,
}
_NO_UNIT = "1"


def _term(unit: str) -> str:
    return unit if re.fullmatch(r"[\w°.]+", unit) else f"({unit})"


def _base_and_exponent(dtype: Any) -> tuple[str, Fraction]:
    """Return a unit such as ``g^2`` in its two parts. Acceleration's base always tells its kind."""
    unit = dtype.unit or ARBITRARY_UNIT
    if dtype.signal_kind == "acc" and unit != "g":
        return f"acc in {unit}", Fraction(1)
    match = re.fullmatch(r"(?:([\w°.]+)|\((.+)\))\^(-?\d+(?:/[1-9]\d*)?)", unit)
    return (match[1] or match[2], Fraction(match[3])) if match else (unit, Fraction(1))


def _product(factors: list[tuple[Any, float]]) -> tuple[str, str]:
    """Return the kind and unit of a product of signals' dtypes, each raised to a power."""
    powers: dict[str, Fraction] = {}
    for dtype, power in factors:
        base, exponent = _base_and_exponent(dtype)
        powers[base] = powers.get(base, 0) + exponent * Fraction(power).limit_denominator()
    powers = {base: power for base, power in powers.items() if power and base != _NO_UNIT}
    if list(powers.values()) == [1]:
        (unit,) = powers
        is_acceleration = unit == "g" or unit.startswith("acc in ")
        return ("acc", unit.removeprefix("acc in ")) if is_acceleration else ("other", unit)
    terms = [_term(base) + f"^{power}" * (power != 1) for base, power in powers.items()]
    return "other", "·".join(sorted(terms)) or _NO_UNIT


def _shared(dtypes: list[Any]) -> tuple[str, str | None]:
    """Return the kind and unit of a sum of signals. An unstated unit matches any."""
    first, last = dtypes[0], dtypes[-1]
    if first.unit and last.unit and first.unit != last.unit:
        unitless = first._with_unit(ARBITRARY_UNIT)
        raise ValueError(
            f"Expected signals in one unit, or in units that convert; got {first} and {last}. To "
            f'combine them anyway, give up both units, as in astype("{unitless}").'
        )
    # A difference of °F or of ohms must not be converted later as if it were a level.
    kind = first.signal_kind
    keeps_kind = kind == last.signal_kind and is_proportional(kind, first.unit)
    return kind if keeps_kind else "other", first.unit or last.unit


def _converted(x: Any, dtypes: list[Any]) -> tuple[Any, Callable[..., Any]]:
    """Return an operand as it enters the ufunc, and the function that converts its values."""
    if isinstance(x, np.ndarray):
        return x, np.asarray
    kind, first = x.signal_kind, dtypes[0]
    if in_volts(x.unit) and in_volts(first.unit):
        gain = in_volts(x.unit) / in_volts(first.unit)
        return x._with_unit(first.unit), partial(np.multiply, gain)
    is_mixed = first.unit != dtypes[-1].unit
    is_mixed |= len(dtypes) > 1 and not is_proportional(kind, x.unit)
    if needs_conversion(kind, x.unit) and is_mixed:
        return x._with_unit(STANDARD_UNITS[kind]), partial(to_standard_unit, kind=kind, unit=x.unit)
    return x, np.asarray


def result_unit(
    ufunc: np.ufunc, operands: Sequence[Any]
) -> tuple[str, str | None, tuple[Any, ...]]:
    """Return the result's kind and unit, and for each operand a function that converts its values.

    An operand is a signal's dtype, or an array of plain numbers.
    """
    dtypes = [x for x in operands if not isinstance(x, np.ndarray)]
    is_scaled = len(dtypes) == 1 and (
        ufunc is np.multiply or (ufunc is np.divide and operands[0] is dtypes[0])
    )
    keeps_unit = is_scaled or ufunc in _SAME_UNIT
    operands, conversions = zip(*(_converted(x, dtypes) for x in operands), strict=True)
    dtypes = [x for x in operands if not isinstance(x, np.ndarray)]
    exponent = _EXPONENTS.get(ufunc)
    if ufunc in (np.power, np.float_power) and isinstance(power := operands[1], np.ndarray):
        exponent = float(power) if power.ndim == 0 and np.isfinite(power) else None
    if keeps_unit or exponent == 1:
        return *_shared(dtypes), conversions
    if exponent is not None:
        return *_product([(dtypes[0], exponent)]), conversions
    if ufunc in (np.multiply, np.divide):
        factors = zip(operands, (1, 1 if ufunc is np.multiply else -1), strict=True)
        return *_product([f for f in factors if not isinstance(f[0], np.ndarray)]), conversions
    units = ", ".join(dtype.unit or ARBITRARY_UNIT for dtype in dtypes)
    return "other", f"{ufunc.__name__}({units})", conversions
