"""Replay a recording as if it were live, and print each window's chance of stress.

python examples/live.py                       # a simulated wearer
python examples/live.py RECORDING             # a file or device folder that skaffect.io.read takes
python examples/live.py RECORDING --model M   # with your own pickled pipeline

Without --model, one is trained on simulated people. It shows the mechanics, and its answers say
nothing about a real person.
"""

import argparse
import pickle
import time
from pathlib import Path

import numpy as np

from skaffect import Signal, io, signal_frame, subjects
from skaffect.datasets import make_affect_study
from skaffect.recipes import stress_pipeline
from skaffect.streaming import StreamPredictor
from skaffect.windowing import make_windows

SIMULATED_KINDS = ("ecg", "ppg", "eda", "temp", "resp")


def simulated_wearer():
    """Return one person's rest, task and recovery as one recording."""
    X = make_affect_study(1, n_recordings=3, channels=["ppg", "eda", "temp"], random_state=1).data
    joined = {name: np.concatenate([np.asarray(cell) for cell in X[name]]) for name in X}
    return signal_frame(joined, {name: X[name].dtype.rate for name in X})


def train_for(recording, per_subject):
    """Fit the stress recipe on simulated people, with the recording's channels and rates."""
    signals = {name: cell for name, cell in recording.iloc[0].items() if isinstance(cell, Signal)}
    names = {cell.kind: name for name, cell in signals.items() if cell.kind in SIMULATED_KINDS}
    if not names:
        raise SystemExit(f"Expected one of {SIMULATED_KINDS}, got {list(recording)}. Pass --model.")
    rates = {kind: signals[name].rate for kind, name in names.items()}
    X, y = make_affect_study(4, channels=list(names), rates=rates, random_state=0, return_X_y=True)
    # Built anew, so that it states no unit but those of EDA and temperature, which matter.
    X = signal_frame(
        {name: [np.asarray(cell) for cell in X[kind]] for kind, name in names.items()},
        {name: rates[kind] for kind, name in names.items()},
        kinds={name: kind for kind, name in names.items()},
        subject=subjects(X),
    )
    return stress_pipeline(per_subject).fit(*make_windows(X, y, length=60, step=30))


def chunks(cells, seconds):
    """Yield what a device would send every so many seconds."""
    for tick in range(int(max(cell.duration for cell in cells.values()) / seconds) + 1):
        span, chunk = np.array([tick, tick + 1]) * seconds, {}
        for name, cell in cells.items():
            if isinstance(cell, Signal):  # a plain array would do, but a Signal's unit is checked
                chunk[name] = Signal(cell[slice(*(span * cell.rate).astype(int))], cell.dtype)
            else:
                chunk[name] = cell[slice(*np.searchsorted(cell, span))]
        yield chunk


def show(answers):
    for answer in answers.to_dict("records"):
        chances = [value for name, value in answer.items() if name.startswith("proba_")]
        bar = f"{chances[-1]:.2f} {'#' * round(30 * chances[-1])}" if chances else ""
        print(
            f"{answer['start']:6.0f} to {answer['end']:6.0f} s  data {answer['present']:4.0%}  "
            f"answer {answer['prediction']}  {bar}"
        )


def main():
    parser = argparse.ArgumentParser(description="Replay a recording as if it were live.")
    parser.add_argument("recording", nargs="?", type=Path, help="by default simulated")
    parser.add_argument("--model", type=Path, help="a pickled, fitted pipeline that you trust")
    parser.add_argument("--calibration", type=float, help="seconds to learn the wearer's levels")
    parser.add_argument("--speed", type=float, default=np.inf, help="1 is real time")
    arguments = parser.parse_args()

    recording = io.read(arguments.recording) if arguments.recording else simulated_wearer()
    if arguments.model:
        model = pickle.loads(arguments.model.read_bytes())
    else:
        print("Training on simulated people (the first run compiles, which takes a while)")
        model = train_for(recording, per_subject=arguments.calibration is not None)
    stream = StreamPredictor(model, calibration=arguments.calibration)
    print(stream)

    if not set(stream.channels) <= set(recording):
        raise SystemExit(f"Expected the channels {list(stream.channels)}, got {list(recording)}.")
    for chunk in chunks({name: recording[name].iloc[0] for name in stream.channels}, seconds=1):
        time.sleep(1 / arguments.speed)
        if len(answers := stream.push(chunk)):
            show(answers)
    show(stream.flush())


if __name__ == "__main__":
    main()
