"""The encoder against an obvious implementation, its files, and the heads on its trunk."""

import json
import pickle
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from safetensors.torch import save_file
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, f1_score
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import make_pipeline
from skorch.callbacks import Callback

from benchmarks import _obvious_pretext as obvious
from benchmarks._estimators import instance, small_encoder
from skaffect import from_array, nn, subjects
from skaffect.augmentation import AddNoise, Negate, PretextSampler, Scale, TimeFlip, TimeWarp
from skaffect.datasets import make_affect_study
from skaffect.model_selection import SubjectKFold
from skaffect.nn import SelfSupervisedEncoder, TransferClassifier, TransferRegressor
from skaffect.nn._self_supervised import files
from skaffect.recipes import self_supervised_pipeline, self_supervised_preprocessing
from skaffect.windowing import WindowClassifier, Windower, make_windows

pytestmark = pytest.mark.filterwarnings("ignore:Using padding='same'", "error:.*pretrained")


def saws(n_subjects, prefix="s", seed=0, length=96):
    """Return 8 noisy sawtooth waves for each subject, and their periods."""
    rng, n_rows = np.random.default_rng(seed), 8 * n_subjects
    periods = np.resize([8, 24], n_rows)
    x = ((np.arange(length) + rng.integers(24, size=(n_rows, 1))) / periods[:, None] % 1) ** 3
    names = np.repeat([f"{prefix}{k}" for k in range(n_subjects)], 8)
    return from_array(x + rng.normal(0, 0.01, x.shape), 32, "ecg", subject=names), periods


X, Y = saws(6)
OTHERS, _ = saws(5, "other", seed=1)
ROWS = np.array(X["ecg"].tolist())
FIXED = {"tasks": [Negate(), TimeFlip()], "task_weights": [1, 1, 1]}


@pytest.fixture(scope="module")
def encoder():
    settings = {"max_epochs": 12, "batch_size": 8, "filter_multiplier": 0.25, "units": 16}
    return SelfSupervisedEncoder(**FIXED, **settings, lr=3e-3, random_state=0).fit(OTHERS)


def head(encoder, cls=TransferClassifier, **params):
    return cls(encoder, **{"units": 16, "max_epochs": 2, "random_state": 0, **params})


def count(module):
    return sum(p.numel() for p in module.parameters())


class Spy(Callback):
    def __init__(self):
        self.batches = {True: [], False: []}

    def on_batch_end(self, net, batch, training, **kwargs):
        self.batches[training].append(batch[0].inputs)


def test_sizes_outputs_loss_and_gradients_are_those_of_the_obvious_network():
    rows = np.random.default_rng(0).normal(size=(3, 640))
    ours = SelfSupervisedEncoder(max_epochs=1, standardize=False, device="cpu", random_state=0)
    ours.fit(rows)
    module, theirs = ours.module_, obvious.Pretext()
    assert (count(module.body), count(module)) == (329_152, 561_223)
    assert (
        count(TransferClassifier(ours, max_epochs=1).fit(rows, [0, 1, 2]).module_)
        == 329_152 + 328_704 + 513 * 3
    )
    pairs = list(zip(module.body.parameters(), theirs.trunk.parameters(), strict=True))
    for mine, other in pairs:
        other.data.copy_(mine)
    for task, own in enumerate(theirs.heads):
        for weight, bias, layer in zip(
            module.output.weights, module.output.biases, own[::2], strict=True
        ):
            layer.weight.data.copy_(weight[0, task].T)
            layer.bias.data.copy_(bias[0, task, 0])
    rows = torch.arange(3), torch.tensor(rows, dtype=torch.float32)
    examples = ours._examples([rows[1]], rows[0], torch.ones(3), rows[0], torch.device("cpu"))
    ((batch, targets),) = ours._iterators(None)[1](examples, 3)
    loss, logits = ours.net_.loss_and_outputs(batch, targets)
    expected = theirs(batch.inputs[0].view(3, 7, -1))
    expected_loss = obvious.pretext_loss(theirs, expected, torch.eye(7).repeat(3, 1, 1))
    torch.testing.assert_close((logits, loss), (expected, expected_loss))
    (loss + expected_loss).backward()
    for mine, other in pairs:  # rounding can move a maximum to a neighbour that nearly ties
        assert (mine.grad - other.grad).norm() < 2e-2 * other.grad.norm()


