"""Pretrained image networks, and passing a column of images through one."""

from collections.abc import Iterator
from copy import deepcopy
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_weights

from .._dsp.jit import Array
from .._extras import import_extra
from ..nn._training.devices import mixed_precision, seeded, uses_bfloat16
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
        return self.network(scaled.contiguous(memory_format=torch.channels_last))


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


def as_batch(images: list[Array], device: torch.device) -> Tensor:
    return torch.from_numpy(np.stack(images)).to(device).permute(0, 3, 1, 2)


def _conv_norm_pairs(module: nn.Module) -> Iterator[tuple[nn.Conv2d, nn.Module, str]]:
    """Yield each convolution before a batch normalisation, their parent, and the latter's name."""
    for parent in module.modules():
        children = list(parent.named_children())
        for (_, conv), (name, norm) in zip(children, children[1:], strict=False):  # noqa: RUF007
            is_pair = isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d)
            if is_pair and conv.out_channels == norm.num_features:
                yield conv, parent, name  # type: ignore[misc]


@torch.no_grad()
def folded(backbone: Backbone) -> Backbone:
    """Return a copy for inference, with normalisations folded into the convolutions before them.

    Which layer feeds which is guessed from their order, so the copy must prove to be the same.
    """
    copy = deepcopy(backbone).eval()
    for conv, parent, name in list(_conv_norm_pairs(copy)):
        norm = getattr(parent, name)
        statistics = norm.running_mean, norm.running_var, norm.eps, norm.weight, norm.bias
        conv.weight, conv.bias = fuse_conv_bn_weights(conv.weight, conv.bias, *statistics)
        setattr(parent, name, getattr(norm, "act", nn.Identity()))  # timm's hold the activation
    shape, device = (1, 3, backbone.size, backbone.size), backbone.centre.device
    probe = 255 * torch.rand(shape, generator=torch.Generator().manual_seed(0)).to(device)
    expected = backbone.eval()(probe)
    return copy if (copy(probe) - expected).norm() <= 1e-2 * expected.norm() else backbone


def embed(backbone: Backbone, images: ImageArray, device: torch.device, precision: str) -> Array:
    """Return the pooled features of each cell, in float32; NaN for a missing one."""
    features = np.full((len(images), backbone.width), np.nan, np.float32)
    batch_size = max((_CPU_PIXELS if device.type == "cpu" else _GPU_PIXELS) // backbone.size**2, 1)
    cells = ((row, resized(pixels, backbone.size)) for row, pixels in images.pixels())
    backbone.to(device).eval()
    if len(images) * backbone.size**2 > 16 * _CPU_PIXELS:  # enough to repay the folding
        backbone = folded(backbone)
    with torch.no_grad(), mixed_precision(device, uses_bfloat16(precision, device)):
        batch = list(islice(cells, batch_size))
        while batch:
            rows, pixels = map(list, zip(*batch, strict=True))
            outputs = backbone(as_batch(pixels, device))
            batch = list(islice(cells, batch_size))  # decoded while a GPU is at work
            features[rows] = outputs.float().cpu().numpy()
    return features
