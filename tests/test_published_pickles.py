import fractions
import pickle

import numpy as np
import pytest

from skaffect._formats import pickles as _pickles
from skaffect._formats.pickles import read_pickle

# As Python 2 writes {"x": np.array([1, 255], "<i2")}, with the samples in a str.
PYTHON_2 = (
    b"\x80\x02}U\x01xcnumpy.core.multiarray\n_reconstruct\ncnumpy\nndarray\nK\x00\x85U\x01b\x87R"
    b"(K\x01K\x02\x85cnumpy\ndtype\nU\x02i2K\x00K\x01\x87R(K\x03U\x01<NNNJ\xff\xff\xff\xff"
    b"J\xff\xff\xff\xffK\x00tb\x89U\x04\x01\x00\xff\x00tbs."
)
# The same in Python 2's default protocol, which is text.
PYTHON_2_TEXT = (
    b"(dp0\nS'x'\np1\ncnumpy.core.multiarray\n_reconstruct\np2\n(cnumpy\nndarray\np3\n(I0\ntp4\n"
    b"S'b'\np5\ntp6\nRp7\n(I1\n(L2L\ntp8\ncnumpy\ndtype\np9\n(S'i2'\np10\nI0\nI1\ntp11\nRp12\n"
    b"(I3\nS'<'\np13\nNNNI-1\nI-1\nI0\ntp14\nbI00\nS'\\x01\\x00\\xff\\x00'\np15\ntp16\nbs."
)


@pytest.fixture
def read(tmp_path):
    def written(data):
        (tmp_path / "study.pkl").write_bytes(data)
        return read_pickle(tmp_path / "study.pkl")

    return written


@pytest.mark.parametrize("protocol", range(6))
def test_arrays_and_containers(read, protocol):
    x = np.arange(6.0).reshape(2, 3)
    arrays = [x, x, x.T, x.astype(">i2"), x[:0], np.array(["ab", "c"]), x > 2, np.float32(2.5)]
    content = {"arrays": arrays, "plain": ("é", b"\xff", 1, None, {2.5})}
    np.testing.assert_equal(read(pickle.dumps(content, protocol)), content)


@pytest.mark.parametrize("data", [PYTHON_2, PYTHON_2_TEXT], ids=["binary", "text"])
def test_python_2(read, data):
    assert read(data)["x"].tolist() == [1, 255]


def test_buffer_must_be_as_long_as_it_claims(read):
    with pytest.raises(ValueError, match="1 of an array's 1,000,000 bytes"):
        read(b"\x80\x05" + pickle.BYTEARRAY8 + (10**6).to_bytes(8, "little") + b".")


@pytest.mark.parametrize(
    "content",
    [fractions.Fraction(1, 2), np.array([1, "a"], object), np.zeros(1, [("a", "O")]), np.ndarray],
    ids=["class", "objects", "object field", "type"],
)
def test_anything_else_is_refused(read, content):
    with pytest.raises(ValueError, match=r"plain containers, but .*study\.pkl"):
        read(pickle.dumps([content]))


def test_every_truncation_names_the_file(read):
    for size in range(len(PYTHON_2)):
        with pytest.raises(ValueError, match=r"study\.pkl is cut short"):
            read(PYTHON_2[:size])


def test_shape_must_match_the_bytes(read):
    with pytest.raises(ValueError, match="damaged"):
        read(PYTHON_2.replace(b"K\x02\x85", b"J\xff\xff\xff\x7f\x85"))


def test_size_limit(read, monkeypatch):
    monkeypatch.setattr(_pickles, "MAX_PICKLE_BYTES", 10)
    with pytest.raises(ValueError, match="at most 10 bytes"):
        read(PYTHON_2)
