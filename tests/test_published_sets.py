import pickle
import re
import shutil
import struct
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat
from sklearn.pipeline import make_pipeline

from skaffect import datasets
from skaffect.datasets import _files
from skaffect.labels import SCALES, align_ratings, quadrants
from skaffect.preprocessing import Butterworth
from skaffect.recipes import fear_preprocessing
from skaffect.windowing import Trimmer, Windower, make_windows

from . import _published
from ._poly5 import write_poly5

NAMES = ["wesad", "amigos", "dreamer", "deap", "ascertain", "mahnob", "swell", "case", "recola"]
KEYS = {"data", "target", "target_names", "ratings", "segments", "recordings", "subjects"}
KEYS |= {"excluded", "known_issues", "DESCR"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folders = {}

    def written(name):
        if name not in folders:
            getattr(_published, name)(folders.setdefault(name, tmp_path_factory.mktemp(name)))
        return folders[name]

    return written


@pytest.fixture
def load(folder):
    return lambda name, **options: getattr(datasets, f"load_{name}")(folder(name), **options)


@pytest.fixture
def copy(folder, tmp_path):
    return lambda name: shutil.copytree(folder(name), tmp_path / name)


def first_samples(study, row=0):
    return pytest.approx({name: cell[0] for name, cell in study.data.iloc[row].items()}, rel=1e-5)


def issues(study):
    return "\n".join(f"{subject}: {issue}" for subject, issue in study.known_issues.to_numpy())


def rows(study):
    return study.data.index.get_level_values("recording").tolist()


@pytest.mark.parametrize("name", NAMES)
def test_all_share_one_shape(load, name, capsys, recwarn):
    study = load(name, progress=True)
    X = study.data
    assert name in capsys.readouterr().err
    assert not [w for w in recwarn if w.category is UserWarning]
    assert set(study) - {"traces"} == KEYS
    assert X.index.names == ["subject", "recording"]
    assert X.index.is_unique
    assert study.ratings.index.equals(X.index)
    assert len(study.target) == len(study.segments) == len(X)
    assert study.subjects.index.str.startswith(f"{name}/").all()
    assert not {dtype.signal_kind for dtype in X.dtypes} & {"eeg", "acc"}
    assert set(SCALES[next(key for key in SCALES if key.startswith(name))]) <= set(study.ratings)
    assert "Cite" in study.DESCR
    if "LALV" in study.target_names:
        assert study.target_names[study.target].tolist() == quadrants(study.ratings, name).tolist()

    subject, channel = X.index[0][0], X.columns[0]
    one, y = load(name, subjects=subject, channels=channel, return_X_y=True)
    assert one.equals(X.loc[[subject], [channel]])
    assert len(y) == len(one)


@pytest.mark.parametrize("name", [*NAMES, "noneeg", "recola_video"])
def test_wrong_folder(tmp_path, name):
    for path in (tmp_path, tmp_path / "absent"):
        with pytest.raises(FileNotFoundError, match=r"Expected the publisher's .* folder, with"):
            getattr(datasets, f"load_{name}")(path)


@pytest.mark.parametrize("fraction", [0, 0.01, 0.61])
@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("wesad", "S2.pkl"),
        ("wesad", "S2_quest.csv"),
        ("amigos", "Data_Preprocessed_P01.mat"),
        ("dreamer", "DREAMER.mat"),
        ("deap", "s01.dat"),
        ("ascertain", "GSR_Clip10.mat"),
        ("mahnob", "session.xml"),
        ("mahnob", "Part_1_S_Trial1_emotion.bdf"),
        ("swell", "pp1_18-9-2014_c3.S00"),
        ("case", "sub_2.csv"),
        ("recola", "P16.csv"),
    ],
)
def test_truncated_file_names_itself(copy, name, file, fraction):
    root = copy(name)
    for path in root.rglob(file):
        path.write_bytes(path.read_bytes()[: int(path.stat().st_size * fraction)])
    with pytest.raises(ValueError, match=file):
        getattr(datasets, f"load_{name}")(root)


def test_matlab_file_that_claims_too_much_or_holds_something_else(tmp_path):
    savemat(path := tmp_path / "s01.mat", {"data": np.ones((2, 32, 9)), "labels": np.ones((2, 4))})
    with pytest.raises(ValueError, match=r"s01\.mat as n by 40 by n numbers"):
        datasets.load_deap(tmp_path)
    savemat(path, {"other": 1})
    with pytest.raises(ValueError, match=r"data and labels in .*s01\.mat"):
        datasets.load_deap(tmp_path)
    path.write_bytes(path.read_bytes()[:132] + struct.pack("<I", 2**32 - 1))
    with pytest.MonkeyPatch.context() as patch, pytest.raises(ValueError, match="claims 4,294"):
        patch.setattr(_files, "MAX_MATLAB_BYTES", 2**30)
        datasets.load_deap(tmp_path)


