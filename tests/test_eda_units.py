"""EDA that comes in counts or ohms does not pass for microsiemens."""

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline

from skaffect import from_array, io, signal_frame
from skaffect.features import EDAFeatures, PhysioFeatures
from skaffect.preprocessing import Butterworth, EDADecomposer

SKIN = 3 + 0.2 * np.sin(np.arange(480) / 20)
RAW = {"counts": np.round(164 * SKIN), "few counts": np.round(40 * SKIN), "ohms": 1e6 / SKIN}


@pytest.mark.parametrize("x", RAW.values(), ids=RAW)
def test_arrays_and_tables_are_refused_alike(x):
    calls = [
        lambda: io.from_wide(pd.DataFrame({"eda": x}), 4),
        lambda: EDAFeatures().fit(signal_frame({"eda": [SKIN, None, x, []]}, 4)),
        lambda: EDADecomposer().fit(from_array([x], 4, "eda")),
        lambda: EDAFeatures(rate=4).fit([x]),
        lambda: make_pipeline(Butterworth(highpass=0.05), PhysioFeatures()).fit(
            signal_frame({"eda": x}, 4)
        ),
    ]
    for call in calls:
        with pytest.raises(ValueError, match=r"in µS, but .*units="):
            call()


def test_a_fitted_step_refuses_them_too():
    for fitted, X in [
        (EDAFeatures().fit(signal_frame({"eda": SKIN}, 4)), signal_frame({"eda": RAW["ohms"]}, 4)),
        (EDAFeatures(rate=4).fit([SKIN]), [RAW["ohms"]]),
    ]:
        with pytest.raises(ValueError, match="unknown unit"):
            fitted.transform(X)


def test_a_resistance_by_name_needs_its_unit():
    with pytest.raises(ValueError, match="a resistance"):
        EDAFeatures().fit(signal_frame({"GSR_resistance": 1e3 / SKIN / 2}, 4))


@pytest.mark.parametrize(
    ("x", "unit", "mean"),
    [
        (1e6 / SKIN, "Ohm", 1),
        (1e3 / SKIN, "kΩ", 1),
        (200 * SKIN, "a.u.", 200),
        (200 * SKIN, "µS", 200),
    ],
)
def test_a_stated_unit_is_believed(x, unit, mean):
    features = EDAFeatures("mean").fit_transform(signal_frame({"eda": x}, 4, units=unit))
    assert features.iloc[0, 0] == pytest.approx(mean * SKIN.mean())


def test_spikes_and_gaps_are_still_microsiemens():
    x = np.where(np.arange(480) % 7, SKIN, 1e4)
    x[:300] = np.nan
    assert signal_frame({"eda": [x, np.full(99, np.nan)]}, 4)["eda"].dtype.unit == "µS"
