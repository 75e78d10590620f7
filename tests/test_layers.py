"""The layers' own kernels give what torch's do, forwards and backwards."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import ShortTimeFFT, get_window
from torch.nn import functional as F

from skaffect.nn import _layers as layers
from skaffect.nn._architectures.stresnet import Spectrogram, frame_length
from skaffect.nn._layers import memory, schemes
from skaffect.nn._layers.convolution import convolve
from skaffect.nn._layers.tiled import tiled_convolution


def random(*shape, seed=0):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed), requires_grad=True)


def assert_same(found, expected, leaves, tolerance=5e-5):
    """Compare two results, and their gradients along one random direction."""
    assert found.shape == expected.shape
    direction = random(*found.shape, seed=9).detach()
    pairs = (torch.autograd.grad(y, leaves, direction.to(y.dtype)) for y in (found, expected))
    for one, other in [(found, expected), *zip(*pairs, strict=True)]:
        assert (one - other).abs().max() <= tolerance * max(other.abs().max(), 1)


def torch_convolution(x, weight, bias, padding):
    return F.conv1d(F.pad(x.double().mT, padding), weight.double(), bias.double()).mT


SIZES = st.integers(1, 13)


@given(st.integers(1, 4), st.integers(0, 90), SIZES, SIZES, st.integers(1, 45), st.data())
def test_every_scheme_is_a_convolution(rows, more, n_in, n_out, size, data):
    options = [schemes.direct(step, size) for step in (1, 2, 8)] + [None]
    options += [schemes.toom_cook(n, size) for n in (6, 8, 16, 48, 128) if n > size > 1]
    scheme = data.draw(st.sampled_from(options))
    padding = data.draw(st.sampled_from([(0, 0), ((size - 1) // 2, size // 2)]))
    leaves = (
        random(rows, size - sum(padding) + more, n_in),
        random(n_out, n_in, size),
        random(n_out),
    )
    found = tiled_convolution(*leaves, padding, scheme)
    assert_same(found, torch_convolution(*leaves, padding), leaves)


@pytest.mark.parametrize(("n_in", "size"), [(1, 8), (32, 1), (32, 3), (32, 40)])
def test_many_chunks_in_recycled_memory(n_in, size):
    leaves, padding = (random(23, 3000, n_in), random(48, n_in, size), random(48)), (size // 2, 0)
    with layers.cpu_kernels(toom_cook=True):
        tiled_convolution(leaves[0] * np.nan, *leaves[1:], padding).sum().backward()
        found = tiled_convolution(*leaves, padding)
        assert_same(found, torch_convolution(*leaves, padding), leaves)


@pytest.mark.parametrize("size", [1, 4, 5])
def test_the_path_of_other_devices_pads_alike(size):
    leaves, padding = [random(2, 9, 3), random(4, 3, size), random(4)], ((size - 1) // 2, size // 2)
    found = convolve(*(leaf.double() for leaf in leaves), padding)
    assert_same(found, torch_convolution(*leaves, padding), leaves)


def test_a_wild_row_does_not_touch_its_neighbours():
    x, weight = random(3, 50, 16).detach(), random(16, 16, 9).detach()
    wild = x * torch.tensor([1, 1e12, 1])[:, None, None]
    calm, stormy = (
        tiled_convolution(v, weight, None, (4, 4), schemes.toom_cook(32, 9)) for v in (x, wild)
    )
    assert calm[::2].equal(stormy[::2])


@pytest.mark.parametrize("length", [7, 9000])
@pytest.mark.parametrize(("relu", "joins"), [(True, True), (True, False), (False, False)])
def test_batch_normalisation(length, relu, joins):
    layer, x, shortcut = (
        layers.BatchNorm(24, relu),
        random(9, length, 24),
        random(9, length, 24, seed=1),
    )
    layer.weight.data, layer.bias.data = random(24, seed=2).data, random(24, seed=3).data
    moved = 3 * x + 2
    z = F.batch_norm(
        moved.mT.double(), None, None, layer.weight.double(), layer.bias.double(), True, eps=1e-3
    ).mT
    found = layer(3 * x + 2, shortcut if joins else None)
    z = z + shortcut if joins else z
    expected = z * (found > 0) if relu else z  # the same side of the kink, where rounding decides
    assert not relu or (z.relu() - found).abs().max() < 1e-3
    assert_same(found, expected, [x, layer.weight, layer.bias] + [shortcut] * joins, 2e-4)
    with torch.no_grad():  # one batch is enough for the running statistics
        again = layer.eval()(moved, shortcut if joins else None)
    assert (again - found).abs().max() < 10 / length


def test_row_by_row_repeats_its_dropout_on_the_way_back():
    module = torch.nn.Sequential(torch.nn.Dropout(0.3), torch.nn.Linear(40, 40))
    x = random(12, 9000, 40)
    assert x.numel() > 4 * memory.CHUNK
    torch.manual_seed(0)
    found = torch.cat([layers.row_by_row(module, x), x], 2)
    torch.manual_seed(0)
    expected = torch.cat([torch.cat([module(x[rows]) for rows in memory.chunks(x)]), x], 2)
    assert_same(found, expected, [x, *module.parameters()])


def test_the_lstm_over_halves_is_keras():
    layer, x = layers.OverHalves(torch.nn.Flatten(), 3, 2), 3 * random(4, 5, 1).detach()
    w, b, u = (p.detach().numpy() for p in layer.parameters())
    assert b.tolist() == [0, 0, 1, 1, 0, 0, 0, 0]
    np.testing.assert_allclose(u.T @ u, np.eye(2), atol=1e-6)
    state = cell = np.zeros((4, 2))
    for half in x[:, :3, 0].numpy(), x[:, 2:, 0].numpy():
        *gates, candidate = np.split(half @ w.T + b + state @ u.T, 4, axis=1)
        let_in, keep, let_out = np.clip(0.2 * np.array(gates) + 0.5, 0, 1)
        cell = keep * cell + let_in * np.tanh(candidate)
        state = let_out * np.tanh(cell)
    np.testing.assert_allclose(layer(x).detach(), state, atol=1e-6)


def test_the_spectrogram_is_scipys_and_its_frames_the_authors():
    x = random(1, 96, 1).detach()
    power = ShortTimeFFT(get_window("hann", 16), 8, 1).spectrogram(
        x.numpy().ravel(), p0=0, p1=12, k_offset=4
    )
    expected = np.maximum(10 * np.log10(power / power.max()), -80).T
    np.testing.assert_allclose(Spectrogram(16)(x)[0], expected, atol=1e-2)
    rates = 1, 2, 3.5, 4, 5, 8, 10, 32, 64, 70, 256
    assert list(map(frame_length, rates)) == [8, 8, 16, 16, 32, 32, 64, 128, 256, 256, 1024]


@given(st.integers(1, 3), st.integers(1, 60), SIZES, SIZES, SIZES, st.booleans())
def test_a_convolution_with_a_relu_or_its_peaks(rows, length, n_in, n_out, size, toom_cook):
    x = random(rows, length, n_in)
    for cls, after in (layers.RectifiedConv, F.relu), (layers.PeakConv, lambda y: y.amax(1)):
        layer = cls(n_in, n_out, size)
        layer.load_state_dict({"weight": random(n_out, n_in, size), "bias": random(n_out, seed=1)})
        leaves = x, layer.weight, layer.bias
        expected = after(torch_convolution(*leaves, layer.zeros))
        with layers.cpu_kernels(toom_cook):
            assert_same(layer(x), expected, leaves)
            with torch.no_grad():
                torch.testing.assert_close(layer(x), expected.float(), atol=1e-3, rtol=0)
