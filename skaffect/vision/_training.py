"""Training on images: crops kept on disk, the paper's distortions, and the concordance loss."""

from dataclasses import dataclass
from math import pi
from typing import IO

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from .._torch.examples import Batch, Examples
from ._backbone import as_batch, resized
from ._images import ImageArray


class CropFile:
    """Each cell decoded once, and kept in `file` at no more than the network's `size`."""

    def __init__(self, images: ImageArray, size: int, file: IO[bytes]) -> None:
        self.size, self.file, self.offsets = size, file, np.zeros(len(images), int)
        for row, pixels in images.pixels():
            self.offsets[row] = file.tell()
            np.save(file, resized(pixels, size) if pixels.size > 3 * size**2 else pixels)

    def __getitem__(self, row: int) -> np.ndarray:
        self.file.seek(self.offsets[row])
        return resized(np.load(self.file), self.size)


class Crops(Examples):
    crops: CropFile

    def _inputs_of(self, rows: Tensor) -> list[Tensor]:
        return [as_batch([self.crops[row] for row in rows.tolist()])]


@dataclass
class Distort:
    """Mirrors, turns and enlarges each image at random. What comes into view is black."""

    flip: bool
    rotation: float
    zoom: float

    def __call__(self, batch: Batch, y: Tensor) -> tuple[Batch, Tensor]:
        images = batch.inputs[0].float()
        side, turn, growth = torch.rand(3, len(images), device=images.device)
        mirror = torch.where(side < 0.5, -1.0 if self.flip else 1.0, 1.0)
        angle, scale = (2 * turn - 1) * self.rotation * pi / 180, 1 + growth * (self.zoom - 1)
        cos, sin, zero = angle.cos() / scale, angle.sin() / scale, torch.zeros_like(angle)
        maps = torch.stack([mirror * cos, -sin, zero, mirror * sin, cos, zero], 1).view(-1, 2, 3)
        grid = functional.affine_grid(maps, list(images.shape), align_corners=False)
        return Batch([functional.grid_sample(images, grid, align_corners=False)], batch.weights), y


class ConcordanceLoss(nn.MSELoss):
    """Each row's squared error, scaled so that a batch's mean is one minus its concordance."""

    def forward(self, input: Tensor, target: Tensor) -> Tensor:
        spread = input.var(0, correction=0) + target.var(0, correction=0)
        return super().forward(input, target) / (spread + (input - target).mean(0) ** 2 + 1e-6)
