"""A later change to the caller's data never reaches a frame, and tables of other libraries."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from skaffect import Beats, Signal, SignalDtype, from_array, io, signal_frame
from skaffect.preprocessing import EDADecomposer
from skaffect.windowing import Trimmer, Windower


def read_only(x):
    view = x.view()
    view.flags.writeable = False
    return view


def table(x, **more):
    return pd.DataFrame({"eda": x, **more}, copy=False)


def first(X):
    return X.iloc[0, 0]


TIMES = np.arange(40) / 4
MAKERS = {
    "from_array": lambda x, **p: first(from_array(x[None], 4, "eda", **p)),
    "from_array of a read-only view": lambda x: first(from_array(read_only(x)[None], 4, "eda")),
    "from_array of a table": lambda x: first(from_array(pd.DataFrame(x[None], copy=False), 4, "a")),
    "from_wide": lambda x, **p: first(io.from_wide(table(x), 4, **p)),
    "from_wide with times": lambda x: first(io.from_wide(table(x, time=TIMES))),
    "from_long": lambda x: first(io.from_long(table(x, channel="eda"), 4, value="eda")),
    "signal_frame": lambda x: first(signal_frame({"eda": x}, 4)),
    "Signal": lambda x, **p: Signal(x, SignalDtype(4, "eda"), **p),
    "Beats": Beats,
    "Windower": lambda x: first(Windower(10, rate=4).fit_transform(x[None])),
    "Trimmer": lambda x: first(Trimmer(rate=4).fit_transform(np.broadcast_to(x, (1, 1, 40)))),
    "EDADecomposer": lambda x: first(EDADecomposer(rate=4).fit_transform(x[None])),
}


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("name", MAKERS)
def test_a_later_change_does_not_reach_the_cell(name, dtype):
    cell = MAKERS[name](x := np.arange(1, 41, dtype=dtype))
    x[:] = 0
    np.testing.assert_array_equal(cell, np.arange(1, 41))


@pytest.mark.parametrize("name", ["from_array", "from_wide", "Signal"])
def test_memory_is_shared_on_request(name):
    x = np.arange(1.0, 41)
    assert np.shares_memory(np.asarray(MAKERS[name](x, copy=False)), x)


@pytest.mark.parametrize("mode", ["r", "r+", "c"])
def test_only_a_map_that_can_be_written_to_is_copied(tmp_path, mode):
    np.save(tmp_path / "a.npy", np.ones(40))
    x = np.load(tmp_path / "a.npy", mmap_mode=mode)
    assert np.shares_memory(np.asarray(MAKERS["from_array"](x)), x) == (mode == "r")


@pytest.mark.parametrize("n_rows", [1, 3])
def test_the_index_and_an_exported_array_are_apart_too(n_rows):
    names = np.arange(n_rows)
    X = from_array(np.ones((n_rows, 8)), 4, "eda", subject=names, recording=names)
    names[:] = io.to_array(X)[:] = 9
    assert (X.index[0], first(X)[0]) == ((0, 0), 1)


@pytest.mark.parametrize("library", ["arrow", "polars"])
def test_tables_of_other_libraries(library):
    convert = pa.table if library == "arrow" else pytest.importorskip("polars").DataFrame
    wide = {"subject": ["ann"] * 40, "time": TIMES, "eda": TIMES + 1}
    expected = io.from_wide(pd.DataFrame(wide))
    assert io.from_wide(convert(wide)).equals(expected)
    assert io.from_long(convert(wide | {"channel": ["eda"] * 40}), value="eda").equals(expected)
    with pytest.raises(TypeError, match="pandas, polars or Arrow, got a ndarray"):
        io.from_wide(np.ones((3, 2)), 4)
