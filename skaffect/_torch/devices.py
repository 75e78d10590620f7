"""Where a network runs, at what precision, and from which random numbers."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import Any, TypeVar

import torch
from sklearn.utils import check_random_state
from torch import Tensor, nn

Layer = TypeVar("Layer", bound=nn.Module)

# Torch has one generator per device, which fits on several threads would share.
_generator_lock = threading.RLock()


def find_device(device: str | torch.device, strict: bool = True) -> torch.device:
    """Return the device that `device` means. Unless `strict`, a missing one means the CPU."""
    found = torch.accelerator.current_accelerator(check_available=True)
    if device == "auto":
        return found if found is not None and found.type in ("cuda", "mps") else torch.device("cpu")
    try:
        wanted = torch.device(device)
    except RuntimeError as error:
        raise ValueError(
            f'Expected a device such as "auto", "cpu", "cuda:1" or "mps"; got {device!r}.'
        ) from error
    if wanted.type == "cpu":
        return wanted
    if (
        found
        and found.type == wanted.type
        and (wanted.index or 0) < torch.accelerator.device_count()
    ):
        return wanted
    problem = f"Expected the device {device!r}, but torch does not find it on this machine."
    if strict:
        raise ValueError(f'{problem} Pass device="auto" to take what there is.')
    warnings.warn(f"{problem} Using the CPU.", stacklevel=2)
    return torch.device("cpu")


def mixed_precision(device: torch.device, precision: str) -> AbstractContextManager[Any]:
    """Return the context in which layers compute in bfloat16, if `precision` means that here."""
    is_native = device.type == "cuda" and torch.cuda.get_device_capability(device)[0] >= 8
    if precision == "float32" or (precision == "auto" and not is_native):
        return nullcontext()
    # Without the cache, since a captured step must cast the weights afresh at every replay.
    return torch.autocast(device.type, torch.bfloat16, cache_enabled=False)


def _forward_in_float32(layer: nn.Module, input: Tensor, *others: Any, **options: Any) -> Any:
    if not torch.is_autocast_enabled(input.device.type):
        return type(layer).forward(layer, input, *others, **options)
    with torch.autocast(input.device.type, enabled=False):
        return type(layer).forward(layer, input.float(), *others, **options)


def in_float32(layer: Layer) -> Layer:
    """Exempt `layer` from mixed precision, and return it. Its weights keep their names."""
    layer.forward = partial(_forward_in_float32, layer)
    return layer


def first_layers_in_float32(module: nn.Module, n_channels: int) -> None:
    """Exempt the first layer, and every convolution of the input's `n_channels` beside it.

    In bfloat16 a sample has 8 bits, so a skin response would be lost in the level that it rides on.
    """
    kinds = nn.Linear, nn.Conv1d, nn.Conv2d
    for k, layer in enumerate(layer for layer in module.modules() if isinstance(layer, kinds)):
        if k == 0 or getattr(layer, "in_channels", None) == n_channels:
            in_float32(layer)


@contextmanager
def seeded(random_state: Any, device: torch.device) -> Iterator[None]:
    """Have torch's generators to oneself in the block. Seeded ones are put back after it."""
    if random_state is None:
        with _generator_lock:
            yield
        return
    seed = int(check_random_state(random_state).randint(2**31))
    others = [] if device.type == "cpu" else range(torch.accelerator.device_count())
    with _generator_lock, torch.random.fork_rng(others, device_type=device.type):
        (torch.manual_seed if others else torch.default_generator.manual_seed)(seed)
        yield
