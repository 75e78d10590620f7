"""The residual block of ResNet and StresNet."""

from torch import Tensor, nn

from .._layers import BatchNorm, Conv


class Residual(nn.Module):
    """Three normalised convolutions, and a normalised shortcut that `projects` or not."""

    def __init__(self, n_in: int, width: int, sizes: list[int], projects: bool = True) -> None:
        super().__init__()
        self.main = nn.Sequential(
            Conv(n_in, width, sizes[0]),
            BatchNorm(width, relu=True),
            Conv(width, width, sizes[1]),
            BatchNorm(width, relu=True),
            Conv(width, width, sizes[2]),
        )
        self.shortcut = nn.Sequential(
            *([Conv(n_in, width, 1)] if projects else []), BatchNorm(width)
        )
        self.join = BatchNorm(width, relu=True)

    def forward(self, x: Tensor) -> Tensor:
        return self.join(self.main(x), self.shortcut(x))