def test_two_copies_are_refused(copy):
    root = copy("dreamer")
    shutil.copy(root / "DREAMER.mat", _published.made(root / "old/dreamer.mat"))
    with pytest.raises(ValueError, match=r"Expected one DREAMER\.mat"):
        datasets.load_dreamer(root)


def test_one_row_pins_no_more_than_its_channel(load):
    cell = np.asarray(load("wesad", subjects="S2", channels="chest_acc_y").recordings.iloc[0, 0])
    while isinstance(cell.base, np.ndarray):
        cell = cell.base
    assert (cell.base, cell.size) == (None, 16 * 700)


def test_wesad(load):
    study = load("wesad", channels=["ecg", "emg", "eda", "temp", "resp", "ppg", "acc"], rest=True)
    names = (
        "chest_acc_x chest_acc_y chest_acc_z chest_ecg chest_emg chest_eda chest_temp chest_resp"
    )
    names += " wrist_acc_x wrist_acc_y wrist_acc_z wrist_bvp wrist_eda wrist_temp"
    assert first_samples(study) == {name: 102 + 100 * i for i, name in enumerate(names.split())}
    assert rows(study)[:5] == ["baseline", "stress", "meditation", "amusement", "meditation_2"]
    assert study.ratings.xs("stress", level=1).to_dict("list") == {
        "valence": [2, 4],
        "arousal": [7, 5],
    }
    assert np.isnan(study.data["chest_temp"].iloc[0][100])
    assert "S2: session has gaps in chest_temp" in issues(study)
    assert study.subjects.iloc[0].tolist() == [27, 175, 80, "male", "right"]
    assert load("wesad").target.tolist() == [0, 1, 2, 0, 2, 1]


def test_wesad_ratings_follow_the_order_run_not_the_meditations_numbers(copy):
    path = (root := copy("wesad")) / "WESAD/S2/S2_quest.csv"
    path.write_text(path.read_text().replace("Medi 1;Fun;Medi 2", "Medi 2;Fun;Medi 1"))
    study = datasets.load_wesad(root, subjects="S2", rest=True)
    assert study.ratings["valence"].tolist() == [1, 2, 3, 4, 5]

    content = pickle.loads((path := path.with_name("S2.pkl")).read_bytes())
    content["label"][3 * 1400 : 4 * 1400] = 0
    path.write_bytes(pickle.dumps(content, 2))
    study = datasets.load_wesad(root, subjects="S2", rest=True)
    np.testing.assert_array_equal(study.ratings["valence"], [1, 2, 4, np.nan])
    assert "meditation was rated 2 times" in issues(study)


def test_amigos(load):
    study = load("amigos", channels=["eeg_f7", "ecg", "eda"])
    assert first_samples(study) == {
        "eeg_f7": 205,
        "ecg_right": 1505,
        "ecg_left": 1605,
        "eda": 1e6 / 1705,
    }
    assert rows(study) == ["video_10", "video_11", "video_N1"] * 2
    assert study.ratings.iloc[0][["arousal", "valence", "liking", "fear"]].tolist() == [8, 2, 4, 1]
    assert ("amigos/P01", "video_12") in study.recordings.index
    for issue in [
        "11 has gaps in ecg_right.",
        "12 has no arousal",
        "13 has no samples",
        "P09: Some",
    ]:
        assert issue in issues(study)
    assert study.subjects.to_dict("list") == {"gender": ["m", "f"], "age": [25, 30]}
    assert rows(load("amigos", subjects="P01", videos="long")) == ["video_N1"]


def test_dreamer(load, folder):
    study = datasets.load_dreamer(folder("dreamer") / "DREAMER.mat", channels=["ecg", "eeg_af4"])
    assert first_samples(study) == {"ecg_1": 100, "ecg_2": 200, "eeg_af4": 1600}
    assert [cell.duration for cell in study.data["eeg_af4"]] == [2, 3, 2, 3]
    assert study.recordings.loc[("dreamer/S02", "baseline_02"), "ecg_1"][0] == 150
    assert study.ratings.iloc[0].to_dict() == {"valence": 1, "arousal": 5, "dominance": 2}
    assert study.subjects.iloc[0].tolist() == [22, "male"]


