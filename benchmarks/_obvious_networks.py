"""The ten architectures written the obvious way, as the baseline and as a reference in tests.

Parameters come in the same order as in skaffect's modules, so that weights can be copied.
"""

import torch
from torch import nn
from torch.nn import functional as F


def conv(n_in, n_out, size, bias=True):
    return nn.Conv1d(n_in, n_out, size, padding="same", bias=bias)


def norm(width):
    return nn.BatchNorm1d(width, eps=1e-3)


def unit(n_in, n_out, size):
    return conv(n_in, n_out, size), norm(n_out), nn.ReLU()


def mean_over_time():
    return nn.AdaptiveAvgPool1d(1)


class Residual(nn.Module):
    def __init__(self, main, shortcut, width):
        super().__init__()
        self.main, self.shortcut, self.norm = (
            nn.Sequential(*main),
            nn.Sequential(*shortcut),
            norm(width),
        )

    def forward(self, x):
        return F.relu(self.norm(self.main(x)) + self.shortcut(x))


def block(n_in, width, sizes, projects=True, first=()):
    main = (
        *first,
        *unit(n_in, width, sizes[0]),
        *unit(width, width, sizes[1]),
        conv(width, width, sizes[2]),
    )
    return Residual(main, [conv(n_in, width, 1), norm(width)] if projects else [norm(width)], width)


def fcn(length, rate):
    return nn.Sequential(*unit(1, 128, 8), *unit(128, 256, 5), *unit(256, 128, 3), mean_over_time())


def resnet(length, rate):
    sizes = 8, 5, 3
    blocks = block(1, 64, sizes), block(64, 128, sizes), block(128, 128, sizes, projects=False)
    return nn.Sequential(*blocks, mean_over_time())


def mlp(length, rate):
    first = nn.Flatten(), nn.Dropout(0.1), nn.Linear(length, 500), nn.ReLU()
    more = [layer for _ in range(2) for layer in (nn.Dropout(0.2), nn.Linear(500, 500), nn.ReLU())]
    return nn.Sequential(*first, *more, nn.Dropout(0.3))


class ExampleNorm(nn.Module):
    def __init__(self):
        super().__init__()
        self.gain, self.offset = nn.Parameter(torch.ones(())), nn.Parameter(torch.zeros(()))

    def forward(self, x):
        mean, std = x.mean((1, 2), keepdim=True), x.std((1, 2), correction=0, keepdim=True)
        return (x - mean) / (std + 1e-3) * self.gain + self.offset


class Attention(nn.Module):
    def forward(self, x):
        return (x[:, :256] * x[:, 256:].softmax(1)).transpose(1, 2)


def encoder(length, rate):
    def stage(n_in, n_out, size):
        return conv(n_in, n_out, size), ExampleNorm(), nn.PReLU(n_out, 0), nn.Dropout(0.2)

    pooled = *stage(1, 128, 5), nn.MaxPool1d(2), *stage(128, 256, 11), nn.MaxPool1d(2)
    last = Attention(), nn.Linear(256, 256), nn.Sigmoid(), ExampleNorm()
    return nn.Sequential(*pooled, *stage(256, 512, 21), *last)


class TimeFirst(nn.Module):
    """Flattens as Keras does."""

    def forward(self, x):
        return x.transpose(1, 2).flatten(1)


def time_cnn(length, rate):
    first = nn.Conv1d(1, 6, 7), nn.ReLU(), nn.AvgPool1d(3)
    return nn.Sequential(*first, nn.Conv1d(6, 12, 7), nn.ReLU(), nn.AvgPool1d(3), TimeFirst())


def mcdcnn(length, rate):
    first = nn.Conv1d(1, 8, 5), nn.ReLU(), nn.MaxPool1d(2)
    return nn.Sequential(*first, nn.Conv1d(8, 8, 5), nn.ReLU(), nn.MaxPool1d(2), TimeFirst())


class Halves(nn.Module):
    def __init__(self, layers, units):
        super().__init__()
        self.layers, self.lstm = layers, nn.LSTM(units, units, batch_first=True)

    def forward(self, x):
        steps = self.layers(x.reshape(2 * len(x), 1, -1)).view(len(x), 2, -1)
        return self.lstm(steps)[0][:, -1]


