"""The base of the steps that read an image column."""

from typing import Any, ClassVar

import pandas as pd

from .._constraints import StrOptions
from .._frame.columns import Dtypes, select_columns, with_table
from ..base import FrameStep
from ._images import ImageArray, from_images, is_image

_WANTED = "an image column, as read_video makes it"
REMAINDER = StrOptions({"drop", "passthrough"})


def as_frame(X: Any) -> pd.DataFrame:
    """Return `X` as a frame; a plain array counts as a video of one frame a second."""
    X = X.to_frame() if isinstance(X, pd.Series) else X
    return X if isinstance(X, pd.DataFrame) else from_images(X, 1)


def image_column(dtypes: Dtypes, column: Any, step: str) -> Any:
    """Return the name of the one image column, or check the given one."""
    images = [name for name, dtype in dtypes.items() if is_image(dtype)]
    names = select_columns(dtypes, None if column is None else [column], images, step, _WANTED)
    if len(names) > 1:
        raise ValueError(f"{step} expected one image column, got {names}. Choose with column=.")
    return names[0]


class ImageStep(FrameStep):
    column: Any

    _parameter_constraints: ClassVar = {**FrameStep._parameter_constraints, "column": [str, None]}

    def _as_frame(self, X: Any, reset: bool) -> tuple[pd.DataFrame, dict[Any, Any], int | None]:
        return super()._as_frame(as_frame(X), reset)

    def _select(self, dtypes: Dtypes) -> list[Any]:
        return [image_column(dtypes, self.column, type(self).__name__)]

    def _images(self, frame: pd.DataFrame) -> ImageArray:
        images = frame[self.columns_[0]].array
        if not isinstance(images, ImageArray):
            raise ValueError(f"{type(self).__name__} expected {_WANTED}, got {images.dtype}.")
        return images


class ImageFeatures(ImageStep):
    """A step that turns images into numbers."""

    remainder: str

    def _names_out(self) -> list[Any]:
        return super()._names_out() if self.remainder == "passthrough" else self._names_added()

    def _with_features(self, frame: pd.DataFrame, values: Any) -> pd.DataFrame:
        features = pd.DataFrame(values, frame.index, self._names_added(), copy=False)
        return features if self.remainder == "drop" else with_table(frame, features)
