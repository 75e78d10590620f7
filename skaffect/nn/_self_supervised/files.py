"""Tensors and JSON in one safetensors file, which runs no code when it is opened."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from ..._files import replacing

VERSION = 1


def write(path: Any, kind: str, tensors: dict[str, Tensor], settings: dict[str, Any]) -> None:
    """Replace `path` in one step, so that an interruption leaves the old file whole."""
    text = json.dumps({"kind": kind, "version": VERSION, **settings}, default=_plain)
    data = save({name: x.cpu().contiguous() for name, x in tensors.items()}, {"skaffect": text})
    with replacing(Path(path)) as new:
        new.write_bytes(data)


def _plain(value: Any) -> Any:
    return np.asarray(value).tolist()


def read(path: Any, kind: str) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """Return the tensors and the settings of a file of this `kind`."""
    expected = f"Expected a file of a skaffect {kind} at {str(path)!r}"
    try:
        with safe_open(path, "pt") as file:
            settings = json.loads((file.metadata() or {}).get("skaffect", "{}"))
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
    except FileNotFoundError:
        raise
    except (SafetensorError, ValueError, OSError) as error:
        raise ValueError(f"{expected}, but it is damaged or of another format: {error}") from error
    if settings.get("kind") != kind:
        raise ValueError(f"{expected}, but it holds other weights.")
    if settings.get("version") != VERSION:
        raise ValueError(
            f"{expected}, in format {VERSION}; got format {settings.get('version')}. "
            "Update skaffect."
        )
    return tensors, settings
