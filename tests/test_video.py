"""Videos that are written here with known frames and times, and the column that holds them."""

import gc
import multiprocessing
import os
import pickle
import shutil
import wave

import av
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks._videos import write_video
from skaffect.vision import from_images, read_video

COUNT = 60
FORMATS = {
    "h264.mp4": {"g": "12", "bf": "3", "b_strategy": "0"},
    "open-gop.mp4": {"x264-params": "keyint=12:open-gop=1:bframes=3:b-adapt=0:scenecut=0"},
    "h264.mkv": {"g": "12"},
    "h264.ts": {"g": "12"},
    "h264.avi": {"g": "12", "bf": "2", "b_strategy": "0"},
    "open-gop.avi": {"x264-params": "keyint=10:open-gop=1:bframes=3:b-adapt=0:scenecut=0"},
    "simple.avi": {"codec": "mpeg4", "g": "12"},
    "mpeg4.avi": {"codec": "mpeg4", "g": "12", "bf": "2"},
    "mpeg2.mpg": {"codec": "mpeg2video", "g": "12", "bf": "2"},
    "vp8.webm": {"codec": "libvpx", "g": "12"},
}


def numbered(count=COUNT):
    """Return images that show their number in binary, as six stripes."""
    bits = np.arange(count)[:, None] >> np.arange(6) & 1
    return np.tile((255 * bits).repeat(16, 1)[:, None, :, None], (1, 32, 1, 3)).astype(np.uint8)


def number_of(image):
    return int((np.asarray(image)[16, 8::16, 0] > 127) @ 2 ** np.arange(6))


def numbers_of(X):
    return [number_of(image) for _, image in sorted(X["image"].array.pixels(), key=lambda p: p[0])]


def times_of(X):
    return X.index.get_level_values("start").to_numpy()