def test_deap(load, tmp_path):
    study = load("deap", channels=["eeg_o2", "eog_vertical", "emg_trapezius", "eda", "ppg", "temp"])
    expected = {"eeg_o2": 3203, "eog_vertical": 3403, "emg_trapezius": 3603, "ppg": 3903}
    assert first_samples(study, 0) == expected | {"eda": 1e6 / 3703, "temp": 33}
    assert [study.data[name].dtype.unit for name in ("eda", "temp")] == ["µS", "°C"]
    assert study.data.loc["deap/s01"].equals(study.data.loc["deap/s02"])
    assert study.ratings.iloc[0].tolist() == [2, 8, 3, 4, 3]
    assert "s02: participant_ratings.csv does not confirm" in issues(study)

    _published.deap(tmp_path, shift=3701)
    study = datasets.load_deap(tmp_path, channels=["eda", "temp"])
    assert [dtype.unit for dtype in study.data.dtypes] == ["a.u."] * 2
    assert study.data["eda"].iloc[0][0] == -2
    assert "negated" in issues(study)


def test_ascertain(load):
    study = load("ascertain", channels=["ecg", "eda", "acc_x", "eeg_2"])
    shared = {"eda": 500, "acc_x": 200, "eeg_2": 200}
    assert first_samples(study, 0) == {"ecg_right": 200, "ecg_left": 300, **shared}
    assert first_samples(study, 2) == {"ecg_right": 500, "ecg_left": 600, **shared}
    assert [cell.duration for cell in study.data["eeg_2"]] == [2] * 4
    assert study.data["ecg_left"].isna().tolist() == [False, False, False, True]
    assert study.data["eda"].dtype.unit == "a.u."
    assert study.target_names[study.target].tolist() == ["LAHV", "HALV", "LAHV", "LAHV"]
    assert study.ratings.iloc[1, :4].tolist() == [-3, 6, 5, 4]
    assert "P37: clip_10 has no valid samples in ecg_right, ecg_left" in issues(study)
    assert "timed over" not in issues(study)
    traits = ["extraversion", "agreeableness", "conscientiousness", "emotional_stability"]
    assert study.subjects.loc["ascertain/P37", [*traits, "openness"]].tolist() == [*range(180, 185)]


def test_ascertain_eeg_with_nine_rows(copy):
    path = (root := copy("ascertain")) / "ASCERTAIN_Raw/EEGData/Movie_P35/EEG_Clip1.mat"
    savemat(_published.made(path), {"ThisEEG": _published.columns(2, 32, 9).T})
    study = datasets.load_ascertain(root, subjects="P35", channels="eeg")
    assert first_samples(study) == {f"eeg_{row}": 100 * row for row in range(1, 9)}
    assert "P35: The EEG has nine rows" in issues(study)


@pytest.mark.parametrize("name", ["mahnob", "deap"])
def test_rows_that_are_cut_to_the_stimulus_are_not_trimmed_again(load, name):
    def seconds(X, **params):
        steps = make_pipeline(Butterworth(lowpass=1), Trimmer(0.25, 0.25, **params))
        return steps.fit_transform(X.iloc[:1])["eda"].iloc[0].duration

    study = load(name)
    stimulus = study.data["eda"].iloc[0].duration
    assert seconds(study.data, uncut_only=True) == stimulus
    assert seconds(study.data) == stimulus - 0.5
    assert seconds(study.recordings, uncut_only=True) == 4.5


@pytest.mark.parametrize("unit", ["Ohm", ""])
def test_mahnob(tmp_path, unit):
    _published.mahnob(tmp_path, unit)
    study = datasets.load_mahnob(
        tmp_path, channels=["ecg", "eda", "resp", "temp", "exg1", "eeg_fp2"]
    )
    expected = {"ecg": -100, "eda": 1e6 / 4101, "resp": 4501, "temp": 4601}
    assert first_samples(study) == expected | {"exg1": 3301, "eeg_fp2": 1701}
    assert rows(study) == ["trial_01", "trial_10", "trial_02"]
    assert study.segments.loc[1, ["start", "end", "stimulus"]].tolist() == [1, 4, "20.avi"]
    assert study.ratings.iloc[0].tolist() == [2, 8, 3, 4, 3]
    assert "P02: trial_01 has 1 stimulus markers" in issues(study)
    assert "P01: The trials [2, 3, 4, 5, 6, 7, 8, 9, 11, " in issues(study)
    assert "No rated" in study.excluded["mahnob/P12"]


def test_the_default_fear_recipe_keeps_exactly_mahnobs_stimulus(load):
    data = load("mahnob").data
    trials = fear_preprocessing().fit_transform(data)
    assert [cell.duration for cell in trials["eda"]] == [3, 3, 3]
    assert trials.index.get_level_values("start").tolist() == [0, 0, 0]


