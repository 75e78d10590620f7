"""Small copies of the licensed data sets, in their publishers' layouts.

Column c of a file holds values from 100 * (c + 1), so a swapped column shows in the hundreds.
"""

import pickle

import edfio
import numpy as np
import pandas as pd
from scipy.io import savemat

from ._poly5 import write_poly5

ELECTRODES = "AF3 F7 F3 FC5 T7 P7 O1 O2 P8 T8 FC6 F4 F8 AF4"
GENEVA = """Fp1 AF3 F3 F7 FC5 FC1 C3 T7 CP5 CP1 P3 P7 PO3 O1 Oz Pz
Fp2 AF4 Fz F4 F8 FC6 FC2 Cz C4 T8 CP6 CP2 P4 P8 PO4 O2"""


def columns(seconds, rate, width, first=1):
    """Return samples by columns: the column's hundreds plus the time in seconds."""
    return np.arange(round(seconds * rate))[:, None] / rate + 100 * np.arange(first, first + width)


def cells(*values):
    row = np.empty((1, len(values)), object)
    for i, value in enumerate(values):
        row[0, i] = value
    return row


def made(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def wesad(root):
    for subject, order in [("S2", [1, 2, 4, 3, 4]), ("S10", [1, 3, 4, 2, 4])]:
        label = np.repeat([0, *order, 6, 0], 1400).astype(np.int32)
        keys = ["ECG", "EMG", "EDA", "Temp", "Resp"]
        chest = {key: columns(16, 700, 1, 4 + i) for i, key in enumerate(keys)}
        chest["Temp"][1500] = -273.15
        wrist = {"ACC": columns(16, 32, 3, 9) * 64, "BVP": columns(16, 64, 1, 12)}
        wrist |= {"EDA": columns(16, 4, 1, 13), "TEMP": columns(16, 4, 1, 14)}
        signal = {"chest": {"ACC": columns(16, 700, 3), **chest}, "wrist": wrist}
        path = made(root / "WESAD" / subject / f"{subject}.pkl")
        path.write_bytes(pickle.dumps({"subject": subject, "signal": signal, "label": label}, 2))
        tasks = "TSST;Medi 1;Fun" if order[1] == 2 else "Fun;Medi 1;TSST"
        lines = [f"# Subj;{subject};;;", f"# ORDER;Base;{tasks};Medi 2;sRead;;", "# START;7.08;;"]
        lines += [";;;;", "# STAI;1;2;3;4;1;2", *(f"# DIM;{n};{9 - n};;;" for n in range(1, 6))]
        path.with_name(f"{subject}_quest.csv").write_text("\n".join(lines) + "\n")
        readme = "Age: 27\nHeight (cm): 175\nWeight (kg): 80\nGender: male\nDominant hand: right\n"
        path.with_name(f"{subject}_readme.txt").write_text(
            "### Personal information ###\n" + readme
        )


def amigos(root):
    for subject, folder in [("P01", "Data_Preprocessed_P01"), ("P09", "")]:
        signals = [columns(7, 128, 17), columns(8, 128, 17), columns(7, 128, 17)]
        signals[1][700:, 14] = np.nan
        label = np.array([[8, 2, 3, 4, 6, 0, 0, 0, 0, 0, 1, 0]], float)
        none, empty = np.empty((1, 0)), [np.empty((0, 0))] * 13
        content = {
            "joined_data": cells(*signals, *empty, columns(9, 128, 17), *empty[:3]),
            "labels_selfassessment": cells(label, label, *[none] * 14, label, *[none] * 3),
            "VideoIDs": cells(*map(str, range(10, 26)), "N1", "P1", "B1", "U1"),
        }
        savemat(
            made(root / folder / f"Data_Preprocessed_{subject}.mat"), content, do_compression=True
        )
    people = pd.DataFrame({"UserID": [9, 1], "Age": [30, 25], "Gender": ["f", "m"]})
    people.to_excel(made(root / "Metadata_xlsx/Participant_Questionnaires.xlsx"), index=False)


def dreamer(root):
    def stream(rate, width, first):
        return {
            "baseline": cells(*[columns(1, rate, width, first) + 50] * 2).T,
            "stimuli": cells(columns(2, rate, width, first), columns(3, rate, width, first)).T,
        }

    person = {"Age": "22", "Gender": "male", "EEG": stream(128, 14, 3), "ECG": stream(256, 2, 1)}
    person |= {"ScoreValence": [[1], [3]], "ScoreArousal": [[5], [2]], "ScoreDominance": [[2], [4]]}
    content = {"Data": cells(person, person), "EEG_Electrodes": cells(*ELECTRODES.split())}
    content |= {"EEG_SamplingRate": 128, "ECG_SamplingRate": 256}
    savemat(root / "DREAMER.mat", {"DREAMER": content})


def deap(root, shift=0):
    data = np.stack([columns(5, 128, 40).T] * 2)
    data[:, 39] = 33 + data[:, 39] % 1
    content = {"data": data - shift, "labels": np.array([[2, 8, 3, 4], [7.5, 1, 6, 9]])}
    made(root / "data_preprocessed_python/s01.dat").write_bytes(pickle.dumps(content, 2))
    savemat(made(root / "data_preprocessed_matlab/s02.mat"), content)
    rows = ["Participant_id,Trial,Experiment_id,Start_time,Valence,Arousal,Familiarity"]
    rows += ["1,1,2,5,7.5,1,5", "1,2,1,9,2,8,3", "2,1,1,5,7.5,1,", "2,2,2,9,2,8,"]
    (root / "participant_ratings.csv").write_text("\n".join(rows) + "\n")


def ascertain(root):
    def timed(rate, width):
        x = columns(2, rate, width)
        x[:, 0] = np.arange(len(x)) * 1000 / rate
        return x

    for subject, width, rate, key in [("P01", 3, 32, "ThisEEG"), ("P37", 6, 128, "ThsEEG")]:
        for clip in (1, 10):
            files = {"ECG": {"Data_ECG": timed(256, width)}, "GSR": {"Data_GSR": timed(128, 5)}}
            files["EEG"] = {key: columns(2, rate, 8).T}
            for name, content in files.items():
                path = root / f"ASCERTAIN_Raw/{name}Data/Movie_{subject}/{name}_Clip{clip}.mat"
                savemat(made(path), content)
    (root / "ASCERTAIN_Raw/ECGData/Movie_P37/ECG_Clip10.mat").unlink()
    ratings = np.ones((5, 58, 36))
    ratings[:, 0, 9], ratings[:, 36, 0] = [6, -3, 5, 4, np.nan], [2, 0, 0, 0, 0]
    features = made(root / "ASCERTAIN_Features/Dt_SelfReports.mat")
    savemat(features, {"Ratings": ratings})
    order = np.tile(np.arange(36, 0, -1), (58, 1))
    savemat(features.with_name("Dt_Order_Movie.mat"), {"PermutationList": order})
    savemat(
        features.with_name("Dt_Personality.mat"), {"Personality": np.arange(290).reshape(58, 5)}
    )


def mahnob(root, eda_unit="Ohm"):
    labels = [*GENEVA.split(), *(f"EXG{n}" for n in range(1, 9)), "GSR1", "GSR2", "Erg1", "Erg2"]
    labels += ["Resp", "Temp"]
    units = dict.fromkeys(labels, "uV") | {"GSR1": eda_unit, "Temp": "Celsius"}
    felt = 'feltArsl="8" feltVlnc="2" feltCtrl="3" feltPred="4" feltEmo="3"'
    sessions = [(1, 1, "", 0), (1, 2, felt, 2), (1, 20, felt, 2), (2, 2, felt, 1), (12, 2, "", 0)]
    for subject, cut, ratings, n_pulses in [*sessions, (2, 4, felt, 2)]:
        path = made(root / f"Sessions/{130 * (subject - 1) + cut}/session.xml")
        path.write_text(
            f'<session cutNr="{cut}" experimentType="emotion elicitation" isStim="{1 - cut % 2}" '
            f'mediaFile="{cut}.avi" cutLenSec="1" {ratings}><subject id="{subject}"/></session>'
        )
        if not n_pulses:
            continue
        status = np.zeros(5 * 256)
        for second in [1, 4][:n_pulses]:
            status[second * 256 : second * 256 + 3] = 16
        signals = [
            edfio.BdfSignal(x, 256, label=label, physical_dimension=units[label])
            for label, x in zip(labels, columns(5, 256, 46).T, strict=True)
        ]
        full = (-(2**23), 2**23 - 1)
        signals.append(edfio.BdfSignal(status, 256, label="Status", physical_range=full))
        edfio.Bdf(signals).write(path.with_name(f"Part_{subject}_S_Trial{cut // 2}_emotion.bdf"))


SWELL_MINUTES = "3 - Feature dataset/per sensor/D - Physiology features (HR_HRV_SCL - final).csv"


def swell(root):
    files = {
        "pp1_18-9-2012_c1": (65, "13:16:58"),
        "pp1_18-9-2014_c3": (2, "15:00:00"),
        "pp10_4-10-2012-c2": (2, "14:00:00"),
        "pp23_1-11-2012_c2": (2, "14:00:00"),
        "pp23_1-11-2012_c2_cont": (1, "14:30:00"),
    }
    for name, (seconds, time) in files.items():
        path = made(root / "0 - Raw data/Mobi signals (raw and filtered)" / f"{name}.S00")
        start = pd.Timestamp(f"2012-09-18 {time}").to_pydatetime()
        write_poly5(
            path, list("ABCDEFGH"), ["mV"] * 8, columns(seconds, 2048, 8).T, 2048, start=start
        )
    rows = ["PP,C,Condition,timestamp,HR,RMSSD,SCL,,,,,"]
    rows += [
        "PP1,1,R,20120918T131600000,999,999,80.2,,,,,",
        "PP1,1,N,20120918T131700000,61,0.06,77.4,,note,,,",
    ]
    made(root / SWELL_MINUTES).write_text("\n".join(rows) + "\n")
    names = "Valence_rc Arousal_rc Dominance Stress MentalEffort MentalDemand PhysicalDemand"
    names += " TemporalDemand Effort Performance_rc Frustration NasaTLX Valence"
    rows = [["PP1", 1, "R", *[None] * 13], ["PP1", 1, "N", *range(1, 14)]]
    table = pd.DataFrame(rows, columns=["PP", "Blok", "Condition", *names.split()])
    table.to_excel(
        root / "Behavioral-features - per minute.xlsx", sheet_name="SWELLdata", index=False
    )


def case(root):
    videos = [10, 11, 7, 11, 2, 12]
    names = ["ecg", "bvp", "gsr", "rsp", "skt", "emg_zygo", "emg_coru", "emg_trap"]
    body = pd.DataFrame(columns(6, 1000, 8), columns=names).assign(video=np.repeat(videos, 1000))
    seconds = np.arange(120) / 20
    joystick = {"valence": 1 + seconds, "arousal": 9 - seconds, "video": np.repeat(videos, 20)}
    joystick = pd.DataFrame(joystick, np.arange(120) * 50)
    for folder, shift in [("interpolated", 0), ("non-interpolated", 1)]:
        folder = root / "data" / folder
        (body + shift).to_csv(made(folder / "physiological/sub_2.csv"), index_label="daqtime")
        joystick.to_csv(made(folder / "annotations/sub_2.csv"), index_label="jstime")
    people = pd.DataFrame(
        {"Participant-ID": [1, 2], "Sex": ["M", "F"], "Age-Group": ["20-24", "30-34"]}
    )
    people.to_excel(made(root / "metadata/participants.xlsx"), index=False)


def recola(root, seconds=4):
    times = np.arange(25 * seconds + 1) * 0.04
    for subject in ("P16", "P17"):
        for name, sign in [("arousal", 1), ("valence", -1)]:
            rows = [
                ";".join(
                    f"{v:.2f}" for v in [t, *(sign * (t // 1 / 10 + r / 50) for r in range(6))]
                )
                for t in times
            ]
            path = (
                root
                / f"RECOLA-Annotation/RECOLA-Annotation/emotional_behaviour/{name}/{subject}.csv"
            )
            made(path).write_text("\n".join(["time;FM1 ;FM2 ;FM3 ;FF1 ;FF2 ;FF3", *rows, ""]))
        names = ["frameTime", "VIDEO_40_LLD_AU2", "Face_detection_probability", "VIDEO_40_LLD_AU1"]
        rows = [f"{t:.2f},{'?' if t == 3 else 2},0.9,1" for t in times[10:]]
        header = ["@relation video", *(f"@attribute {name} numeric" for name in names), "", "@data"]
        made(root / f"RECOLA-Video-features/{subject}.arff").write_text(
            "\n".join([*header, *rows, ""])
        )
    clock = np.arange(1000 * seconds) / 1000
    signals = pd.DataFrame(columns(seconds, 1000, 2), clock, ["EDA ", "ECG "])
    signals.to_csv(made(root / "RECOLA-Biosignals-recordings/P16.csv"), sep=";", index_label="time")
    made(root / "RECOLA-Metadata/recola_user_info.csv").write_text("User;Group_id\n16;4\n17;5\n")
