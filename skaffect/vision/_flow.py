"""How much moves around the head."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from PIL import Image
from skimage.registration import optical_flow_ilk

from .._constraints import NOT_NEGATIVE
from .._dsp.jit import Array
from .._steps.definition import estimator, parameter
from ..base import StepTags
from ._base import REMAINDER, ImageFeatures
from ._images import crop

_SIDE = 64  # pixels across the region, at which the flow is found


def _speeds(before: Array, after: Array) -> Array:
    """Return how far each point moves from one image to the other, in pixels of those."""
    height, width = before.shape[:2]
    shape = _SIDE, int(np.clip(round(_SIDE * height / width), 8, 2 * _SIDE))
    first, second = (
        np.asarray(Image.fromarray(x).convert("L").resize(shape, Image.Resampling.BILINEAR))
        for x in (before, after)
    )
    down, across = optical_flow_ilk(first, second, radius=5, num_warp=2)
    return np.hypot(across * width / shape[0], down * height / shape[1])


@estimator
class OpticalFlowFeatures(ImageFeatures):
    """The mean and SD of the speed of the optical flow around the head, in face widths a second.

    Put it after `FaceCropper`. The flow is scikit-image's iterative Lucas-Kanade, from the frame
    before in the video, whether or not that is a row of X. A video's first frame gives NaN. The
    columns are ``<column>_flow_mean`` and ``<column>_flow_std``.

    Parameters
    ----------
    margin : float, default=0.25
        What is added to each side of the box, as a share of its width.
    column : str, optional
        The image column, if there are several.
    remainder : {"drop", "passthrough"}, default="drop"
        For the columns of X, the images among them.
    """

    step_tags = StepTags()
    margin: float = parameter(0.25, NOT_NEGATIVE, kw_only=False)
    column: str | None = None
    remainder: Literal["drop", "passthrough"] = parameter("drop", REMAINDER)

    def _names_added(self) -> list[Any]:
        return [f"{self.columns_[0]}_flow_{name}" for name in ("mean", "std")]

    def _transform(self, frame: pd.DataFrame) -> pd.DataFrame:
        images, values = self._images(frame), np.full((len(frame), 2), np.nan)
        boxes, numbers = images.boxes, images.numbers
        widths = boxes[:, 2] - boxes[:, 0]
        around = (
            (boxes + np.outer(widths * self.margin, [-1, -1, 1, 1])).round().clip(0).astype(int)
        )
        for source, rows in images.by_source():
            rows = rows[numbers[rows] > 0]
            needed = np.union1d(numbers[rows] - 1, numbers[rows])
            frames, held = zip(needed, source.frames(needed), strict=True), {}  # type: ignore[var-annotated]
            for row, number in zip(rows, numbers[rows], strict=True):
                while number not in held:
                    held = dict([*held.items(), next(frames)][-2:])
                moves = _speeds(
                    crop(held[number - 1], around[row]), crop(held[number], around[row])
                )
                seconds = source.times[number] - source.times[number - 1]
                values[row] = np.array([moves.mean(), moves.std()]) / (widths[row] * seconds)
        return self._with_features(frame, values)
