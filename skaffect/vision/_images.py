"""Image columns: each cell names a frame of a source and a box in it, and holds no pixels."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from copy import copy
from typing import Any, ClassVar, Self
from uuid import uuid4

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.api.extensions import ExtensionDtype, register_extension_dtype

from .._dsp.jit import Array, read_only
from .._frame.index import make_index, rows_by_code, with_starts
from .._frame.ragged import MISSING, Cell, RaggedArray
from .._frame.signal import check_rate

_EDGES = "left", "top", "right", "bottom"


class Source:
    """Frames of one size, in RGB bytes, and each one's time in seconds."""

    times: Array
    width: int
    height: int
    identity: str

    def frames(self, numbers: Iterable[int]) -> Iterator[Array]:
        """Yield the frames with these numbers, which is quickest if they rise."""
        raise NotImplementedError

    def frame(self, number: int) -> Array:
        return next(self.frames([number]))

    def holding(self, numbers: Array) -> Self:
        """Return what must be pickled for these frames."""
        return self


class Stack(Source):
    def __init__(self, images: Array, rate: float) -> None:
        self.images: Any = images
        self.times, self.identity = np.arange(len(images)) / rate, uuid4().hex
        self.height, self.width = images.shape[1:3]

    def frames(self, numbers: Iterable[int]) -> Iterator[Array]:
        return (self.images[number] for number in numbers)

    def holding(self, numbers: Array) -> Self:
        part = copy(self)
        with_previous = np.union1d(numbers, (numbers - 1).clip(0))  # which the optical flow reads
        part.images = {number: self.images[number] for number in with_previous.tolist()}
        return part


def crop(frame: Array, box: Sequence[int] | Array) -> Array:
    left, top, right, bottom = box
    return frame[top:bottom, left:right]


class Image(Cell):
    """One cell of an image column. ``np.asarray(cell)`` decodes it, as (height, width, RGB)."""

    __slots__ = ("box", "number", "source")

    def __init__(self, source: Source, number: int, box: tuple[int, ...]) -> None:
        self.source, self.number, self.box, self.dtype = source, number, box, ImageDtype()

    def __reduce__(self) -> tuple[Any, ...]:
        return Image, (self.source.holding(np.array([self.number])), self.number, self.box)

    @property
    def _values(self) -> Array:  # type: ignore[override]
        return read_only(crop(self.source.frame(self.number), self.box))

    def _identity(self) -> tuple[Any, ...]:
        return self.source.identity, self.number, self.box

    def __len__(self) -> int:
        return self.box[3] - self.box[1]

    def __repr__(self) -> str:
        return f"<image {self.box[2] - self.box[0]} x {len(self)}>"


@register_extension_dtype
class ImageDtype(ExtensionDtype):
    """The type of an image column."""

    type = Image
    na_value = pd.NA
    name = "image"

    def __repr__(self) -> str:
        return self.name

    @classmethod
    def construct_array_type(cls) -> Any:
        return ImageArray


class ImageArray(RaggedArray):
    """The values of an image column. Its buffer holds the sources, one for each row's ``start``."""

    row_fields: ClassVar = np.dtype(
        RaggedArray.row_fields.descr + [(name, np.int32) for name in ("number", *_EDGES)]
    )

    @classmethod
    def of(cls, source: Source, numbers: Array) -> Self:
        sizes = {"right": source.width, "bottom": source.height}
        rows = cls.row_table(length=np.ones(len(numbers), int), number=numbers, **sizes)
        return cls(np.array([source]), rows, ImageDtype())

    @classmethod
    def _from_cells(cls, cells: Sequence[Any], dtype: Any) -> Self:
        if not all(isinstance(cell, Image | None) for cell in cells):
            raise TypeError("Expected cells of an image column. from_images makes one of arrays.")
        sources: dict[Source, int] = {}
        rows = [
            (0, MISSING, 0, 0, 0, 0, 0)
            if cell is None
            else (sources.setdefault(cell.source, len(sources)), 1, cell.number, *cell.box)
            for cell in cells
        ]
        return cls(np.array(list(sources), object), np.array(rows, cls.row_fields), dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        parts, rows = list(self.by_source()), self._rows.copy()
        for position, (_, own) in enumerate(parts):
            rows["start"][own] = position
        sources = [source.holding(self.numbers[own]) for source, own in parts]
        return type(self), (np.array(sources, object), rows, self.dtype)

    def _cell(self, row: Any) -> Image:
        start, _, number, *box = row.item()
        return Image(self.buffer[start], number, tuple(box))

    @property
    def numbers(self) -> Array:
        """Each row's frame in its source."""
        return read_only(self._rows["number"])

    @property
    def boxes(self) -> Array:
        """Each row's left, top, right and bottom edge in its frame, in pixels."""
        return np.column_stack([self._rows[edge] for edge in _EDGES])

    def with_boxes(self, boxes: Array) -> Self:
        """Return the same frames in other boxes; a box of NaN makes the cell missing."""
        rows = self._rows.copy()
        rows["length"][np.isnan(boxes).any(axis=1)] = MISSING
        for edge, values in zip(_EDGES, np.nan_to_num(boxes).T, strict=True):
            rows[edge] = values
        return self._over(self.buffer, rows)

    def by_source(self) -> Iterator[tuple[Source, Array]]:
        """Yield each source, and the positions of its rows in the order of their frames."""
        present = np.flatnonzero(~self.isna())
        present = present[np.argsort(self.numbers[present], kind="stable")]
        for own in filter(len, rows_by_code(self.starts[present])):
            yield self.buffer[self.starts[present[own[0]]]], present[own]

    def pixels(self) -> Iterator[tuple[int, Array]]:
        """Yield the position and the pixels of each cell that is not missing, in decoding order."""
        boxes = self.boxes
        for source, rows in self.by_source():
            for row, frame in zip(rows, source.frames(self.numbers[rows]), strict=True):
                yield int(row), crop(frame, boxes[row])


def is_image(dtype: Any) -> bool:
    return isinstance(dtype, ImageDtype)


def frame_of(source: Source, numbers: Array, subject: Any, recording: Any) -> pd.DataFrame:
    index = with_starts(make_index(len(numbers), subject, recording), source.times[numbers])
    return pd.DataFrame({"image": ImageArray.of(source, numbers)}, index)


def from_images(
    images: ArrayLike, rate: float, subject: Hashable = None, recording: Hashable = 0
) -> pd.DataFrame:
    """Wrap frames that are already decoded, as `read_video` would give them, without copying.

    Parameters
    ----------
    images : array of uint8, of shape (frames, height, width, 3)
        RGB, not OpenCV's BGR. It may be memory-mapped.
    rate : float
        Frames per second.
    subject, recording : label

    Examples
    --------
    >>> import numpy as np
    >>> from skaffect.vision import from_images
    >>> from_images(np.zeros((2, 48, 64, 3), np.uint8), rate=25, subject="ann")["image"].iloc[1]
    <image 64 x 48>
    """
    images = np.asarray(images)
    if images.dtype != np.uint8 or images.shape[3:] != (3,) or 0 in images.shape[1:]:
        raise ValueError(
            "Expected a frame from read_video, or RGB images as uint8 of shape (frames, height, "
            f"width, 3); got {images.dtype} of shape {images.shape}."
        )
    return frame_of(
        Stack(read_only(images), check_rate(rate)), np.arange(len(images)), subject, recording
    )
