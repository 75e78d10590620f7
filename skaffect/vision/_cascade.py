"""The default face detector: scikit-image's trained cascade of local binary patterns.

It is evaluated here on a pyramid of small grey images, because `skimage.feature.Cascade` takes
several times as long for a frame as a network does.
"""

from functools import cache
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
from PIL import Image
from skimage.data import lbp_frontal_face_cascade_filename

from .._dsp.jit import Array, kernel

_WINDOW = 24  # pixels
_GROWTH = 1.12  # from one size of face to the next
_FEWEST_HITS = 4
_LEAST_OVERLAP = 0.55  # of two hits on one face, as intersection over union


class _Cascade(NamedTuple):
    ends: Array  # of each stage's stumps
    thresholds: Array  # of each stage
    blocks: Array  # (stumps, 4): the left, top, width and height of the first of 3 x 3 blocks
    votes: Array  # (stumps, 256), by pattern


@cache
def _trained() -> _Cascade:
    root = ElementTree.parse(lbp_frontal_face_cascade_filename()).getroot()

    def table(tag: str, dtype: type) -> Array:
        return np.array([(node.text or "").split() for node in root.iter(tag)], dtype)

    nodes, leaves = table("internalNodes", np.int64), table("leafValues", np.float32)
    patterns = np.arange(256)
    is_first_leaf = nodes[:, 3:][:, patterns // 32] >> patterns % 32 & 1
    return _Cascade(
        np.cumsum([len(stage) for stage in root.iter("weakClassifiers")]),
        table("stageThreshold", np.float32).ravel() - np.float32(1e-5),
        table("rect", np.int64)[nodes[:, 2]],
        np.ascontiguousarray(np.where(is_first_leaf, leaves[:, :1], leaves[:, 1:])),
    )


@kernel
def _pattern(sums: Array, first: np.uint64, across: np.uint64, down: np.uint64) -> np.uint64:
    """Return which of eight blocks are as bright as the middle one, clockwise from top left."""
    second, third, fourth = first + down, first + down + down, first + down + down + down
    two, three = across + across, across + across + across
    a0, a1, a2, a3 = sums[first], sums[first + across], sums[first + two], sums[first + three]
    b0, b1, b2, b3 = sums[second], sums[second + across], sums[second + two], sums[second + three]
    c0, c1, c2, c3 = sums[third], sums[third + across], sums[third + two], sums[third + three]
    d0, d1, d2, d3 = sums[fourth], sums[fourth + across], sums[fourth + two], sums[fourth + three]
    middle = b1 - b2 - c1 + c2
    above = (
        4 * (a0 - a1 - b0 + b1 >= middle)
        + 2 * (a1 - a2 - b1 + b2 >= middle)
        + (a2 - a3 - b2 + b3 >= middle)
    )
    below = (
        4 * (c2 - c3 - d2 + d3 >= middle)
        + 2 * (c1 - c2 - d1 + d2 >= middle)
        + (c0 - c1 - d0 + d1 >= middle)
    )
    return np.uint64(
        32 * above + 16 * (b2 - b3 - c2 + c3 >= middle) + 2 * below + (b0 - b1 - c0 + c1 >= middle)
    )


@kernel
def _hits(grey: Array, cascade: _Cascade) -> Array:
    """Return the left and top of the windows that pass every stage. Every other one is tried."""
    (height, width), stride = grey.shape, grey.shape[1] + 1
    sums = np.zeros((height + 1) * stride, np.int32)
    places, n_left = np.empty(grey.size, np.int64), 0
    for y in range(height):
        total = 0
        for x in range(width):
            total += grey[y, x]
            sums[(y + 1) * stride + x + 1] = sums[y * stride + x + 1] + total
    for y in range(height - _WINDOW + 1):
        for x in range(y % 2, width - _WINDOW + 1, 2):
            places[n_left], n_left = y * stride + x, n_left + 1
    totals, first = np.empty(n_left, np.float32), 0
    for stage, end in enumerate(cascade.ends):
        totals[:n_left] = 0
        for stump in range(first, end):
            left, top, across, down = cascade.blocks[stump]
            votes, offset = cascade.votes[stump], top * stride + left
            for k in range(n_left):
                at = np.uint64(places[k] + offset)
                totals[k] += votes[_pattern(sums, at, np.uint64(across), np.uint64(down * stride))]
        n_before, n_left, first = n_left, 0, end
        for k in range(n_before):
            places[n_left] = places[k]
            n_left += totals[k] >= cascade.thresholds[stage]
    found = np.empty((n_left, 2))
    for k in range(n_left):
        found[k, 0], found[k, 1] = places[k] % stride, places[k] // stride
    return found


def _agreement(boxes: Array) -> Array:
    """Return whether each pair of boxes, by their four edges, lies on one face."""
    shared = np.minimum(boxes[:, None, 2:], boxes[:, 2:]) - np.maximum(
        boxes[:, None, :2], boxes[:, :2]
    )
    common, areas = shared.clip(0).prod(axis=2), (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)
    return common > _LEAST_OVERLAP * (areas[:, None] + areas - common)


def find_face(image: Array, smallest: float) -> tuple[float, ...] | None:
    """Return the left, top, width and height of the largest frontal face, if there is one.

    `smallest` is a share of the image's shorter side. Sizes are tried from the largest down, until
    a face is sure and the sizes at which it can still be hit are through.
    """
    grey, shorter = Image.fromarray(image).convert("L"), min(image.shape[:2])
    reduced: dict[int, Image.Image] = {}
    boxes, face, size = np.empty((0, 4)), None, float(shorter)
    least = max(smallest * shorter, _WINDOW)
    while size >= least:
        scale = size / _WINDOW
        shape = round(grey.width / scale), round(grey.height / scale)
        factor = 2 ** max(int(np.log2(scale)) - 1, 0)
        if factor not in reduced:
            reduced[factor] = grey.reduce(factor)
        whole = 0, 0, grey.width / factor, grey.height / factor
        small = reduced[factor].resize(shape, Image.Resampling.BILINEAR, whole)
        corners, scales = _hits(np.asarray(small), _trained()), np.divide(grey.size, shape)
        if len(corners):
            boxes = np.vstack([boxes, np.hstack([corners * scales, (corners + _WINDOW) * scales])])
            alike = _agreement(boxes)
            own = boxes[alike[alike.sum(axis=1).argmax()]]
            if len(own) >= _FEWEST_HITS:
                left, top, right, bottom = own.mean(axis=0)
                face = left, top, right - left, bottom - top
                least = max(least, face[2] * _LEAST_OVERLAP**0.5)
        size /= _GROWTH
    return face
