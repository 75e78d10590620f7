"""Cropping frames to the face."""

import warnings
from collections.abc import Callable
from functools import partial
from numbers import Real
from typing import Any, Literal

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from numpy.typing import ArrayLike

from .._constraints import Interval, StrOptions
from .._dsp.jit import Array
from .._frame.columns import with_columns
from .._frame.index import rows_by_code
from .._frame.sequences import nearest, recording_groups, window_times
from .._steps.definition import estimator, parameter
from ..base import StepTags
from ._base import ImageStep
from ._cascade import find_face

REGIONS = StrOptions({"full", "lower"})


def _largest_face(detect: Any, row: int, image: Array) -> tuple[int, Array]:
    """Return `row`, and the edges of the largest box that `detect` finds, or NaN."""
    found = detect(image)
    try:
        boxes = np.array(() if found is None else found, float)
        boxes = boxes.reshape(-1, 4) if boxes.shape[-1] in (0, 4) else boxes.reshape(0)
    except (TypeError, ValueError, IndexError) as error:
        raise ValueError(
            "FaceCropper expected the detector to return None, (left, top, width, height) in "
            f"pixels, or a list of those; got {found!r}."
        ) from error
    edges = np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]]).round()
    edges = edges.clip(0, image.shape[1::-1] * 2)
    areas = np.nan_to_num((edges[:, 2:] - edges[:, :2]).clip(0).prod(axis=1))
    return row, edges[areas.argmax()] if areas.any() else np.full(4, np.nan)


@estimator
class FaceCropper(ImageStep):
    """Crop each frame to its face, or to that of the nearest frame: this step reads other rows.

    A frame in which no face is found takes the box of the nearest given frame of its recording that
    has one, and is False in the added column ``face_found``. No pixels are copied.

    Parameters
    ----------
    region : {"full", "lower"}, default="full"
        The whole face, or its lower half, which a head-mounted display leaves free.
    detector : callable, optional
        From an RGB array to None, to ``(left, top, width, height)`` in pixels, or to a list of
        those, of which the largest counts. By default a cascade for upright, frontal faces.
    smallest : float, default=0.125
        The cascade's smallest face, as a share of the frame's shorter side; at least 24 pixels.
    on_no_face : {"raise", "warn"}, default="raise"
        For a recording without any face. ``"warn"`` makes its cells missing.
    column : str, optional
        The image column, if there are several.
    n_jobs : int, optional
        Threads that share the frames.
    """

    step_tags = StepTags(reads_other_rows="recording")
    region: Literal["full", "lower"] = parameter("full", REGIONS, kw_only=False)
    detector: Callable[[Array], ArrayLike | None] | None = parameter(None, callable, None)
    smallest: float = parameter(0.125, Interval(Real, 0, 1, closed="right"))
    on_no_face: Literal["raise", "warn"] = parameter("raise", StrOptions({"raise", "warn"}))
    column: str | None = None
    n_jobs: int | None = None

    def _names_added(self) -> list[Any]:
        return ["face_found"]

    def _transform(self, frame: pd.DataFrame) -> pd.DataFrame:
        images, boxes = self._images(frame), np.full((len(frame), 4), np.nan)
        detect = self.detector or partial(find_face, smallest=self.smallest)
        jobs = (delayed(_largest_face)(detect, *cell) for cell in images.pixels())
        for row, box in Parallel(self.n_jobs, "threading", return_as="generator")(jobs):
            boxes[row] = box
        boxes += np.tile(images.boxes[:, :2], 2)
        found = ~np.isnan(boxes[:, 0])
        self._borrow_boxes(frame, boxes, found)
        if self.region == "lower":
            boxes[:, 1] = (boxes[:, 1] + boxes[:, 3]) // 2
        return with_columns(
            frame, {self.columns_[0]: images.with_boxes(boxes), "face_found": found}
        )

    def _borrow_boxes(self, frame: pd.DataFrame, boxes: Array, found: Array) -> None:
        times, recordings, faceless = window_times(frame, len(frame)), recording_groups(frame), []
        for source, own in self._images(frame).by_source():
            for rows in (own[part] for part in rows_by_code(recordings[own])):
                if len(lenders := rows[found[rows]]):
                    lost = rows[~found[rows]]
                    boxes[lost] = boxes[lenders[nearest(times[lenders], times[lost])]]
                else:
                    name = frame.index[rows[0]]
                    faceless.append(name[:2] if isinstance(name, tuple) else source.identity)
        if faceless:
            message = (
                f"FaceCropper found no face in any given frame of the recording(s) {faceless}. "
                "Try a lower smallest=, or another detector="
            )
            if self.on_no_face == "raise":
                raise ValueError(f'{message}; on_no_face="warn" goes on without their images.')
            warnings.warn(f"{message}. Their images are now missing.", stacklevel=2)
