"""European Data Format files."""

import warnings
from collections.abc import Mapping
from pathlib import Path

from .._extras import import_extra
from .._frame.signal import Signal, SignalDtype


def read_edf_signals(path: Path, kinds: Mapping[str, str]) -> dict[str, Signal]:
    """Return the signals whose labels `kinds` gives a kind for, in their physical units."""
    edfio = import_extra("edfio", "io")
    try:
        # edfio only warns of a file that is cut short or lacks its calibration.
        with warnings.catch_warnings(action="error", category=UserWarning):
            edf = edfio.read_edf(path)
            signals = {
                s.label: Signal(
                    s.data, SignalDtype(s.sampling_frequency, kinds[s.label], s.physical_dimension)
                )
                for s in edf.signals
                if s.label in kinds
            }
    except (ValueError, LookupError, ArithmeticError, UserWarning) as error:
        raise ValueError(
            f"Expected an EDF file, but {path} is cut short or damaged ({error}). Fetch it again."
        ) from error
    if absent := [label for label in kinds if label not in signals]:
        raise ValueError(
            f"Expected the signal {absent[0]!r} in {path}, which has {list(edf.labels)}. "
            "Ask for other channels, or use the complete file."
        )
    return signals
