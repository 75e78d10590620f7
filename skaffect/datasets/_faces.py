"""Drawn faces whose brows and mouth follow known traces."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d
from sklearn.utils import check_random_state

from .._constraints import COUNT, POSITIVE, Seed, validate_params
from .._dsp.jit import Array

SIDE = 128  # pixels


class _Person:
    """Lengths are in half widths of the face, from its middle; y points down."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng, self.size = rng, rng.uniform(0.23, 0.29) * SIDE
        self.skin = np.array([235, 190, 160]) * rng.uniform(0.55, 1.05) + rng.normal(0, 6, 3)
        self.hair, self.wall = rng.uniform(15, 70, 3), rng.uniform(70, 200, 3)
        self.height, self.eyes, self.mouth = rng.uniform([1.25, 0.4, 0.38], [1.38, 0.46, 0.46])

    def draw(self, brows: float, smile: float, sway: Array) -> Array:
        y, x = (
            np.mgrid[:SIDE, :SIDE].astype(np.float32) - SIDE / 2 - sway[:, None, None]
        ) / self.size
        image, side = np.tile(self.wall, (SIDE, SIDE, 1)), np.abs(x)

        def oval(dx: Array, dy: Array, width: float, height: float) -> Array:
            return (dx / width) ** 2 + (dy / height) ** 2

        def paint(distance: Array, colour: Any, sharpness: float = 4) -> None:
            image[:] += ((1 - distance) * sharpness + 0.5).clip(0, 1)[..., None] * (colour - image)

        paint(oval(x, y + 0.3, 1.13, self.height), self.hair, 12)
        face, sockets = oval(x, y, 1, self.height), oval(side - self.eyes, y + 0.27, 0.33, 0.2)
        shade = 1 - 0.3 * face**2 - 0.4 * np.exp(-sockets) + 0.12 * np.exp(-oval(x, y, 0.12, 0.4))
        paint(face, self.skin * shade.clip(0.3)[..., None], 12)
        paint(oval(side - self.eyes, y + 0.25, 0.19, 0.07), self.skin * 0.4 + 70)
        paint(oval(side - self.eyes, y + 0.25, 0.09, 0.08), 25)
        arch = y + 0.57 + 0.13 * brows - (0.6 + 0.5 * brows) * (side - self.eyes) ** 2
        paint(oval(side - self.eyes, arch, 0.28, 0.06), self.hair)
        paint(oval(x, y - 0.3, 0.22, 0.08), self.skin * 0.55, 1)
        curve = y - 0.7 + 0.2 * smile * ((x / self.mouth) ** 2 - 0.4)
        paint(oval(x, curve, self.mouth, 0.1), self.skin * [0.55, 0.25, 0.28])
        return (image + self.rng.normal(0, 2, (SIDE, SIDE, 1))).clip(0, 255).astype(np.uint8)


@validate_params(
    {
        "n_subjects": [COUNT],
        "duration": [POSITIVE],
        "rate": [POSITIVE],
        "random_state": ["random_state"],
    },
    prefer_skip_nested_validation=True,
)
def make_face_study(
    n_subjects: int = 8, *, duration: float = 20, rate: float = 2, random_state: Seed = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Draw a video of each of some people, with traces of arousal and valence from -1 to 1.

    Arousal raises the brows, and valence the corners of the mouth; nothing else shows either.
    People differ in size, shape and colours, and sway. These are drawings, for trying out a
    Pipeline: they say nothing about real emotion. It needs the ``vision`` extra.

    Parameters
    ----------
    n_subjects : int, default=8
    duration : float, default=20
        Seconds of each video, in which the traces turn about every two.
    rate : float, default=2
        Frames per second. A frame has 128 x 128 pixels, and takes 48 kB.
    random_state : int or RandomState, optional

    Returns
    -------
    X : DataFrame
        As from `skaffect.vision.read_video`.
    y : DataFrame
        The columns ``arousal`` and ``valence``.
    """
    from ..vision import from_images

    rng = np.random.default_rng(check_random_state(random_state).randint(2**31))
    n_frames, videos, traces = max(round(duration * rate), 2), [], []
    for number in range(1, n_subjects + 1):
        person = _Person(rng)
        walks = gaussian_filter1d(rng.normal(size=(n_frames, 4)), 0.7 * rate, axis=0)
        walks = np.tanh(0.8 * walks / np.sqrt(np.mean(walks**2, axis=0)))
        images = np.array([person.draw(step[0], step[1], 5 * step[2:]) for step in walks])
        videos.append(from_images(images, rate, f"drawn/S{number:02}", "video"))
        traces.append(walks[:, :2])
    X = pd.concat(videos)
    return X, pd.DataFrame(np.vstack(traces), X.index, ["arousal", "valence"])