def test_it_learns_and_scores_held_out_subjects_as_scikit_learn_would(encoder):
    assert len(set(subjects(OTHERS)[encoder.validation_rows_])) == 1
    assert encoder.scores_.equals(encoder.pretext_scores(OTHERS.iloc[encoder.validation_rows_]))
    assert encoder.score(X) > 0.95
    noisy = AddNoise(0, random_state=0).fit_transform(X)
    versions, labels = PretextSampler(FIXED["tasks"]).fit_resample(noisy)
    features = torch.tensor(encoder.transform(versions).to_numpy(), dtype=torch.float32)
    said = encoder.module_.cpu().output(features).detach().numpy() > 0
    expected = [[f(labels == k, said[:, k]) for f in (accuracy_score, f1_score)] for k in range(3)]
    assert np.min(expected) < 0.95
    np.testing.assert_allclose(encoder.pretext_scores(noisy), expected)


def test_training_versions_are_drawn_afresh_and_held_out_ones_are_not():
    spy = Spy()
    small_encoder(tasks=[AddNoise()], max_epochs=2, callbacks=[spy]).fit(X)
    (first,), (second,) = spy.batches[True]
    assert set(first[::2, 0].tolist()) == set(second[::2, 0].tolist())
    assert not set(first[1::2, 0].tolist()) & set(second[1::2, 0].tolist())
    assert torch.equal(*(batch[0] for batch in spy.batches[False]))


def test_own_tasks_weights_and_several_channels():
    both = X.assign(resp=from_array(ROWS[:, ::2], 16, "resp")["resp"].array)
    model = small_encoder(
        tasks={"rectified": np.abs, "louder": Scale(2)}, task_weights={"louder": 0}, l2=0
    )
    untrained = (
        clone(model).set_params(lr=1e-30, random_state=0).fit(both).module_.output.weights[2]
    )
    trained = model.set_params(random_state=0).fit(both).module_.output.weights[2]
    assert (trained != untrained).flatten(2).any(2).any(0).tolist() == [True, True, False]
    assert model.scores_.index.tolist() == ["original", "rectified", "louder"]
    assert model.transform(both).shape == (48, 16)


def test_several_data_sets_and_other_names(encoder):
    renamed = OTHERS.rename(columns={"ecg": "chest_ecg"}).assign(age=3)
    model = small_encoder().fit([X, renamed])
    assert model.subjects_ == {*subjects(X), *subjects(OTHERS)}
    assert len(model.transform([X, renamed])) == 88
    assert encoder.transform(renamed).equals(encoder.transform(OTHERS))
    assert len(head(encoder).fit(renamed, Y[:40]).predict(renamed)) == 40


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda e: small_encoder().fit([X, from_array(ROWS, 64, "ecg")]), "Resampler"),
        (lambda e: small_encoder().fit([X, saws(2, length=50)[0]]), "one length in all"),
        (lambda e: small_encoder().fit([ROWS, ROWS]), "np.concatenate"),
        (lambda e: head(None).set_params(encoder__lr=0.5), "encoder=SelfSupervisedEncoder"),
        (lambda e: small_encoder().fit(ROWS[:, :21]), "at least 22 samples"),
        (lambda e: small_encoder(task_weights=[1, 2]).fit(X), "task_weights"),
        (lambda e: small_encoder(task_weights={"noise": 2}).fit(X), "'add_noise'"),
        (lambda e: small_encoder(tasks=[Scale(columns="ecg")]).fit(X), "all channels"),
        (lambda e: e.transform(from_array(ROWS, 32, "eda")), "the kind 'ecg'"),
        (lambda e: head(e).fit(from_array(ROWS, 64, "ecg"), Y), "Resampler"),
        (lambda e: head(e, rate=64).fit(ROWS, Y), "Resampler"),
        (lambda e: head(e).fit(np.stack([ROWS] * 2, 1), Y), r"1 channel\(s\)"),
        (lambda e: clone(head(e)).set_params(encoder__lr=0.5), "already trained"),
    ],
)
def test_wrong_calls(encoder, call, message):
    with pytest.raises(ValueError, match=message):
        call(encoder)


