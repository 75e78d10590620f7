"""Finding and cropping faces, their motion, and OpenFace's measures."""

import numpy as np
import pandas as pd
import pytest
import skimage
from PIL import Image
from scipy import ndimage

from skaffect.features import Deltas
from skaffect.io import read_openface
from skaffect.vision import (
    ActionUnitSelector,
    FaceCropper,
    OpticalFlowFeatures,
    from_images,
    read_video,
)

ASTRONAUT = skimage.data.astronaut()


def boxes(X):
    return X["image"].array.boxes


def overlap(a, b):
    common = np.prod((np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2])).clip(0))
    return common / (np.prod(a[2:] - a[:2]) + np.prod(b[2:] - b[:2]) - common)


@pytest.mark.parametrize("scale", [0.4, 1, 2.7])
def test_the_astronauts_face_at_any_size(scale):
    image = np.asarray(Image.fromarray(ASTRONAUT).resize((round(512 * scale),) * 2))
    (box,) = boxes(FaceCropper().fit_transform(image[None]))
    assert overlap(box / scale, np.array([176, 68, 270, 162])) > 0.8


def test_the_larger_of_two_faces_and_none_in_other_pictures():
    both = np.hstack([ASTRONAUT[:256, 100:356], ASTRONAUT[::2, ::2]])
    assert boxes(FaceCropper().fit_transform(both[None]))[0, 2] < 256
    others = [
        from_images(getattr(skimage.data, n)()[None], 1, "ann", n) for n in ("coffee", "rocket")
    ]
    with pytest.raises(ValueError, match=r"no face .*'coffee'.*'rocket'"):
        FaceCropper().fit_transform(pd.concat([*others, from_images(ASTRONAUT[None], 1, "ann")]))


def test_real_clips_agree_with_scikit_images_detector(real_data):
    cascade = skimage.feature.Cascade(skimage.data.lbp_frontal_face_cascade_filename())
    X = pd.concat(read_video(path, rate=4) for path in real_data("face-video").glob("*.*"))
    faces, agreement = FaceCropper().fit_transform(X), []
    assert faces.equals(FaceCropper(n_jobs=2).fit_transform(X))
    for cell, box in zip(X["image"], boxes(faces), strict=True):
        for f in cascade.detect_multi_scale(np.asarray(cell), 1.2, 1, (60, 60), (200, 200))[:1]:
            agreement.append(
                overlap(box, np.array([0, 0, f["width"], f["height"]]) + [f["c"], f["r"]] * 2)
            )
    assert len(agreement) > 20
    assert np.mean(np.array(agreement) > 0.6) > 0.95
    assert faces["face_found"].sum() >= 0.9 * len(agreement)


def marked(lefts, recording):
    """Return frames whose first pixel tells the detector below where the face is; 0 for none."""
    images = np.zeros((len(lefts), 40, 60, 3), np.uint8)
    images[:, 0, 0, 0] = lefts
    return from_images(images, 10, "ann", recording)


def read_mark(image):
    return [(1, 1, 2, 2), (image[0, 0, 0], 10, 20, 24)] if image[0, 0, 0] else []


def test_a_frame_without_a_face_borrows_the_nearest_box_of_its_recording():
    X = pd.concat([marked([0, 5, 0, 0, 0, 0, 9, 0], "a"), marked([0, 0, 50], "b")]).assign(age=3)
    order = np.random.default_rng(0).permutation(len(X))
    full = FaceCropper(detector=read_mark).fit_transform(X.iloc[order]).sort_index()
    assert boxes(full)[:, 0].tolist() == [5, 5, 5, 5, 9, 9, 9, 9, 50, 50, 50]
    assert np.flatnonzero(full["face_found"]).tolist() == [1, 6, 10]
    assert list(full) == ["image", "age", "face_found"]
    assert np.asarray(full["image"].iloc[-1]).shape == (24, 10, 3)
    assert boxes(FaceCropper("lower", detector=read_mark).fit_transform(X))[0].tolist() == [
        5,
        22,
        25,
        34,
    ]
    assert boxes(X)[0].tolist() == [0, 0, 60, 40]


def test_a_recording_without_a_face_can_go_missing_and_a_wrong_detector_is_named():
    X = pd.concat([marked([3, 0], "a"), marked([0, 0], "dark")])
    with pytest.warns(UserWarning, match="'dark'"):
        faces = FaceCropper(detector=read_mark, on_no_face="warn").fit_transform(X)
    assert faces["image"].isna().tolist() == [False, False, True, True]
    assert OpticalFlowFeatures().fit_transform(faces).isna().all(axis=1).tolist() == [1, 0, 1, 1]
    with pytest.raises(ValueError, match="left, top, width, height"):
        FaceCropper(detector=lambda image: [{"r": 1}]).fit_transform(X)
    with pytest.raises(ValueError, match="an image column"):
        FaceCropper().fit(pd.DataFrame({"age": [3]}))


