"""A CUDA card made of torch's fake tensors, which have a shape, a type and a device but no values.

They refuse what a card refuses, such as an operation on tensors of two devices, and they follow
CUDA's rules of mixed precision. Tensors on the CPU stay real, and what is read back is all ones.
Autograd cannot run without a driver, so a backward pass only gives the weights empty gradients.
"""

from contextlib import ExitStack, contextmanager
from types import SimpleNamespace
from unittest.mock import patch

import torch
from torch._subclasses.fake_tensor import FakeTensor, FakeTensorMode
from torch.overrides import TorchFunctionMode

READING = {"cpu", "item", "tolist", "__float__", "__int__", "__bool__"}


def is_on_cuda(value):
    is_name = isinstance(value, str | torch.device) and str(value).startswith("cuda")
    return is_name or isinstance(value, FakeTensor)


def give_gradients(node, seen):
    if node is not None and node not in seen:
        seen.add(node)
        if hasattr(node, "variable"):
            node.variable.grad = torch.empty_like(node.variable)
        for earlier, _ in node.next_functions:
            give_gradients(earlier, seen)


def convert_weights(module, convert, recurse=True):
    """Do what `Module.to` does, which cannot swap fake tensors in place."""
    for layer in module.modules():
        for name, old in [*layer.named_parameters("", False), *layer.named_buffers("", False)]:
            new = convert(old.detach())
            if (new.device, new.dtype) != (old.device, old.dtype):
                is_weight = isinstance(old, torch.nn.Parameter)
                setattr(
                    layer, name, torch.nn.Parameter(new, old.requires_grad) if is_weight else new
                )
    return module


class FakeCard(TorchFunctionMode):
    """Has the shapes of what was `uploaded`, and each card's random state in `states`."""

    def __init__(self):
        super().__init__()
        self.mode, self.uploaded = FakeTensorMode(allow_non_fake_inputs=True), []
        self.states = [torch.tensor([k], dtype=torch.uint8) for k in range(2)]

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name = kwargs or {}, function.__name__
        if name == "backward":
            return give_gradients(args[0].grad_fn, set())
        if name == "__deepcopy__" and isinstance(args[0], FakeTensor):
            return args[0]  # it has no values that could change
        if name in READING and isinstance(args[0], FakeTensor):
            return function(torch.ones(args[0].shape, dtype=args[0].dtype))
        if (
            name == "__getitem__"
            and getattr(args[1], "dtype", None) == torch.bool
            and args[1].is_cuda
        ):
            args = args[0], args[1].source.nonzero(as_tuple=True)  # a mask's values set the shape
        if not any(map(is_on_cuda, (*args, *kwargs.values()))):
            return function(*args, **kwargs)
        with self.mode:
            result = function(*args, **{k: v for k, v in kwargs.items() if k != "generator"})
        if name == "to" and args[0].is_cpu:
            result.source = args[0]
            self.uploaded.append(result.shape)
        return result


@contextmanager
def fake_cuda():
    """Pretend that the machine has two cards with bfloat16."""
    card, generator = FakeCard(), torch.Generator

    def index(device):
        return device if isinstance(device, int) else torch.device(device).index or 0

    def set_state(state, device="cuda"):
        card.states[index(device)] = state

    replaced = {
        "accelerator.current_accelerator": lambda check_available=False: torch.device("cuda"),
        "accelerator.device_count": lambda: len(card.states),
        "accelerator.current_stream": lambda: SimpleNamespace(is_capturing=lambda: False),
        "cuda.get_device_capability": lambda device=None: (9, 0),
        "cuda.is_bf16_supported": lambda *args, **kwargs: True,
        "cuda.amp.common.amp_definitely_not_available": lambda: False,
        "cuda.get_rng_state": lambda device="cuda": card.states[index(device)],
        "cuda.set_rng_state": set_state,
        "nn.Module._apply": convert_weights,
        # These ask the driver which kernel to take, or for a generator.
        "batch_norm": lambda *args: torch.native_batch_norm(*args[:-1])[0],
        "Generator": lambda device="cpu": generator(),
    }
    with ExitStack() as stack, torch.backends.cudnn.flags(enabled=False), card:
        for name, replacement in replaced.items():
            stack.enter_context(patch(f"torch.{name}", replacement))
        yield card