class Interrupt(Callback):
    def on_epoch_begin(self, net, **kwargs):
        if len(net.history) == 4:
            raise ZeroDivisionError


def test_a_resumed_run_equals_an_unbroken_one_and_folds_share_no_checkpoint(tmp_path):
    settings = {"max_epochs": 7, "batch_size": 16, "decay": 0.1, "plateau_patience": 1, "lr": 0.1}
    settings |= {"dropout": 0.2, "random_state": 0, "device": "cpu"}
    unbroken = small_encoder(**settings).fit(X)
    model, spy = (
        small_encoder(**settings, checkpoint=tmp_path / "run", callbacks=[Interrupt()]),
        Spy(),
    )
    with pytest.raises(ZeroDivisionError):
        model.fit(X)
    model.set_params(callbacks=[spy]).fit(X)
    assert len(spy.batches[True]) == 4 * 2
    assert model.history[:, ("valid_loss", "lr")] == unbroken.history[:, ("valid_loss", "lr")]
    assert model.transform(X).equals(unbroken.transform(X))
    assert len(model.set_params(max_epochs=2).fit(X).history) == 2
    assert len(model.fit(X[8:]).history) == 2
    assert len(list((tmp_path / "run").iterdir())) == 2


def test_a_run_without_a_seed_is_resumed_too(tmp_path):
    first = small_encoder(checkpoint=tmp_path).fit(X)
    for _ in range(3):
        assert small_encoder(checkpoint=tmp_path).fit(X).transform(X).equals(first.transform(X))


def test_warm_start_goes_on_and_a_refit_does_not_lose_weights_silently(encoder):
    warm = clone(encoder).set_params(warm_start=True, lr=1e-9, max_epochs=1).fit(X)
    np.testing.assert_allclose(warm.transform(X), encoder.transform(X), atol=1e-4)
    assert warm.score(X) == encoder.score(X)
    with pytest.raises(ValueError, match="Resampler"):
        warm.fit(from_array(ROWS, 64, "ecg"))
    assert warm.score(X) == encoder.score(X)
    with pytest.warns(UserWarning, match="FrozenEstimator"):
        clone(encoder).set_params(max_epochs=1).fit(X)
    model = make_pipeline(FrozenEstimator(encoder), LogisticRegression())
    assert cross_validate(model, X, Y, cv=SubjectKFold(2))["test_score"].min() > 0.9


@pytest.mark.parametrize("data", [X, ROWS, ROWS[:, None]], ids=["frame", "2d", "3d"])
def test_saving_and_loading(data, tmp_path):
    tasks = [TimeWarp(np.float32(1.5), pieces=np.int64(9)), np.abs]
    model = small_encoder(tasks=tasks, task_weights=np.ones(3), augment=Scale(2), l2=0.5).fit(data)
    model.save(tmp_path / "encoder")
    loaded = SelfSupervisedEncoder.load(tmp_path / "encoder")
    np.testing.assert_array_equal(loaded.transform(data), model.transform(data))
    assert (loaded.l2, loaded.tasks["time_warp"].pieces, loaded.augment["scale"].factor) == (
        0.5,
        9,
        2,
    )
    assert data is not X or loaded.scores_.equals(model.scores_)
    with pytest.raises(ValueError, match=r"'absolute'.*tasks="):
        loaded.score(data)
    assert SelfSupervisedEncoder.load(tmp_path / "encoder", tasks=tasks).score(data) == model.score(
        data
    )
    fitted = head(tmp_path / "encoder").fit(data, Y)
    np.testing.assert_array_equal(fitted.encoder_.transform(data), model.transform(data))
    assert [path.name for path in tmp_path.iterdir()] == ["encoder"]