def test_flow_is_the_known_speed_of_a_moving_picture_for_any_rows():
    shifts = np.cumsum([0, 0, 1, 2, 3])
    images = [
        ndimage.shift(ASTRONAUT[:256, 100:356], (0.6 * s, 0.8 * s, 0), order=1) for s in shifts
    ]
    faces = FaceCropper(detector=lambda _: (70, 60, 100, 100)).fit_transform(
        from_images(images, 25)
    )
    flow = OpticalFlowFeatures().fit_transform(faces)
    expected = np.append(np.nan, np.diff(shifts)) * 25 / 100
    np.testing.assert_allclose(flow["image_flow_mean"], expected, rtol=0.1)
    assert (flow["image_flow_std"][2:] < 0.25 * expected[2:]).all()
    assert OpticalFlowFeatures().fit_transform(faces.iloc[[4, 2, 4]]).equals(flow.iloc[[4, 2, 4]])


def test_deltas_follow_time_and_stay_within_recordings():
    index = pd.MultiIndex.from_tuples(
        [("a", 0, 1.0), ("b", 0, 0.0), ("a", 0, 0.0), ("a", 1, 2.0), ("a", 0, 1.5), ("b", 0, 2.0)],
        names=["subject", "recording", "start"],
    )
    X = pd.DataFrame({"smile": [3, 10, 1, 7, 2, 14], "found": True}, index)
    result = Deltas().fit_transform(X)
    assert list(result) == ["smile", "found", "smile_delta"]
    np.testing.assert_array_equal(result["smile_delta"], [2, np.nan, np.nan, np.nan, -2, 2])
    with pytest.raises(ValueError, match="repeats"):
        Deltas().fit_transform(X.iloc[[0, 0]])


def test_a_real_openface_file_and_its_action_units(real_data):
    path = real_data("devices") / "openface" / "OpenFace_Test.csv"
    X, plain = read_openface(path, "ann"), pd.read_csv(path, skipinitialspace=True)
    assert X.index[1] == ("ann", "OpenFace_Test", 0.001)
    assert X.reset_index(drop=True).equals(
        plain.drop(columns=["frame", "timestamp", "success"]).astype(float)
    )
    with pytest.warns(UserWarning, match=r"lacks the action units AU11, AU24\.$"):
        lower = ActionUnitSelector(remainder="passthrough").fit_transform(X.assign(ecg_rmssd=1.0))
    assert list(lower) == [*(f"AU{n:02}_r" for n in (6, 12, 15, 17, 20, 23, 25)), "ecg_rmssd"]


def test_recolas_names():
    units = 1, 2, 4, 5, 6, 7, 9, 11, 12, 15, 17, 20, 23, 24, 25
    names = [
        f"VIDEO_40_LLD_{name}" for name in (*(f"AU{n}" for n in units), "Yaw", "Pitch", "Roll")
    ]
    X = pd.DataFrame(0.0, [0], [*names, *(f"{name}_delta" for name in names), "age"])
    assert list(ActionUnitSelector("full").fit_transform(X)) == names
    assert len(ActionUnitSelector().fit(X).columns_) == 9
    with pytest.raises(ValueError, match="some of"):
        ActionUnitSelector().fit(X[["age"]])


CLEAN = """frame, face_id, timestamp, confidence, success, x_0, X_0, pose_Rx, AU12_r
1, 0, 0.000, 0.98, 1, 10.5, -3.5, 0.25, 1.5
2, 0, 0.040, 0.03, 0, 0, 0, 0, 0
3, 0, 0.080, 0.98, 1, 11.5, -4.5, 0.5, 2.5
"""


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeffSession 4\n\n" + CLEAN.replace("\n", ",,\r\n,,,\r\n"),
        CLEAN.replace("\n", ", note\n"),
        CLEAN.replace(", ", ";").replace(".", ","),
        CLEAN.replace(", ", "\t").replace("AU12_r", '"au12_R"').replace("pose_Rx", "POSE RX"),
    ],
)
def test_openface_files_as_people_save_them(text, tmp_path):
    (tmp_path / "a.csv").write_bytes(text.encode())
    X = read_openface(tmp_path / "a.csv")
    assert list(X) == ["confidence", "x_0", "X_0", "pose_Rx", "AU12_r"]
    assert X.index.get_level_values("start").tolist() == [0, 0.04, 0.08]
    np.testing.assert_array_equal(
        X, [[0.98, 10.5, -3.5, 0.25, 1.5], [np.nan] * 5, [0.98, 11.5, -4.5, 0.5, 2.5]]
    )


@pytest.mark.parametrize(
    ("text", "message", "option"),
    [
        (CLEAN[:-10], "line 4: .*cut short", None),
        (CLEAN.replace("10.5", "ten"), "line 2: .*'ten'", None),
        (CLEAN.lower(), "'x_0' repeats", None),
        ("a,b\n1,2\n", "expected a header", None),
        (CLEAN.replace("3, 0, 0.080", "1, 1, 0.000"), "face=", {"face": 0}),
        (CLEAN.replace("0.040", "0.000"), "rate=", {"rate": 25}),
    ],
)
def test_unclear_openface_files(text, message, option, tmp_path):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(ValueError, match=f"a.csv.*{message}"):
        read_openface(tmp_path / "a.csv")
    assert not option or read_openface(tmp_path / "a.csv", **option).index[1][2] == 0.04