def test_swell(load, copy):
    study = load("swell", rest=True)
    assert rows(study) == [
        "relaxation",
        "neutral",
        "interruptions",
        "interruptions",
        "interruptions",
        "interruptions_2",
    ]
    assert study.target.tolist() == [3, 0, 2, 2, 2, 2]
    assert first_samples(study, 1) == {"ecg": 802, "eda": 702}
    assert study.data["ecg"].iloc[1].duration == 60
    assert study.ratings.iloc[1].tolist() == list(range(1, 13))
    assert study.ratings.iloc[0].isna().all()
    for issue in [
        "PP1: Block 2 is not",
        "lies in block_3, so",
        "PP10: Another project drops block_2",
    ]:
        assert issue in issues(study)

    table = (root := copy("swell")) / _published.SWELL_MINUTES
    table.write_text(table.read_text().replace(",N,", ",T,"))
    with pytest.raises(ValueError, match="Expected condition N in block 1 of PP1"):
        datasets.load_swell(root)
    table.unlink()
    assert datasets.load_swell(root, subjects="pp1").data["ecg"].iloc[0].duration == 65


@pytest.mark.parametrize(
    ("minute", "conditions", "issue"),
    [
        ("T1316", ["relaxation", "neutral"], "its row is all that follows"),
        ("T1318", ["relaxation"], "it has no row of work"),
    ],
)
def test_swell_file_in_which_the_table_has_only_relaxation(copy, minute, conditions, issue):
    table = (root := copy("swell")) / _published.SWELL_MINUTES
    table.write_text(table.read_text().replace("T1317", "T1417").replace("T1316", minute))
    study = datasets.load_swell(root, subjects="PP1", rest=True)
    block = study.segments.query("recording == 'block_1'")
    assert (block["condition"].tolist(), block["end"].max()) == (conditions, 65)
    assert f"only relaxation in block_1, so {issue}" in issues(study)


@pytest.mark.parametrize(
    "strays",
    [[], ["N,1127"], ["N,1527"], ["R,1527"], ["N,1312"], ["N,1126", "N,1127"], ["R,0111"]],
    ids=str,
)
def test_swell_truncated_and_stray_stamps(tmp_path, strays):
    start = pd.Timestamp("2012-09-18 13:17").to_pydatetime()
    signals = np.ones((8, 2048 * 330), np.float32)
    write_poly5(tmp_path / "pp3_x_c1.S00", list("ABCDEFGH"), ["mV"] * 8, signals, 2048, start=start)
    minutes = ["R,131700000", "R,131800000", "N,132", "N,132100000"]
    minutes += [f"{stray}00000" for stray in strays]
    lines = [f"PP3,1,{minute.replace(',', ',20120918T')}" for minute in minutes]
    _published.made(tmp_path / _published.SWELL_MINUTES).write_text(
        "\n".join(["PP,C,Condition,timestamp", *lines, ""])
    )
    study = datasets.load_swell(tmp_path, rest=True)
    spans = study.segments[["condition", "start", "end"]].to_numpy().tolist()
    assert spans == [["relaxation", 0, 120], ["neutral", 180, 300]]
    assert issues(study).count("does not fit the rest of block 1") == len(strays)


@pytest.mark.parametrize(
    ("name", "file", "sep", "column"),
    [
        ("case", "interpolated/annotations/sub_2.csv", ",", "valence"),
        ("recola", "valence/P16.csv", ";", "FF3"),
    ],
)
def test_trace_off_its_scale(copy, name, file, sep, column):
    (path,) = (root := copy(name)).rglob(file)
    table = pd.read_csv(path, sep=sep)
    table.loc[45, column] = 999
    table.to_csv(path, sep=sep, index=False)
    study = getattr(datasets, f"load_{name}")(root)
    assert np.nanmax(study.ratings["valence"].iloc[0]) < 10
    assert study.traces["valence"].isna().to_numpy().sum() == 1
    assert "valence has values missing or off the scale: 1." in issues(study)


def test_recola_video_keeps_to_the_features_and_lists_what_they_lack(copy):
    path = (root := copy("recola")) / "RECOLA-Video-features/P16.arff"
    path.write_text(path.read_text().replace("Face_", "VIDEO_40_LLD_Face_"))
    study = datasets.load_recola_video(root)
    assert list(study.data) == ["AU1", "AU2"]
    assert "P16.arff has 2 of 40 features" in issues(study)
    assert "P16.arff has frames with missing features: 1." in issues(study)
    assert study.excluded["recola/P43"] == "Not in the folder."


