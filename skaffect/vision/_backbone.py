"""Pretrained image networks, and passing a column of images through one."""

from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from .._dsp.jit import Array
from .._extras import import_extra
from .._torch.devices import first_layers_in_float32, mixed_precision, seeded
from ._images import ImageArray

NAMES = {"mobilenet_v2": "mobilenetv2_100.ra_in1k", "resnet18": "resnet18.a1_in1k"}
_CPU_PIXELS = 2**17  # in a batch; larger activations fall out of the cache
_GPU_PIXELS = 2**23


class Backbone(nn.Module):
    """A timm network up to its pooled features. It reads (batch, RGB, y, x) from 0 to 255."""

    centre: Tensor
    scale: Tensor
    keeps_statistics = False

    def __init__(self, name: str | PathLike[str], size: int, standardize: bool = True) -> None:
        super().__init__()
        self.network = _pretrained(name)
        first_layers_in_float32(self.network, n_channels=3)
        settings = self.network.pretrained_cfg
        if settings.get("fixed_input_size") and settings["input_size"][1] != size:
            raise ValueError(f"Expected size={settings['input_size'][1]} for {name!r}, got {size}.")
        for buffer, key, neutral in ("centre", "mean", 0.0), ("scale", "std", 1.0):
            values = settings[key] if standardize else [neutral] * 3
            self.register_buffer(buffer, 255 * torch.tensor(values).view(3, 1, 1))
        self.size = size
        self.width = getattr(self.network, "head_hidden_size", self.network.num_features)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for layer in self.modules():
            if self.keeps_statistics and isinstance(layer, nn.BatchNorm2d):
                layer.training = False
        return self

    def forward(self, images: Tensor) -> Tensor:
        scaled = (images - self.centre) / self.scale
        return self.network(scaled.contiguous(memory_format=torch.channels_last)).float()


def _pretrained(name: str | PathLike[str]) -> Any:
    timm = import_extra("timm", "vision")
    known = NAMES.get(str(name), str(name))
    is_folder = isinstance(name, PathLike) or (not timm.is_model(known) and Path(name).is_dir())
    if not (is_folder or timm.is_model(known) or known.startswith(("hf-hub:", "timm/"))):
        raise ValueError(
            f"Expected a backbone among {list(NAMES)}, another name of timm's, or a folder with a "
            f"model's config.json and model.safetensors; got {name!r}."
        )
    source = (
        f"local-dir:{name}" if is_folder else f"hf-hub:{known}" if "timm/" in known[:5] else known
    )
    try:
        # With its own classes, since for any other number timm lets weights be missing.
        with seeded(0, torch.device("cpu")):  # it draws weights before it loads others
            network = timm.create_model(source, pretrained=True)
    except Exception as error:  # the hub's client, its transport and timm each have their own
        raise OSError(
            f"Expected pretrained weights for {str(name)!r}, but could not get them: {error}\n"
            "Without access to the hub, pass a folder that holds the model's config.json and "
            "model.safetensors as backbone=."
        ) from error
    network.reset_classifier(0)
    return network.to(memory_format=torch.channels_last).eval()


def resized(pixels: Array, size: int) -> Array:
    return np.asarray(Image.fromarray(pixels).resize((size, size), Image.Resampling.BICUBIC))


def as_batch(images: list[Array]) -> Tensor:
    return torch.from_numpy(np.stack(images)).permute(0, 3, 1, 2)


def embed(backbone: Backbone, images: ImageArray, device: torch.device, precision: str) -> Array:
    """Return the pooled features of each cell, in float32; NaN for a missing one."""
    features = np.full((len(images), backbone.width), np.nan, np.float32)
    batch_size = max((_CPU_PIXELS if device.type == "cpu" else _GPU_PIXELS) // backbone.size**2, 1)
    cells = ((row, resized(pixels, backbone.size)) for row, pixels in images.pixels())
    backbone.to(device).eval()
    with torch.no_grad(), mixed_precision(device, precision):
        batch = list(islice(cells, batch_size))
        while batch:
            rows, pixels = map(list, zip(*batch, strict=True))
            outputs = backbone(as_batch(pixels).to(device))
            batch = list(islice(cells, batch_size))  # decoded while a GPU is at work
            features[rows] = outputs.cpu().numpy()
    return features
