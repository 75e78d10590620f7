"""Real pretrained weights, against timm itself and on drawn faces with known traces."""

import pickle
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import timm
import torch
from huggingface_hub import hf_hub_download
from PIL import Image
from safetensors.torch import load_file, save_file
from sklearn.base import clone
from sklearn.linear_model import Ridge
from skorch.callbacks import Callback

from benchmarks._videos import write_video
from skaffect import subjects
from skaffect._torch.examples import Batch
from skaffect.datasets import make_face_study
from skaffect.ensemble import join_by_time
from skaffect.metrics import ccc_score
from skaffect.recipes import arousal_valence_pipeline
from skaffect.vision import CNNRegressor, DeepFeatures, FaceCropper, _video, read_video
from skaffect.vision._backbone import NAMES
from skaffect.vision._training import ConcordanceLoss, Distort

X, Y = make_face_study(14, duration=12, random_state=1)
TRAIN, TEST = slice(0, 240), slice(240, None)
QUICK = {"size": 32, "max_epochs": 1, "random_state": 0}


@pytest.fixture(scope="module")
def faces():
    return FaceCropper().fit_transform(X)


@pytest.mark.parametrize(("name", "width"), [("mobilenet_v2", 1280), ("resnet18", 512)])
def test_features_of_real_faces_are_timms(name, width, real_data):
    crops = FaceCropper().fit_transform(read_video(real_data("face-video") / "sorry.mkv")[:30])
    step = DeepFeatures(name, precision="float32").fit(crops)
    found = step.transform(crops.iloc[::-1])[::-1]
    assert found.shape == (30, width)
    network = timm.create_model(NAMES[name], pretrained=True, num_classes=0).eval()
    prepare = timm.data.create_transform(
        280, interpolation="bicubic", crop_pct=1, crop_mode="squash"
    )
    for row in 0, 29:
        expected = network(prepare(Image.fromarray(np.asarray(crops["image"].iloc[row])))[None])
        np.testing.assert_allclose(found.iloc[row], expected[0].detach(), atol=2e-3)


def test_weights_from_a_folder_and_none_in_silence(tmp_path, faces):
    for name in "config.json", "model.safetensors":
        shutil.copy(hf_hub_download(f"timm/{NAMES['mobilenet_v2']}", name), tmp_path)
    expected = DeepFeatures(size=64).fit_transform(faces[:2])
    for folder in tmp_path, str(tmp_path):
        assert DeepFeatures(folder, size=64).fit_transform(faces[:2]).equals(expected)
    weights = {name: x.clone() for name, x in load_file(tmp_path / "model.safetensors").items()}
    del weights["conv_head.weight"]
    for spoil in partial(save_file, weights), lambda path: path.write_bytes(b"cut"), Path.unlink:
        spoil(tmp_path / "model.safetensors")
        with pytest.raises(OSError, match="Expected pretrained weights"):
            CNNRegressor(tmp_path).fit(faces[:2], Y[:2])
    with pytest.raises(ValueError, match="Expected a backbone among"):
        DeepFeatures("mobilnet").fit(faces)


def test_a_failed_download_is_an_error(monkeypatch, faces):
    def unreachable(*args, **kwargs):
        raise ConnectionError("no route")

    monkeypatch.setattr("timm.models._builder.load_state_dict_from_hf", unreachable)
    with pytest.raises(OSError, match=r"(?s)'resnet18'.*no route.*a folder"):
        DeepFeatures("resnet18").fit(faces)


def test_pretrained_features_follow_unseen_faces_and_the_lower_half_loses_the_brows(faces):
    scores = {}
    for name, crops in ("full", faces), ("lower", FaceCropper("lower").fit_transform(X)):
        features = DeepFeatures(size=128).fit_transform(crops)
        found = Ridge(10).fit(features[TRAIN], Y[TRAIN]).predict(features[TEST])
        scores[name] = ccc_score(Y[TEST], found, average=False)
    assert min(*scores["full"], scores["lower"][1]) > 0.8
    assert abs(scores["lower"][0]) < 0.3


@pytest.mark.parametrize(("loss", "least"), [("mse", 0.8), ("ccc", 0.7)])
def test_fine_tuning_learns_unseen_faces(faces, loss, least):
    settings = {"size": 96, "max_epochs": 5, "decay": 0.01, "rotation": 5, "zoom": 1.1}
    model = CNNRegressor(loss=loss, **settings, validation_fraction=0, random_state=0)
    model = pickle.loads(pickle.dumps(model.fit(faces[TRAIN], Y[TRAIN])))
    assert ccc_score(Y[TEST], model.predict(faces[TEST]), average=False).min() > least


class Spy(Callback):
    def on_train_begin(self, net, **kwargs):
        self.images, self.optimizer = {True: [], False: []}, net.optimizer_

    def on_batch_end(self, net, batch, training, **kwargs):
        self.images[training].append(batch[0].inputs[0].sum((1, 2, 3)))