def test_a_link_is_no_second_copy(copy):
    root = copy("dreamer")
    (root.parent / "link").symlink_to(root)
    assert len(datasets.load_dreamer(root.parent).data) == 4


def test_case(load):
    study = load("case")
    assert first_samples(study) == {name: 102 + 100 * i for i, name in enumerate(study.data)}
    assert list(study.data)[:5] == ["ecg", "bvp", "eda", "resp", "temp"]
    assert (rows(study), study.target.tolist()) == (["scary_1", "amusing_2"], [3, 0])
    y = make_windows(study.data, study.ratings["valence"], length=0.5)[1]
    np.testing.assert_allclose(y, [3.225, 3.725, 5.225, 5.725])
    windows = make_windows(study.data, None, length=0.5)[0]
    y = align_ratings(windows, study.traces, skip=0)[1]
    np.testing.assert_allclose(y["arousal"], [7, 6.5, 5, 4.5])
    assert study.subjects.iloc[0].tolist() == ["f", "30-34"]
    assert rows(load("case", rest=True))[:4] == [
        "baseline",
        "blue_screen",
        "scary_1",
        "blue_screen_2",
    ]


def test_recola(load, folder):
    study = load("recola", target="valence")
    assert first_samples(study) == {"ecg": 200, "eda": 100}
    y = make_windows(study.data, study.target, length=1)[1]
    np.testing.assert_allclose(y, [-0.05, -0.15, -0.25, -0.35])
    y = align_ratings(Windower(length=1).fit_transform(study.data), study.traces, raters=["FF3"])[1]
    np.testing.assert_allclose(y["arousal"], [0.3, 0.4])
    assert "no biosignals" in study.excluded["recola/P17"]
    assert study.excluded["recola/P19"] == "Not in the folder."

    video = datasets.load_recola_video(folder("recola"))
    assert video.subjects["group"].tolist() == [4, 5]
    assert video.data.iloc[0].to_dict() == {"AU1": 1, "AU2": 2}
    assert video.data.index[0] == ("recola/P16", "session", 2)
    assert video.data["AU2"].isna().sum() == 2
    assert video.target.iloc[0].tolist() == pytest.approx([0.25, -0.25])


def test_samples_are_placed_by_their_times(copy):
    path = (root := copy("recola")) / "RECOLA-Biosignals-recordings/P16.csv"
    table = pd.read_csv(path, sep=";")
    table.drop(range(10, 20)).to_csv(path, sep=";", index=False)
    ecg = np.asarray(datasets.load_recola(root).data["ecg"].iloc[0])
    assert np.flatnonzero(np.isnan(ecg)).tolist() == list(range(10, 20))
    table[::4].to_csv(path, sep=";", index=False)
    with pytest.raises(ValueError, match=r"P16\.csv to rise .* steps of 0\.001"):
        datasets.load_recola(root)


def test_noneeg(real_data):
    study = datasets.load_noneeg(real_data("noneeg"))
    assert set(study) == KEYS
    assert list(study.data) == ["eda", "temp", "hr", "spo2"]
    assert study.target.tolist() == [0, 1, 0, 3, 2, 0, 3, 0] * 20
    assert study.segments["start"][:3].tolist() == [1 / 8, 2401 / 8, 5026 / 8]
    assert study.subjects.iloc[0].tolist() == ["m", 30, 177, 94]
    means = study.data.map(lambda cell: np.mean(np.asarray(cell))).groupby(level=1).mean()
    assert means["hr"]["physical"] > means["hr"]["baseline"] + 20
    assert means["temp"].between(28, 36).all()
    assert means["spo2"].between(94, 99).all()


def test_the_manuals_route_for_decaf(tmp_path, monkeypatch):
    trial = pd.DataFrame(_published.columns(1, 1000, 3), columns=["ecg", "heog", "temg"])
    for name in ("1", "2"):
        trial.to_csv(_published.made(tmp_path / f"decaf/07/{name}.csv"), index=False)
    table = "subject,recording,arousal,valence\n07,2,1,0\n07,1,2,-1\n"
    (tmp_path / "decaf/ratings.csv").write_text(table)
    page = (Path(__file__).parents[1] / "docs/datasets.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    exec(re.findall(r"## DECAF.*?```python\n(.*?)```", page, re.DOTALL)[0], names := {})
    assert [dtype.signal_kind for dtype in names["X"].dtypes] == ["ecg", "eog", "emg"]
    assert names["y"].tolist() == ["HALV", "LAHV"]