def test_a_file_of_format_1_keeps_opening():
    stored = Path(__file__).with_name("stored")
    loaded = SelfSupervisedEncoder.load(stored / "encoder-1.safetensors")
    expected = json.loads((stored / "encoder-1.json").read_text())
    ramp = from_array(np.linspace(0, 1, 96)[None], 32, "ecg")
    np.testing.assert_allclose(loaded.transform(ramp), expected, atol=1e-5)


def test_a_checkpoint_of_format_1_keeps_resuming(tmp_path):
    stored = Path(__file__).with_name("stored") / "checkpoint-1.safetensors"
    tensors, state = files.read(stored, "checkpoint")
    model = small_encoder(**FIXED, checkpoint=tmp_path, device="cpu", random_state=0).fit(X)
    (own,) = tmp_path.iterdir()
    # The first loss is marked, so that a run which began again cannot pass.
    assert state["history"][0]["train_loss"] == 123
    own.write_bytes(stored.read_bytes())
    for name, weights in model.fit(X).module_.state_dict().items():
        assert torch.equal(weights, tensors[f"weights/{name}"])
    losses = model.set_params(max_epochs=2).fit(X).history[:, "train_loss"]
    assert (len(losses), losses[0]) == (2, 123)


def test_other_files_are_refused(encoder, tmp_path):
    path = tmp_path / "file"
    encoder.save(path)
    whole, (weights, settings) = path.read_bytes(), files.read(path, "encoder")
    huge = {**settings, "params": {**settings["params"], "filter_multiplier": 1e4}}
    for spoil, message in [
        (lambda: path.write_bytes(whole[:-9]), "damaged"),
        (lambda: path.write_bytes(pickle.dumps(encoder)), "another format"),
        (lambda: save_file(weights, path), "other weights"),
        (lambda: files.write(path, "encoder", weights, {"version": 2}), "Update skaffect"),
        (lambda: files.write(path, "encoder", weights, huge), "do not fit"),
    ]:
        spoil()
        with pytest.raises(ValueError, match=message):
            SelfSupervisedEncoder.load(path)


@pytest.mark.parametrize("trunk", ["frozen", "finetune", "scratch"])
def test_each_kind_of_trunk_learns_and_leaves_the_encoder_alone(encoder, trunk):
    before = encoder.transform(X)
    model = head(encoder, trunk=trunk, max_epochs=15, batch_size=8, lr=3e-3).fit(X[:32], Y[:32])
    assert pickle.loads(pickle.dumps(model)).score(X[32:], Y[32:]) > 0.9
    assert encoder.transform(X).equals(before)
    assert model.encoder_.transform(X).equals(before) == (trunk == "frozen")
    unmoved = model.set_params(lr=1e-30, max_epochs=1).fit(X, Y).encoder_.transform(X)
    assert np.allclose(unmoved, before) == (trunk != "scratch")


def test_a_regressor_on_longer_windows(encoder):
    longer, periods = saws(6, length=150)
    model = head(encoder, TransferRegressor, max_epochs=60, lr=0.01).fit(longer[:32], periods[:32])
    assert model.score(longer[32:], periods[32:]) > 0.9


def test_a_frozen_trunk_reads_each_window_once_to_the_same_effect(encoder, monkeypatch):
    peak, seen = type(encoder.module_.body.branches[0][-2]), []
    forward = peak.forward
    monkeypatch.setattr(peak, "forward", lambda self, x: seen.append(len(x)) or forward(self, x))
    settings = {"max_epochs": 5, "batch_size": 48, "device": "cpu"}
    once = head(encoder, **settings).fit(X, Y)
    assert sum(seen) == 48
    each_epoch = head(encoder, **settings, augment=lambda x: x).fit(X, Y)
    assert sum(seen) >= 48 * 6
    np.testing.assert_allclose(once.predict_proba(X), each_epoch.predict_proba(X), atol=1e-4)
    assert each_epoch.encoder_.transform(X).equals(encoder.transform(X))