def cnn_lstm(length, rate):
    layers = (
        nn.Conv1d(1, 32, 1),
        nn.MaxPool1d(2),
        nn.Conv1d(32, 64, 2),
        nn.MaxPool1d(2),
        TimeFirst(),
    )
    return Halves(nn.Sequential(*layers, nn.Linear((length // 4 - 1) // 2 * 64, 64)), 64)


def mlp_lstm(length, rate):
    return Halves(mlp(length // 2, rate), 500)


class Inception(nn.Module):
    def __init__(self, n_in):
        super().__init__()
        self.bottleneck = conv(n_in, 32, 1, bias=False) if n_in > 1 else nn.Identity()
        self.paths = nn.ModuleList(conv(min(n_in, 32), 32, k, bias=False) for k in (40, 20, 10))
        self.pooled = nn.Sequential(nn.MaxPool1d(3, 1, 1), conv(n_in, 32, 1, bias=False))
        self.norm = norm(128)

    def forward(self, x):
        narrow = self.bottleneck(x)
        return F.relu(self.norm(torch.cat([*(p(narrow) for p in self.paths), self.pooled(x)], 1)))


class InceptionGroup(nn.Module):
    def __init__(self, n_in):
        super().__init__()
        self.main = nn.Sequential(Inception(n_in), Inception(128), Inception(128))
        self.shortcut = nn.Sequential(conv(n_in, 128, 1, bias=False), norm(128))

    def forward(self, x):
        return F.relu(self.main(x) + self.shortcut(x))


def inception_time(length, rate):
    return nn.Sequential(InceptionGroup(1), InceptionGroup(128), mean_over_time())


class StresNet(nn.Module):
    def __init__(self, length, rate):
        super().__init__()
        self.frame = next((4 * hz for hz in (2, 4, 8, 16, 32) if rate <= hz), 256)
        self.spectral = nn.Sequential(nn.BatchNorm2d(1, eps=1e-3), nn.AvgPool2d(3, 2), nn.Flatten())
        layers = []
        for n_in, width in (1, 16), (16, 32), (32, 64), (64, 64):
            first = [norm(1)] if n_in == 1 else []
            layers += block(n_in, width, (12, 12, 9), first=first), nn.AvgPool1d(3, 2)
        self.time = nn.Sequential(*layers, norm(64), TimeFirst())

    def forward(self, x):
        hop, window = self.frame // 2, torch.hann_window(self.frame, device=x.device)
        zeros = hop + -x.shape[2] % hop
        padded = F.pad(x[:, 0], (zeros // 2, zeros - zeros // 2))
        spectrum = torch.stft(
            padded, self.frame, hop, window=window, center=False, return_complex=True
        )
        decibels = 10 * (spectrum.abs() ** 2).clamp(1e-10).log10()
        decibels = (decibels - decibels.amax((1, 2), keepdim=True)).clamp(-80)
        return torch.cat([self.spectral(decibels.transpose(1, 2).unsqueeze(1)), self.time(x)], 1)


BRANCHES = {
    "FCN": fcn,
    "ResNet": resnet,
    "StresNet": StresNet,
    "Encoder": encoder,
    "InceptionTime": inception_time,
    "TimeCNN": time_cnn,
    "MCDCNN": mcdcnn,
    "CNNLSTM": cnn_lstm,
    "MLP": mlp,
    "MLPLSTM": mlp_lstm,
}


class Obvious(nn.Module):
    """`shapes` has each channel's samples and rate. The channels are keyword arguments."""

    def __init__(self, name, shapes, n_classes):
        super().__init__()
        self.branches = nn.ModuleList(BRANCHES[name](*shape) for shape in shapes)
        with torch.no_grad():
            width = self.eval().join([torch.zeros(1, 1, length) for length, _ in shapes]).shape[1]
        hidden = []
        if name == "MCDCNN":
            hidden, width = [nn.Linear(width, 732), nn.ReLU()], 732
        if name == "StresNet":
            hidden = [nn.Dropout(0.25), nn.Linear(width, 16), nn.ReLU(), norm(16), nn.Dropout(0.25)]
            hidden, width = [*hidden, nn.Linear(16, 32), nn.ReLU(), nn.Dropout(0.25)], 32
        self.head = nn.Sequential(*hidden, nn.Linear(width, n_classes))
        self.train()

    def join(self, channels):
        return torch.cat([b(x).flatten(1) for b, x in zip(self.branches, channels, strict=True)], 1)

    def forward(self, **channels):
        return self.head(self.join(channels.values()))