@pytest.fixture(scope="module", params=FORMATS)
def video(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("video") / request.param
    return read_video(write_video(path, numbered(), **FORMATS[request.param]), subject="ann")


def test_every_frame_has_its_row_and_time(video):
    assert video.index.names == ["subject", "recording", "start"]
    assert video.index[0][0] == "ann"
    np.testing.assert_allclose(times_of(video), np.arange(COUNT) / 25, atol=1e-3)
    assert numbers_of(video) == list(range(COUNT))


@given(rows=st.lists(st.integers(0, COUNT - 1), min_size=1, max_size=5))
def test_any_rows_in_any_order_give_their_own_frames(video, rows):
    assert numbers_of(video.iloc[rows]) == rows
    assert [number_of(cell) for cell in video["image"].iloc[rows]] == rows


def test_variable_frame_rates_and_a_lower_rate(tmp_path):
    milliseconds = [0, 30, 100, 110, 190, 260, 700, 730, 810]
    path = write_video(tmp_path / "talk.mkv", numbered(9), milliseconds=milliseconds)
    X = read_video(path)
    assert (X.index[0][1], (times_of(X) * 1000).round().tolist()) == ("talk", milliseconds)
    assert numbers_of(read_video(path, rate=10)) == [0, 2, 4, 5, 6, 8]
    assert numbers_of(read_video(path, rate=1000)) == list(range(9))
    assert numbers_of(read_video(write_video(tmp_path / "a.mp4", numbered()), rate=1)) == [
        0,
        25,
        50,
    ]
    assert numbers_of(read_video(write_video(tmp_path / "b.mp4", numbered(50)), rate=1)) == [0, 25]


@pytest.mark.parametrize("degrees", [90, 180, -90])
def test_a_turned_camera_gives_upright_frames(degrees, tmp_path):
    """FFmpeg's display matrix turns a stored frame anticlockwise, as rot90 does."""
    upright = numbered(4)[3]
    upright[:8] = 0
    stored = np.rot90(upright, -degrees // 90).copy()
    X = read_video(write_video(tmp_path / "phone.mp4", [stored] * 3, rotation=degrees))
    assert np.abs(np.asarray(X["image"].iloc[1], float) - upright).mean() < 3


def test_the_real_clips_decode_as_in_a_plain_loop(real_data):
    for path in real_data("face-video").glob("*.*"):
        with av.open(path) as container:
            expected = [(f.time, f.to_ndarray(format="rgb24")) for f in container.decode(video=0)]
        X = read_video(path)
        np.testing.assert_allclose(
            np.diff(times_of(X)), np.diff([t for t, _ in expected]), atol=1e-6
        )
        for row in len(X) - 1, 0, 7:
            np.testing.assert_array_equal(X["image"].iloc[row], expected[row][1])


@pytest.mark.parametrize("name", ["a.mp4", "faststart.mp4", "a.mkv", "a.avi", "a.gif"])
@pytest.mark.parametrize("share", [0, 0.6, 0.9])
def test_a_truncated_file_names_itself(name, share, tmp_path, real_data):
    path, noise = tmp_path / name, np.random.default_rng(0).integers(256, size=(50, 32, 32, 3))
    if name == "a.gif":
        shutil.copy(min(real_data("face-video").glob("*.gif")), path)
    else:
        write_video(
            path,
            noise.astype(np.uint8),
            muxing={"movflags": "faststart"} if "fast" in name else None,
        )
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(ValueError, match=f"{name}.*(cut short|no video)"):
        read_video(path)


def test_a_stream_that_begins_between_key_frames(tmp_path):
    path = write_video(tmp_path / "a.ts", numbered(), g="25", sc_threshold="0")
    path.write_bytes(path.read_bytes()[188 * 20 :])
    X = read_video(path)
    assert numbers_of(X) == list(range(25, COUNT))
    np.testing.assert_allclose(np.diff(times_of(X)), 0.04)


def test_a_late_start_is_whole_until_it_is_cut(tmp_path):
    path = write_video(
        tmp_path / "a.mp4",
        numbered(),
        milliseconds=range(4000, 9000, 40),
        muxing={"movflags": "faststart"},
    )
    assert numbers_of(read_video(path)) == list(range(COUNT))
    with av.open(path) as container:
        position = list(container.demux())[20].pos
    path.write_bytes(path.read_bytes()[:position])
    with pytest.raises(ValueError, match="cut short"):
        read_video(path)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_cells_can_be_read_in_a_forked_worker(tmp_path):
    path = write_video(tmp_path / "a.mp4", numbered())
    gc.collect()
    gc.disable()  # so that the worker is the first to collect what the earlier decoders leave
    try:
        for _ in range(2):
            cells = list(read_video(path)["image"])
            assert number_of(cells[0]) == 0
        with multiprocessing.get_context("fork").Pool(1, gc.collect) as pool:
            assert pool.map_async(number_of, cells).get(30) == list(range(COUNT))
    finally:
        gc.enable()


def test_a_file_that_was_away_is_read_again(tmp_path):
    path = write_video(tmp_path / "a.mp4", numbered())
    cells = list(read_video(path)["image"])
    assert number_of(cells[5]) == 5
    away = path.rename(tmp_path / "away")
    with pytest.raises((OSError, ValueError), match=r"a\.mp4"):
        number_of(cells[0])
    away.rename(path)
    assert number_of(cells[6]) == 6


def test_other_files(tmp_path):
    (tmp_path / "notes.txt").write_text("Not a video.\n" * 500)
    (tmp_path / "notes.mp4").write_text("Not a video.\n" * 500)
    with wave.open(str(tmp_path / "voice.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(8000))
    for path in tmp_path.iterdir():
        with pytest.raises(ValueError, match=f"Expected a video in .*{path.name}"):
            read_video(path)
    with pytest.raises(FileNotFoundError):
        read_video(tmp_path / "absent.mp4")
    with pytest.raises(ValueError, match="time stamps"):
        read_video(write_video(tmp_path / "bare.h264", numbered()))
    X = read_video(write_video(tmp_path / "a.mp4", numbered()))
    write_video(tmp_path / "a.mp4", numbered(9))
    with pytest.raises(ValueError, match="has changed"):
        numbers_of(X)


def test_frames_join_split_and_travel_without_their_pixels(tmp_path):
    paths = [write_video(tmp_path / f"{k}.mp4", numbered(20)[::k]) for k in (1, -1)]
    X = pd.concat([read_video(path, subject=path.stem) for path in paths])
    assert numbers_of(X.iloc[[39, 3, 20]]) == [0, 3, 19]
    assert len(pickle.dumps(X)) < 5000
    assert b"-1.mp4" not in pickle.dumps(X[:20])
    assert pickle.loads(pickle.dumps(X)).equals(X)
    assert pd.Series(list(X["image"]), X.index, "image").equals(X["image"])
    assert X["image"].shift().isna().tolist() == [True] + [False] * 39
    assert not np.asarray(X["image"].iloc[0]).flags.writeable


def test_images_from_arrays():
    images = numbered(5)
    X = from_images(images, 2, "ann", "talk")
    assert (X.index[3], numbers_of(X)) == (("ann", "talk", 1.5), list(range(5)))
    assert np.shares_memory(np.asarray(X["image"].iloc[2]), images)
    back = pickle.loads(saved := pickle.dumps(X[3:4]))
    assert (back.equals(X[3:4]), numbers_of(back), len(saved) < 0.6 * images.nbytes) == (
        True,
        [3],
        True,
    )
    assert numbers_of(pickle.loads(pickle.dumps(pd.concat([back, X])))) == [3, 0, 1, 2, 3, 4]
    for wrong in images / 255, images[..., 0], images.transpose(0, 3, 1, 2):
        with pytest.raises(ValueError, match="uint8 of shape"):
            from_images(wrong, 2)
