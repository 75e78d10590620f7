"""Whole fits and predictions on a card without values: devices, shapes and precisions."""

import pytest
import torch

from benchmarks._estimators import instance, small_encoder
from benchmarks._gpu_cases import images, input_for, random_backbone, table, windows
from skaffect import nn
from skaffect.augmentation import AddNoise, Permute, TimeWarp
from skaffect.nn._self_supervised import files
from skaffect.vision import CNNRegressor, DeepFeatures
from skaffect.windowing import Windower

from ._fake_cuda import fake_cuda

pytestmark = pytest.mark.skipif(
    torch.cuda.is_available() or not torch.backends.cuda.is_built(),
    reason="needs a build of torch for CUDA, on a machine without a card",
)
WEIGHTED = torch.nn.Linear, torch.nn.Conv1d, torch.nn.Conv2d, torch.nn.LSTM


@pytest.fixture
def card():
    with fake_cuda() as card:
        yield card


@pytest.fixture(scope="module")
def backbone(tmp_path_factory):
    return random_backbone("test_efficientnet", tmp_path_factory.mktemp("backbones"))


def output_types(module, call):
    """Return the type of each layer's output during `call`, in the order in which they ran."""
    found = {}

    def note(layer, inputs, output):
        output = output[0] if isinstance(output, tuple) else output
        assert output.is_cuda
        found[layer] = output.dtype

    for layer in module.modules():
        layer.register_forward_hook(note)
    call()
    return found


def test_the_fake_card_refuses_tensors_on_two_devices(card):
    with pytest.raises(RuntimeError, match=r"(?i)device"):
        torch.ones(3, device="cuda") + torch.ones(3)


@pytest.mark.parametrize("name", nn.__all__)
def test_every_network_fits_and_predicts_with_float32_at_both_ends(name, card):
    model = instance(getattr(nn, name), augment=AddNoise(), precision="auto", random_state=0)
    X, y = input_for(model, 10)
    network = getattr(model.fit(X, y), "layers_", [model])[0]  # those of a stacked autoencoder
    answer = network.predict if hasattr(network, "predict") else network.pretext_scores
    types = output_types(network.module_, lambda: answer(X))
    first = next(layer for layer in types if isinstance(layer, WEIGHTED))
    ends = first, network.module_.body, network.module_.output
    assert {types[layer] for layer in ends} == {torch.float32}
    assert not network.net_.capture
    assert len(model.transform(X)) == 10


@pytest.mark.parametrize("asked", [{"precision": "auto"}, {}])
def test_only_hidden_layers_use_bfloat16_and_only_if_asked(asked, card):
    X, y = windows(10)
    model = instance(nn.StresNetClassifier, filters=8, **asked).fit(X, y)
    types = output_types(model.module_, lambda: model.predict(X))
    exact = [layer for layer in types if getattr(layer, "in_channels", 0) == 1]
    assert {types[layer] for layer in (*exact, *model.module_.body.head)} == {torch.float32}
    hidden = {types[layer] for layer in types if getattr(layer, "in_channels", 0) > 1}
    assert hidden == {torch.bfloat16 if asked else torch.float32}


@pytest.mark.parametrize("trunk", ["frozen", "finetune", "scratch"])
def test_every_kind_of_trunk(trunk, card):
    (X, y), augment = windows(10), None if trunk == "frozen" else [TimeWarp(), Permute(), abs]
    model = instance(nn.TransferRegressor, trunk=trunk, augment=augment, precision="auto").fit(X, y)
    types = output_types(model.module_, lambda: model.predict(X))
    assert {types[layer] for layer in model.module_.body.hidden} == {torch.float32}
    assert torch.bfloat16 in types.values()


def test_sequences_with_a_label_for_each_window(card):
    X, y = table(20)
    X.index = Windower(4).fit_transform(windows(10)[0]).index
    model = instance(nn.SequenceLSTMClassifier, labels="window").fit(X, y)
    assert model.predict_proba(X).shape == (20, 2)


@pytest.mark.parametrize("loss", ["mse", "ccc"])
def test_image_networks(backbone, loss, card):
    X, y = images(4, 32)
    settings = {"size": 32, "precision": "auto"}
    model = CNNRegressor(
        backbone, **settings, max_epochs=1, loss=loss, keep_statistics=loss == "mse"
    )
    step = DeepFeatures(backbone, **settings).fit(X)
    for body, call in (
        (model.fit(X, y).module_.body, model.predict),
        (step.network_, step.transform),
    ):
        types = output_types(body, lambda: call(X))  # noqa: B023
        layers = body.network.conv_stem, body.network.conv_head, body
        assert [types[layer] for layer in layers] == [torch.float32, torch.bfloat16, torch.float32]


@pytest.mark.parametrize("cls", [nn.TimeCNNClassifier, nn.DeepBeliefClassifier])
def test_the_card_gets_one_batch_at_a_time(cls, card):
    model = instance(cls, batch_size=8)
    model.fit(*input_for(model, 10))
    card.uploaded.clear()
    assert len(model.predict(input_for(model, 96)[0])) == 96
    assert max(shape[0] for shape in card.uploaded) == 32


def test_a_checkpoint_keeps_the_random_state_of_its_own_card(card, tmp_path):
    (X, _), (first, second) = windows(10), card.states
    model = small_encoder(device="cuda:1", checkpoint=tmp_path).fit(X)
    (path,) = tmp_path.iterdir()
    assert files.read(path, "checkpoint")[0]["generator/cuda"].equal(second)
    card.states[1] = second + 5
    model.fit(X)
    assert torch.cat(card.states).tolist() == [first.item(), second.item()]
