"""The unit of a feature, by its name."""

import re
from typing import Any

from .._frame.columns import Dtypes, is_signal, kind_of
from .._frame.kinds import STANDARD_UNITS, has_physical_unit

# "@" stands for the signal's own unit, and "1" for none. The first that fits counts.
_OF_BEATS = {
    "1/min": r"breath_rate(_mean)?",
    "ms": r"rt_interval|(mean|median|min|max|range|iqr)_nn|sdnn|rmssd|sdsd|sd[12]|tinn"
    r"|sdann|sdnn_index|pulse_(rise_time|width)",
    "bpm": r"(mean|sd)_hr|hr_(before|after|change)|wave_rate",
    "ms²": r"(v?lf|hf|total)_power|ellipse_area",
    "%": r"pnn\d+|[lh]f_nu|(porta|guzik)_index|breath_depth",
    "Hz": r"[lh]f_peak|wave_mobility",
    "count": r"nn\d+",
    "%/s²": "stress_index",
    "1/s": "pulse_slope",
    "%/s": "envelope_slope",
    "bit": "wave_entropy",
    "@": r"pulse_amplitude|envelope_(min|max|p\d+)",
    "1": r"cvnn|cvsd|sd1_sd2|csi|cvi|lf_hf|triangular_index|(pulse|breath|envelope|wave)_\w+"
    r"|[tp]_wave(_spread)?|st_level|(muscle_)?noise",
}
_OF_SAMPLES = {
    "s": r"scr_(\w+_time|latency)|interval(_sd|_rmssd)?|(ins|ex)piration_time",
    "count": "scr_count",
    "1/min": r"(\w*scr_)?rate|phasic_zero_crossings",
    "%/s": r"\w+_change_p\d+",
    "%": r"\w+_ripple_share",
    "@ s/min": "phasic_area",
    "@/min": "ventilation",
    "@/s": r"(tonic_|phasic_|mean_abs_)?slope",
    "@²": r"\w+_power",
    "Hz": r"\w+_frequency",
    "@": r"(tonic_|phasic_)?(mean|std|min|max|range|rms|median|q[13]|iqr)"
    r"|(scr_)?amplitude(_max|_sum)?|\w+_ripple",
    "1": r"(\w+_)?(skewness|kurtosis|trend|relative|fraction|cv|ratio|coverage)|quality"
    r"|\w+_change_up|change_memory_\w+",
}


def feature_unit(name: Any, dtypes: Dtypes) -> str:
    """Return the unit of a feature of one of the columns `dtypes`; "" if it is not known."""
    prefixes = {str(column).removesuffix("_beats"): column for column in reversed(list(dtypes))}
    for prefix in sorted(prefixes, key=len, reverse=True):
        dtype, feature = dtypes[prefixes[prefix]], str(name).removeprefix(f"{prefix}_")
        kind, own = kind_of(dtype), dtype.unit if is_signal(dtype) else None
        if kind is None or feature == str(name):
            continue
        own = STANDARD_UNITS[kind] if has_physical_unit(kind, own) else own or "a.u."
        for units in [_OF_BEATS] * (kind in ("ecg", "ppg", "beats")) + [_OF_SAMPLES]:
            for unit, pattern in units.items():
                if re.fullmatch(pattern, feature):
                    return unit.replace("@", own)
    return ""
