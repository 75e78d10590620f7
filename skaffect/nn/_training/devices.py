"""Where a network runs, at what precision, and from which random numbers."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import torch
from sklearn.utils import check_random_state

# Torch has one generator per device, which fits on several threads would share.
_generator_lock = threading.RLock()


def find_device(device: Any, strict: bool = True) -> torch.device:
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


def uses_bfloat16(precision: str, device: torch.device) -> bool:
    if precision != "auto":
        return precision == "bfloat16"
    return device.type == "cuda" and torch.cuda.get_device_capability(device)[0] >= 8


def mixed_precision(device: torch.device, enabled: bool) -> AbstractContextManager[Any]:
    # A captured step must cast the weights afresh at every replay.
    if not enabled:
        return nullcontext()
    return torch.autocast(device.type, torch.bfloat16, cache_enabled=False)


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
