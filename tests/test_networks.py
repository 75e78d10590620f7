"""The ten architectures, and the base that they share."""

import pickle
from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_validate
from sklearn.pipeline import make_pipeline
from skorch.callbacks import (
    Callback,
    EarlyStopping,
    EpochScoring,
    GradientNormClipping,
    LRScheduler,
    PrintLog,
)

from benchmarks._obvious_networks import Obvious
from skaffect import nn, signal_frame, subjects
from skaffect.model_selection import SubjectKFold, TPESearchCV, search_space
from skaffect.recipes._end_to_end import ARCHITECTURES
from skaffect.windowing import WindowClassifier, Windower, make_windows

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA card")
pytestmark = pytest.mark.filterwarnings("ignore:Using padding='same'")
RATES = {"ppg": 16, "eda": 5}


def study(n=100, seconds=8, seed=0):
    """Ten people, whose pulse is faster and skin conductance higher in the second class."""
    rng, y, t = np.random.default_rng(seed), np.arange(n) % 2, np.arange(16 * seconds) / 16
    ppg = 50 * np.sin(2 * np.pi * (1 + y[:, None]) * t + rng.uniform(0, 6, (n, 1)))
    signals = {
        "ppg": ppg + rng.normal(0, 10, ppg.shape),
        "eda": rng.normal(5 + 0.4 * y[:, None], 0.3, (n, 5 * seconds)),
    }
    return signal_frame(signals, RATES, subject=np.arange(n) * 10 // n), y


X, Y = study()
NEW, NEW_Y = study(40, seed=1)


def network(name, task="Classifier", **params):
    return getattr(nn, name + task)(**{"random_state": 0, "device": "cpu", **params})


def quick(**params):
    return network("TimeCNN", **{"max_epochs": 3, "lr": 0.01, **params})


def changed(frame, name, row, change):
    signals = {key: [np.array(cell) for cell in frame[key]] for key in frame}
    signals[name][row] = change(signals[name][row])
    return signal_frame(signals, RATES, subject=subjects(frame))


@pytest.fixture(scope="module")
def reference():
    rng = np.random.default_rng(0)
    signals = {"ecg": rng.normal(size=(6, 640)), "eda": rng.normal(size=(6, 80))}
    return signal_frame(signals, {"ecg": 64, "eda": 8}), np.arange(6) % 3


@pytest.mark.parametrize(
    ("name", "params", "count"),
    [
        ("FCN", {}, 530_179),
        ("ResNet", {}, 1_008_771),
        ("MLP", {}, 1_366_003),
        ("Encoder", {}, 6_500_627),
        ("TimeCNN", {}, 3_795),
        ("MCDCNN", {}, 1_022_627),
        ("StresNet", {}, 622_811),
        ("StresNet", {"depth": 6}, 1_182_939),
        ("CNNLSTM", {}, 435_459),
        ("CNNLSTM", {"kernel_multiplier": 1}, 435_523),
        ("MLPLSTM", {}, 5_190_003),
        ("InceptionTime", {}, 841_155),
        ("InceptionTime", {"filters": 41, "kernel_size": 41}, 1_117_499),
    ],
)
def test_parameter_counts_are_the_authors(reference, name, params, count):
    module = network(name, max_epochs=1, **params).fit(*reference).module_
    assert sum(p.numel() for p in module.parameters()) == count


@pytest.mark.parametrize("name", [name for name in ARCHITECTURES if "LSTM" not in name])
def test_outputs_and_gradients_are_the_obvious_networks(name):
    ours = network(name, max_epochs=1, standardize=False).fit(X[:4], Y[:4]).module_.train()
    obvious = Obvious(name, [(128, 16), (40, 5)], 2)
    for mine, other in zip(ours.parameters(), obvious.parameters(), strict=True):
        other.data = mine.data.clone()
    for layer in *ours.modules(), *obvious.modules():
        layer.training = not isinstance(layer, torch.nn.Dropout)
    torch.manual_seed(0)
    ppg, eda = torch.randn(24, 128), torch.randn(24, 40)
    outputs = ours(ppg, eda), obvious(ppg=ppg[:, None], eda=eda[:, None])
    torch.testing.assert_close(*outputs, atol=1e-3, rtol=1e-3)
    found, expected = (
        torch.cat([g.flatten() for g in torch.autograd.grad(y.square().sum(), module.parameters())])
        for y, module in zip(outputs, (ours, obvious), strict=True)
    )
    assert (found - expected).norm() < 0.02 * expected.norm()  # a few ReLUs flip by rounding


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
@pytest.mark.parametrize("name", ARCHITECTURES)
def test_every_architecture_learns(name, device):
    settings = {"max_epochs": 20 if name == "TimeCNN" else 4, "batch_size": 16, "device": device}
    assert network(name, **settings).fit(X, Y).score(NEW, NEW_Y) > 0.9


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_every_regressor_learns_a_target_of_any_scale(name):
    small = {"filter_multiplier": 0.25} if name in ("FCN", "Encoder") else {}
    small |= {"filters": 8} if name in ("ResNet", "StresNet", "InceptionTime") else {}
    lr = 0.01 if name in ("TimeCNN", "StresNet") else 0.002
    model = network(name, "Regressor", max_epochs=8, batch_size=16, lr=lr, **small)
    assert model.fit(X, 1e6 + 100 * Y).score(NEW, 1e6 + 100 * NEW_Y) > 0.6


def test_several_targets():
    targets = np.column_stack([Y, -500 * Y])
    model = network("MCDCNN", "Regressor", max_epochs=10).fit(X, targets)
    assert model.predict(NEW).shape == (40, 2)
    assert model.score(X, targets) > 0.7


@pytest.mark.parametrize("labels", [["calm", "stress"], [1, 2], [False, True], [-1.0, 3.0]])
def test_any_labels(labels):
    model = quick(max_epochs=10).fit(X, pd.Series(np.array(labels)[Y]))
    assert model.classes_.tolist() == labels
    assert model.score(NEW, np.array(labels)[NEW_Y]) > 0.9


def test_arrays_give_what_frames_do():
    frame, array = X[["ppg"]], np.stack(X["ppg"])
    expected = quick(validation_fraction=0).fit(frame, Y).predict_proba(frame)
    for same in array, array[:, None], pd.DataFrame(array), X["ppg"].reset_index(drop=True):
        model = quick().fit(same, Y)
        assert "valid_loss" not in model.history[-1]
        np.testing.assert_array_equal(model.predict_proba(same), expected)


def test_a_seed_reproduces_and_leaves_torch_alone():
    state = torch.get_rng_state()
    runs = [
        network("MLP", max_epochs=2, random_state=k).fit(X, Y).predict_proba(X) for k in (0, 0, 1)
    ]
    assert torch.get_rng_state().equal(state)
    assert (runs[0] == runs[1]).all()
    assert (runs[0] != runs[2]).any()


def test_workers_give_the_same_answers():
    one, two = (
        cross_val_predict(quick(), X, Y, cv=SubjectKFold(2), method="predict_proba", n_jobs=n)
        for n in (1, 2)
    )
    np.testing.assert_allclose(one, two, atol=1e-5)


class Seen(Callback):
    """Notes the first EDA sample of every row that is trained on."""

    def initialize(self):
        self.firsts_ = set()
        return self

    def on_batch_end(self, net, batch, training, **kwargs):
        self.firsts_ |= set(batch[0].inputs[1][:, 0].tolist()) if training else set()


def test_validation_holds_out_whole_subjects_and_restores_the_best_weights():
    seen, noise = Seen(), np.random.default_rng(0).permutation(Y)
    model = network("MCDCNN", patience=3, callbacks=[seen]).fit(X, noise)
    held_out, who = model.validation_rows_, subjects(X)
    trained = np.isin(np.stack(X["eda"])[:, 0].astype(np.float32), list(seen.firsts_))
    assert np.flatnonzero(~trained).tolist() == held_out.tolist()
    assert len(set(who[held_out])) == 2
    assert not set(who[held_out]) & set(who[trained])
    losses = model.history[:, "valid_loss"]
    assert len(losses) == np.argmin(losses) + 4
    found = log_loss(noise[held_out], model.predict_proba(X.iloc[held_out]))
    assert found == pytest.approx(min(losses), rel=1e-4)


def test_what_is_held_out_without_many_subjects():
    def held_out(frame, y, **fit_params):
        return quick(max_epochs=1).fit(frame, y, **fit_params).validation_rows_

    groups = np.arange(100) % 5
    assert len(set(groups[held_out(np.stack(X["ppg"]), Y, groups=groups)])) == 1
    recordings = np.arange(100) // 10
    one = X.set_axis(pd.MultiIndex.from_arrays([["ann"] * 100, recordings], names=X.index.names))
    assert np.bincount(recordings[held_out(one, Y)]).max() == 10
    assert len(held_out(one[:20], recordings[:20])) == 0  # each class has a single recording
    assert len(held_out(signal_frame({"x": np.stack(X["ppg"])}, 16), Y)) == 0
    rare = np.where(subjects(X) == 3, 2, Y)
    for seed in range(8):
        assert 2 not in rare[quick(max_epochs=1, random_state=seed).fit(X, rare).validation_rows_]


def test_the_rate_decays_per_batch_and_is_cut_on_plateaus():
    rates = quick(decay=0.5, batch_size=20, plateau_patience=None).fit(X, Y).history[:, "lr"]
    assert rates == pytest.approx([0.01, 0.01 / (1 + 0.5 * 4), 0.01 / (1 + 0.5 * 8)])
    stuck = quick(lr=1e-9, max_epochs=6, plateau_patience=2, plateau_factor=0.1).fit(X, Y)
    assert np.log10(stuck.history[:, "lr"]) == pytest.approx([-9, -9, -9, -10, -10, -11])


def test_weights_move_the_prior_as_bayes_rule_says():
    flat, y = np.zeros((100, 40)), np.arange(100) < 20
    settings = {"max_epochs": 60, "batch_size": 100, "lr": 0.05, "plateau_patience": None}

    def share(class_weight=None, sample_weight=None):
        model = quick(class_weight=class_weight, **settings).fit(flat, y, sample_weight)
        return model.predict_proba(flat[:1])[0, 1]

    found = share(), share("balanced"), share({True: 12}), share(sample_weight=np.where(y, 12, 1))
    assert found == pytest.approx([0.2, 0.5, 0.75, 0.75], abs=0.03)


def test_rows_of_no_weight_are_as_good_as_absent():
    weighted = quick().fit(X, Y, sample_weight=np.arange(100) < 70)
    np.testing.assert_array_equal(
        weighted.predict_proba(NEW), quick().fit(X[:70], Y[:70]).predict_proba(NEW)
    )


@pytest.mark.parametrize("name", ["FCN", "Encoder", "StresNet", "MLP"])
@pytest.mark.parametrize(
    "spoil",
    [
        lambda x: np.where(np.arange(len(x)) % 9 < 4, np.nan, x),
        lambda x: np.where(np.arange(len(x)) == 5, np.inf, x),
        lambda x: x * np.nan,
        lambda x: None,
        lambda x: x[:7],
        lambda x: 0 * x,
        lambda x: 1e30 * x,
    ],
)
def test_bad_rows_are_trained_on_and_answered_without_touching_the_others(name, spoil):
    small = {"filter_multiplier": 0.1} if name in ("FCN", "Encoder") else {}
    bad = changed(X[:12], "ppg", 3, spoil)
    model = network(name, max_epochs=1, **small).fit(bad, Y[:12])
    found, others = model.predict_proba(bad), np.arange(12) != 3
    assert np.isfinite(found).all()
    np.testing.assert_allclose(found[others], model.predict_proba(X[:12][others]), atol=1e-5)


def test_a_gap_is_bridged_by_a_line():
    ramp = changed(X, "eda", 0, lambda x: np.linspace(5, 6, 40))
    gappy = changed(ramp, "eda", 0, lambda x: np.where(abs(np.arange(40) - 20) < 9, np.nan, x))
    model = quick().fit(X, Y)
    np.testing.assert_allclose(model.predict_proba(gappy), model.predict_proba(ramp), atol=1e-5)


def test_inside_a_window_classifier_a_short_recording_gets_its_answer():
    trials, y = study(20, 24)
    short = signal_frame({"ppg": np.ones(50), "eda": np.ones(16)}, RATES, subject=0)
    model = make_pipeline(Windower(8), WindowClassifier(quick(max_epochs=10))).fit(trials, y)
    assert model.score(trials, y) > 0.9
    assert model.predict(short).shape == (1,)
    stub, empty = (signal_frame({"ppg": [x], "eda": [x]}, RATES, subject=1) for x in ([1, 2], []))
    with pytest.raises(ValueError, match="one length"):
        model.predict(stub)
    answers = model.predict_proba(pd.concat([trials[:1], stub, empty]))
    np.testing.assert_allclose(answers[1], answers[2], atol=1e-6)


def test_wrong_calls():
    model = quick(max_epochs=1).fit(X, Y)
    ragged = signal_frame({"x": [np.ones(40 + 9 * k) for k in range(4)]}, 4)
    for call, message in [
        (lambda: model.predict(study(4, 9)[0]), r"one length, 128 samples \(8 s\)"),
        (lambda: model.predict(study(4, 7)[0]), "one length"),
        (lambda: model.predict(make_windows(X, Y, 4)[0]), "one length"),
        (lambda: model.predict(make_windows(X, Y, 4, last=4)[0]), "one length"),
        (lambda: model.predict(make_windows(X, Y, 0.5)[0][:1]), "one length"),
        (lambda: model.predict(make_windows(X, Y, 6)[0][:1]), "one length"),
        (lambda: model.predict(pd.concat([X, study(4, 1)[0][:1]])), "one length"),
        (lambda: model.predict(X[["ppg"]]), r"lacks \['eda'\]"),
        (
            lambda: model.predict(signal_frame(dict(X.map(np.asarray)), 7)),
            "was fitted with .* 16 Hz",
        ),
        (lambda: model.predict(np.ones((2, 2, 128))), "fitted on a signal frame"),
        (lambda: quick().fit(ragged, Y[:4]), "make_windows"),
        (
            lambda: quick().fit(Windower(8).fit_transform(study(4, 16)[0]), Y[:4]),
            "WindowClassifier",
        ),
        (lambda: quick().fit(*study(4, 6)), "at least 33 samples in a row of 'eda', got 30"),
        (lambda: quick().fit(X, 0 * Y), "one class"),
        (lambda: quick(rate=3).fit(X, Y), "leave rate= out"),
        (lambda: quick(device="gpu").fit(X, Y), "Expected a device"),
        (lambda: quick(device="cuda:99").fit(X, Y), "does not find it"),
        (lambda: quick(filter_multiplier={"ecg": 2}).fit(X, Y), "names or kinds"),
        (lambda: quick(filter_multiplier=[1, 2, 3]).fit(X, Y), "one filter_multiplier for each"),
        (lambda: quick(filter_multiplier=[1, -2]).fit(X, Y), "filter_multiplier"),
        (lambda: network("StresNet").fit(np.ones((4, 99)), Y[:4]), "expected rate="),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
    with pytest.raises(FloatingPointError, match="Lower lr"):
        network("MLP", "Regressor", standardize=False).fit(1e30 * np.stack(X["ppg"]), Y)
    assert model.predict(X[:0]).shape == (0,)


def test_settings_per_channel_and_embeddings():
    def widths(**params):
        return network("FCN", max_epochs=1, **params).fit(X[:4], Y[:4]).transform(NEW[:2])

    assert widths(filter_multiplier={"eda": 0.25}).shape == (2, 128 + 32)
    assert widths(filter_multiplier=[0.25, 0.5]).shape == (2, 32 + 64)
    assert widths(columns="eda").index.equals(NEW.index[:2])


def test_a_branch_of_ones_own():
    def dense(n_samples):
        return torch.nn.Linear(n_samples, 3)

    pooled = torch.nn.Sequential(
        torch.nn.Conv1d(1, 4, 9), torch.nn.ReLU(), torch.nn.AdaptiveAvgPool1d(1)
    )
    before = pooled[0].weight.clone()
    model = nn.BranchClassifier(
        {"ppg": pooled, "eda": dense}, max_epochs=10, lr=0.02, random_state=0
    )
    assert model.fit(X, Y).score(NEW, NEW_Y) > 0.9
    assert clone(model).fit(X, Y).transform(NEW).shape == (40, 4 + 3)
    assert pooled[0].weight.equal(before)


def test_skorch_callbacks():
    scoring = [
        EpochScoring("roc_auc", False, name=f"auc_{c}", use_caching=c) for c in (True, False)
    ]
    stop = EarlyStopping("auc_True", patience=2, lower_is_better=False)
    model = quick(max_epochs=50, callbacks=[*scoring, GradientNormClipping(1), stop]).fit(X, Y)
    assert len(model.history) < 50
    assert model.history[:, "auc_True"] == pytest.approx(model.history[:, "auc_False"])
    assert model.history[-1, "auc_True"] > 0.9
    assert 0 < model.history[-1, "valid_acc"] <= 1


def test_a_users_scheduler_and_log_join_the_networks_own(capsys):
    halving = LRScheduler("LambdaLR", lr_lambda=lambda epoch: 0.5**epoch)
    model = quick(decay=1, batch_size=100, callbacks=[halving, PrintLog()]).fit(X, Y)
    assert model.history[:, "lr"] == pytest.approx([0.01, 0.01 / 2 / 2, 0.01 / 3 / 4])
    assert "valid_loss" in capsys.readouterr().out
    assert (deepcopy(model).predict_proba(NEW) == model.predict_proba(NEW)).all()


def test_a_local_branch_reaches_workers_and_comes_back():
    model = nn.BranchClassifier(lambda n_samples: torch.nn.Linear(n_samples, 2), max_epochs=1)
    found = cross_validate(model, X, Y, cv=SubjectKFold(2), n_jobs=2, return_estimator=True)
    assert found["estimator"][0].transform(NEW).shape == (40, 4)


def test_a_failed_fit_leaves_no_network_behind():
    model = quick().fit(X, Y)
    with pytest.raises(ValueError, match="one label for each"):
        model.fit(X[:9], Y + 5)
    with pytest.raises(NotFittedError):
        model.predict(X)


def test_an_interrupt_is_no_finished_fit():
    class Interrupted(torch.nn.Flatten):
        def forward(self, x):
            if self.training:
                raise KeyboardInterrupt
            return super().forward(x)

    with pytest.raises(KeyboardInterrupt):
        nn.BranchClassifier(Interrupted).fit(X, Y)


def test_the_progress_bar_and_its_pickle(capsys):
    quick().fit(X, Y)
    assert capsys.readouterr() == ("", "")
    model = quick(progress=True).fit(X, Y)
    assert "9/9" in capsys.readouterr().err
    assert pickle.loads(pickle.dumps(model)).history[:, "lr"] == model.history[:, "lr"]


def test_a_pickle_holds_no_signals_and_loads_without_its_gpu(monkeypatch):
    model = quick().fit(X, Y)
    expected = model.predict_proba(NEW)
    with monkeypatch.context() as patch:  # as torch marks the tensors of a card
        patch.setattr(torch.serialization, "location_tag", lambda storage: "cuda:7")
        saved = pickle.dumps(model.set_params(device="cuda:7"))
    assert np.asarray(X["ppg"].iloc[0], np.float32).tobytes() not in saved
    assert b"cuda:7" in saved
    with pytest.warns(UserWarning, match="Using the CPU"):
        np.testing.assert_array_equal(pickle.loads(saved).predict_proba(NEW), expected)


@pytest.mark.parametrize("name", ["FCN", "Encoder", "StresNet", "InceptionTime", "CNNLSTM"])
def test_bfloat16_stays_close_to_float32(name):
    small = {"filters": 4} if name in ("StresNet", "InceptionTime") else {"filter_multiplier": 0.1}
    model = network(name, max_epochs=1, precision="bfloat16", **small).fit(X[:8], Y[:8])
    rounded = model.transform(NEW[:8]).to_numpy()
    exact = model.set_params(precision="float32").transform(NEW[:8]).to_numpy()
    assert 0 < np.linalg.norm(rounded - exact) < 0.05 * np.linalg.norm(exact)


def test_bfloat16_keeps_small_responses_and_distinct_outputs():
    """The first layer tells 0.002 µS apart, at levels that bfloat16 holds in steps of 0.125."""
    levels = np.linspace(20, 20.1, 50)[:, None] + np.zeros(40)
    model = network("FCN", "Regressor", max_epochs=1, precision="bfloat16", standardize=False)
    first, seen = model.fit(levels, levels[:, 0]).module_.body.branches[0][0], []
    first.register_forward_hook(lambda layer, x, y: seen.extend(y[:, 20, 0].tolist()))
    model.predict(levels)
    assert len(set(seen)) == 50
    rows = np.random.default_rng(0).normal(size=(1000, 40))
    model = network("MLP", "Regressor", max_epochs=1, units=64, precision="bfloat16")
    assert len(set(model.fit(rows[:32], rows[:32, 0]).predict(rows))) > 995


@pytest.mark.parametrize("name", ["FCN", "InceptionTime", "TimeCNN"])
def test_toom_cook_can_be_switched_off(name, monkeypatch):
    model = network(name, max_epochs=1, toom_cook=True).fit(X[:4], Y[:4])
    expected = model.predict_proba(NEW[:4])
    monkeypatch.setattr("skaffect.nn._layers.convolution.tiled_convolution", None)
    with pytest.raises(TypeError, match="not callable"):
        model.predict(NEW[:4])
    found = model.set_params(toom_cook=False).predict_proba(NEW[:4])
    np.testing.assert_allclose(found, expected, atol=1e-4)
    assert len(model.fit(X[:4], Y[:4]).history) == 1


def test_searches():
    grid = GridSearchCV(quick(), {"lr": [1e-7, 0.02]}, cv=SubjectKFold(2), scoring="neg_log_loss")
    assert grid.fit(X, Y).best_params_ == {"lr": 0.02}
    space = search_space(quick(), channels=list(X)) | {"kernel_multiplier": [0.5, 1]}
    best = TPESearchCV(quick(), space, n_trials=2, cv=2, random_state=0).fit(X, Y).best_params_
    assert list(best["filter_multiplier"]) == ["ppg", "eda"]
    for name in ARCHITECTURES:
        assert set(search_space(network(name))) < set(network(name).get_params())


@needs_cuda
def test_cuda_graphs_give_what_single_steps_do():
    def losses(captures):
        model = network("FCN", max_epochs=5, batch_size=14, device="cuda", precision="float32")
        model.set_params(cuda_graphs=captures)
        return model.fit(X, np.random.default_rng(0).permutation(Y)).history[:, "train_loss"]

    assert losses(True) == pytest.approx(losses(False), rel=0.05)


@needs_cuda
def test_a_cuda_fit_loads_onto_the_cpu():
    model = quick(device="auto", precision="float32").fit(X, Y)
    assert next(model.module_.parameters()).is_cuda
    loaded = pickle.loads(pickle.dumps(model)).set_params(device="cpu")
    assert next(loaded.module_.parameters()).is_cpu
    np.testing.assert_allclose(loaded.predict_proba(NEW), model.predict_proba(NEW), atol=1e-2)