def test_pretrained_weights_survive_clones_searches_and_processes(encoder):
    expected = encoder.transform(X)
    found = cross_validate(head(encoder), X, Y, cv=SubjectKFold(2), return_estimator=True)
    grid = {"encoder": [encoder], "units": [4, 8]}
    search = GridSearchCV(head(None), grid, cv=SubjectKFold(2), error_score="raise").fit(X, Y)
    shipped = pickle.loads(pickle.dumps(clone(clone(head(encoder))))).fit(X, Y)
    for model in (
        *found["estimator"],
        search.best_estimator_,
        shipped,
        head(FrozenEstimator(encoder)).fit(X, Y),
    ):
        assert model.encoder_.transform(X).equals(expected)


def test_pretraining_in_a_fold_sees_no_test_subject(encoder):
    warm = clone(encoder).set_params(warm_start=True, max_epochs=1)
    for given, earlier in (small_encoder(), set()), (warm, encoder.subjects_):
        model = head(given).fit(X, Y)  # a fit before the folds must leave nothing behind
        found = cross_validate(
            model, X, Y, cv=SubjectKFold(2), return_estimator=True, return_indices=True
        )
        for fitted, train in zip(found["estimator"], found["indices"]["train"], strict=True):
            assert fitted.encoder_.subjects_ == {*subjects(X)[train], *earlier}


def test_an_encoder_takes_the_settings_that_it_leaves_at_their_defaults():
    settings = {"precision": "auto", "device": "cpu", "toom_cook": False, "cuda_graphs": True}
    rows, y = ROWS[:2, :22], Y[:2]
    recipe = self_supervised_pipeline(columns=None, max_epochs=1, **settings)
    recipe.set_params(classify__encoder__max_epochs=1, classify__encoder__filter_multiplier=0.1)
    for found in head(None, **settings)._given_encoder(), recipe.fit(rows, y)[-1].encoder_:
        assert found.get_params().items() >= settings.items()
    own = head(small_encoder(precision="bfloat16"), **settings).fit(rows, y)
    assert (own.encoder_.precision, own.encoder.device) == ("bfloat16", "auto")


def test_test_subjects_that_the_encoder_has_seen_are_pointed_out(encoder):
    model = head(encoder).fit(X, Y)
    with pytest.warns(UserWarning, match="pretrained on 5 of these subjects"):
        model.predict(OTHERS)


def test_leaks_through_tuned_trunks_warm_steps_and_unlabelled_rows_are_pointed_out(encoder):
    tuned = head(encoder, trunk="finetune").fit(X, Y).encoder_
    step = make_pipeline(small_encoder(warm_start=True), LogisticRegression()).fit(X, Y)
    for model in (
        head(tuned).fit(X[:32], Y[:32]),
        clone(step).fit(X[:32], Y[:32]),
        head(small_encoder()).fit(X, Y, np.arange(48) < 32),
    ):
        model.predict(X[:32])
        with pytest.warns(UserWarning, match="pretrained on 2 of these subjects"):
            model.predict(X[32:])


@pytest.mark.parametrize("placeholder", [-999, np.nan, None])
def test_the_labels_of_rows_without_weight_are_not_read(encoder, placeholder):
    weights, y = np.arange(48) < 32, [*Y[:32].tolist(), *[placeholder] * 16]
    for cls in TransferClassifier, TransferRegressor:
        found, expected = (
            head(encoder, cls).fit(X, y, weights),
            head(encoder, cls).fit(X[:32], Y[:32]),
        )
        np.testing.assert_allclose(found.predict(X), expected.predict(X), rtol=1e-4)


def test_a_pipeline_warns_before_it_replaces_pretrained_weights():
    with pytest.warns(UserWarning, match="FrozenEstimator"):
        model = make_pipeline(small_encoder().fit(OTHERS), LogisticRegression()).fit(X, Y)
    clone(model.fit(X, Y)).fit(X, Y)