def test_training_follows_the_paper_and_decodes_each_frame_once(tmp_path, monkeypatch):
    paths = [
        write_video(tmp_path / f"{k}.mp4", map(np.array, X["image"][24 * k :][:12]))
        for k in range(3)
    ]
    frames = pd.concat(read_video(path, subject=path.stem) for path in paths)
    advance, decoded, spy = _video._Decoder._advance, [], Spy()
    monkeypatch.setattr(
        _video._Decoder, "_advance", lambda *a, **k: decoded.append(advance(*a, **k))
    )
    model = CNNRegressor(**{**QUICK, "max_epochs": 2}, callbacks=[spy]).fit(
        frames, Y["valence"][:36].to_numpy()
    )
    assert len(decoded) == 36
    assert len(set(subjects(frames)[model.validation_rows_])) == 1
    head, body = spy.optimizer.param_groups
    assert (type(spy.optimizer), head["lr"], body["lr"], body["momentum"]) == (
        torch.optim.SGD,
        1e-3,
        1e-4,
        0.9,
    )
    assert {p.shape for p in head["params"]} == {(1, 1280), (1,)}
    assert [len(torch.cat(spy.images[training]).unique()) for training in (True, False)] == [48, 12]
    assert model.predict(frames).shape == (36,)
    holed = frames[:2].shift()
    assert model.predict(holed)[0] == pytest.approx(Y["valence"][:36].mean())
    assert model.transform(holed).isna().all(axis=1).tolist() == [True, False]


@pytest.mark.parametrize("validation_fraction", [0, 0.2])
@pytest.mark.parametrize("keep", [True, False])
def test_normalisation_learns_from_every_batch_unless_it_keeps_its_statistics(
    faces, keep, validation_fraction
):
    model = CNNRegressor(keep_statistics=keep, validation_fraction=validation_fraction, **QUICK)
    found = model.fit(faces[:36], Y[:36]).module_.body.network.bn1.num_batches_tracked
    before = DeepFeatures(size=32).fit(faces).network_.network.bn1.num_batches_tracked
    assert found - before == (0 if keep else model.history[-1, "train_batch_count"])


def test_distortions_have_the_stated_ranges():
    images = torch.zeros(400, 1, 65, 65)
    images[:, 0, 31:34, 43:46] = 1  # 12 pixels to the right of the middle
    torch.manual_seed(0)
    (moved,) = Distort(True, 60, 2)(Batch([images], torch.ones(400)), None)[0].inputs
    down, across = (
        moved[:, 0].sum(axis) @ torch.arange(-32.0, 33) / moved.sum((1, 2, 3)) for axis in (2, 1)
    )
    angles, zooms = torch.atan(down / across).rad2deg(), torch.hypot(down, across) / 12
    np.testing.assert_allclose([angles.min(), angles.max()], [-60, 60], atol=2)
    np.testing.assert_allclose([zooms.min(), zooms.max()], [1, 2], atol=0.03)
    assert 0.4 < (across < 0).float().mean() < 0.6


def test_the_concordance_loss_is_one_minus_the_score():
    truth, found = torch.tensor(Y[:50].to_numpy()), torch.tensor(0.3 + 0.5 * Y[1:51].to_numpy())
    losses = ConcordanceLoss(reduction="none")(found, truth).mean(0)
    np.testing.assert_allclose(losses, 1 - ccc_score(truth, found, average=False), atol=1e-4)


def test_a_fitted_network_survives_cloning_and_an_unfitted_one_is_tuned_anew(faces):
    rows, y = faces[:48], Y[:48]
    network = CNNRegressor(**QUICK).fit(rows, y)
    kept = clone(DeepFeatures(network, predictions=True)).fit_transform(rows)
    np.testing.assert_allclose(
        kept, np.hstack([network.transform(rows), network.predict(rows)]), rtol=1e-5
    )
    with pytest.raises(ValueError, match="already trained"):
        DeepFeatures(network).set_params(backbone__lr=0.5)
    step = DeepFeatures(CNNRegressor(**QUICK))
    assert step.fit_transform(rows, y).equals(kept.iloc[:, :1280])
    assert not hasattr(clone(step).backbone, "net_")
    assert not np.allclose(DeepFeatures(size=32).fit_transform(rows), kept.iloc[:, :1280])


@pytest.mark.filterwarnings("ignore:X lacks the action units")
@pytest.mark.parametrize("region", ["full", "lower"])
def test_the_recipe_fuses_the_network_with_an_ensemble_that_gets_the_right_columns(region):
    added = Y.set_axis(["AU01_r", "AU12_r"], axis=1).assign(gaze_0_x=0.0, ecg_mean_hr=70.0)
    frames = join_by_time(X, added)[:72]
    model = arousal_valence_pipeline(region, n_trials=1, **QUICK).set_params(
        fuse__ensemble__max_learners=10
    )
    found = model.fit(frames[:48], Y[:48]).predict(frames[48:])
    ensemble, features = (
        model["fuse"].named_estimators_["ensemble"],
        model[:-1].transform(frames[48:]),
    )
    own = model["deep"].network_.predict(model["faces"].transform(frames[48:]))
    np.testing.assert_allclose(
        found, (own + ensemble.predict(features[ensemble.feature_names_in_])) / 2, atol=1e-5
    )
    full = ["AU01_r", "AU12_r", "ecg_mean_hr", "image_flow_mean", "image_flow_std"]
    expected = full[1:3] if region == "lower" else full + [f"{name}_delta" for name in full]
    assert ensemble.feature_names_in_[:-1280].tolist() == expected


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA card")
def test_on_cuda(faces):
    found, expected = (
        DeepFeatures(device=name).fit_transform(faces[:40]) for name in ("cuda", "cpu")
    )
    assert (
        torch.cosine_similarity(*(torch.tensor(x.to_numpy()) for x in (found, expected))).min()
        > 0.99
    )
    model = CNNRegressor(size=64, max_epochs=2, device="cuda").fit(faces[:96], Y[:96])
    assert np.isfinite(model.predict(faces[:9])).all()
