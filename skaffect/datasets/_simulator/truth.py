"""The simulator's known events, as the columns and tables that a user gets."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from ..._dsp.jit import Array
from ..._frame.beats import Beats, BeatsDtype
from . import waves
from .body import Body
from .sensors import pulse_feet


def _within(body: Body, times: Array) -> Array:
    return (times >= 0) & (times < body.duration)


def _beats(body: Body, times: Array) -> Beats:
    inside = _within(body, times)
    ectopic = body.ectopic[inside]
    return Beats(times[inside], ~(ectopic[:-1] | ectopic[1:]), body.duration)


def _responses(body: Body) -> dict[str, Array]:
    onsets = body.response_onsets
    peaks = onsets + waves.response(body).peak_time
    return {"onset": onsets, "peak": peaks, "amplitude": body.response_amplitudes}


def _breaths(body: Body) -> dict[str, Array]:
    return {"peak": body.breaths[_within(body, body.breaths)]}


def _artefacts(body: Body) -> dict[str, Array]:
    ectopics = body.beats[body.ectopic & _within(body, body.beats)]
    spans = {**body.disturbances, "ectopic": np.column_stack([ectopics, ectopics])}
    kinds = np.repeat(list(spans), [len(rows) for rows in spans.values()])
    start, end = np.concatenate(list(spans.values())).T
    order = np.argsort(start)
    return {"kind": kinds[order], "start": start[order], "end": end[order]}


def known_events(bodies: Sequence[Body], index: pd.Index) -> dict[str, pd.Series | pd.DataFrame]:
    """Return the truth about the recordings in `index`, by its name in the Bunch."""

    def column(name: str, times: Callable[[Body], Array]) -> pd.Series:
        cells = pd.array([_beats(body, times(body)) for body in bodies], dtype=BeatsDtype())
        return pd.Series(cells, index=index, name=name)

    def table(events: Callable[[Body], dict[str, Array]]) -> pd.DataFrame:
        parts = [events(body) for body in bodies]
        counts = [len(next(iter(part.values()))) for part in parts]
        columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        return pd.DataFrame(columns, index=index.repeat(counts)).reset_index()

    return {
        "beats": column("beats", lambda body: body.beats),
        "pulses": column("pulses", lambda body: pulse_feet(body) + waves.pulse(body).peak_time),
        "responses": table(_responses),
        "breaths": table(_breaths),
        "artefacts": table(_artefacts),
    }
