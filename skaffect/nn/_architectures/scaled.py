"""The parameters of the architectures whose layers are fixed, but for two multipliers."""

from typing import Any, ClassVar

from ..._constraints import POSITIVE
from ..._steps.definition import component, parameter
from .._branches import MULTIPLIERS, BranchNetwork, Channel, PerChannel, per_channel, times


@component
class Scaled(BranchNetwork):
    """A network whose filters and kernels are scaled.

    Parameters
    ----------
    filter_multiplier, kernel_multiplier : float, list or dict
        Scale the number and the width of all filters; products are truncated. One value for all
        channels, a list in their order, or a dict by name or kind.
    """

    filter_multiplier: PerChannel[float] = parameter(1, *per_channel(POSITIVE))
    kernel_multiplier: PerChannel[float] = parameter(1, *per_channel(POSITIVE))

    _channel_space: ClassVar = {"filter_multiplier": MULTIPLIERS, "kernel_multiplier": MULTIPLIERS}

    def _convolutions(
        self, shapes: list[tuple[int, int]], settings: dict[str, Any]
    ) -> list[tuple[int, int, int]]:
        """Return the inputs, filters and taps of a chain, from its unscaled filters and taps."""
        widths = [times(filters, settings["filter_multiplier"]) for filters, _ in shapes]
        sizes = [times(size, settings["kernel_multiplier"]) for _, size in shapes]
        return list(zip([1, *widths], widths, sizes, strict=False))


@component
class Narrow(Scaled):
    """A network of two small convolutions, each followed by pooling.

    Parameters
    ----------
    toom_cook : bool, default=False
        Compute convolutions on a CPU by Toom and Cook's method. With so few filters, torch's own
        convolution is faster.
    """

    toom_cook: bool = False

    def _pooled_twice(
        self, channel: Channel, chain: list[tuple[int, int, int]], pool: int, n_parts: int = 1
    ) -> int:
        """Return the values left of each part by two unpadded convolutions, each one pooled."""
        (_, _, first), (_, width, second) = chain
        self._require(channel, n_parts * ((pool + second - 1) * pool + first - 1))
        length = -(-channel.n_samples // n_parts)
        return ((length - first + 1) // pool - second + 1) // pool * width