def test_other_functions_get_other_checkpoints(tmp_path):
    def shift(by):
        return lambda x: np.roll(x, by, 1)

    for task in shift(3), shift(30), shift(3), lambda x: -x, lambda x: x[:, ::-1]:
        small_encoder(tasks=[task], checkpoint=tmp_path).fit(X)
    assert len(list(tmp_path.iterdir())) == 4


def test_the_settings_of_the_fit_are_saved(tmp_path):
    model = small_encoder().fit(X).set_params(standardize=False, filter_multiplier=1, tasks=Scale())
    model.save(tmp_path / "encoder")
    assert SelfSupervisedEncoder.load(tmp_path / "encoder").transform(X).equals(model.transform(X))


def test_noise_on_a_table_follows_each_columns_spread():
    table, spy = np.random.default_rng(0).normal(size=(400, 8)) * np.logspace(-3, 4, 8), Spy()
    model = instance(nn.DeepBeliefClassifier, augment=AddNoise(0), callbacks=[spy], random_state=0)
    model.fit(table, np.arange(400) % 2)
    spreads = torch.cat([batch[0] for batch in spy.batches[True]]).std(0).numpy()
    np.testing.assert_allclose(spreads / table.std(0), 1.5**0.5, rtol=0.12)


def test_the_recipe_alone_and_joined_with_its_preprocessing():
    trials, labels = make_affect_study(3, duration=20, random_state=0, return_X_y=True)
    windows, y = make_windows(self_supervised_preprocessing().fit_transform(trials), labels, 10)
    samples = np.array(windows["ecg"].tolist()).reshape(3, -1)
    assert len(windows["ecg"].iloc[0]) == 2560
    np.testing.assert_allclose([samples.mean(1), samples.std(1)], [[0] * 3, [1] * 3], atol=1e-6)
    model = self_supervised_pipeline(small_encoder(), max_epochs=2, units=4)
    first = model.fit(windows, y).predict_proba(windows)
    np.testing.assert_array_equal(first, clone(model).fit(windows, y).predict_proba(windows))
    joined = make_pipeline(self_supervised_preprocessing(), Windower(10), WindowClassifier(model))
    assert len(joined.fit(trials, labels).predict(trials)) == len(trials)


def test_augment_alters_about_half_of_the_training_rows_afresh_and_no_others():
    both, spy = X.assign(resp=from_array(ROWS, 32, "resp")["resp"].array), Spy()
    augment = AddNoise(columns="resp", random_state=0)
    model = instance(
        nn.FCNClassifier, augment=augment, max_epochs=6, callbacks=[spy], random_state=0
    )
    assert model.fit(both, Y).transform(both).equals(model.transform(both))
    assert all(torch.equal(*batch) for batch in spy.batches[False])
    ecg, resp = (torch.cat(own) for own in zip(*spy.batches[True], strict=True))
    is_altered = (ecg != resp).any(1)
    assert set(ecg[:, 0].tolist()) <= set(ROWS[:, 0].astype(np.float32).tolist())
    assert 0.4 < is_altered.float().mean() < 0.6
    assert len(resp[is_altered].unique(dim=0)) == is_altered.sum()


@pytest.mark.parametrize("name", nn.__all__)
def test_every_network_takes_augment(name):
    seen = []
    model = instance(
        getattr(nn, name), augment=[lambda x: seen.append(len(x)) or x], random_state=0
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        model.fit(from_array(ROWS, 8, "ecg") if hasattr(model, "rate") else pd.DataFrame(ROWS), Y)
    assert seen
    if not hasattr(model, "rate"):
        with pytest.raises(ValueError, match="table of features"):
            model.set_params(augment=TimeFlip()).fit(ROWS, Y)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA card")
def test_on_cuda(tmp_path):
    settings = {"max_epochs": 4, "batch_size": 8, "device": "cuda", "checkpoint": tmp_path}
    small_encoder(**settings).fit(X)
    resumed = small_encoder(**{**settings, "max_epochs": 6}).fit(X)
    for trunk in "frozen", "finetune":
        model = head(resumed, trunk=trunk, device="cuda", max_epochs=5, augment=TimeWarp())
        assert np.isfinite(model.fit(X, Y).predict_proba(X)).all()
