"""The examples and the manual's code run, and the manual lists every feature."""

import ast
import re
import runpy
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

from skaffect import features
from skaffect.datasets import _fetch, make_affect_study
from skaffect.preprocessing import BeatDetector

from ._manual_files import WRITERS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    """Work in an empty folder, and draw without a screen."""
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("Agg")
    yield
    plt.close("all")


@pytest.fixture
def local_downloads(tmp_path, serve, monkeypatch):
    """Point every ``fetch_`` function at the folder ``mirror``, and the cache beside it."""
    url, _ = serve(tmp_path / "mirror")
    local = {"urls": [url], "find_sums": lambda *_: tmp_path / "mirror/SHA256SUMS.txt"}
    for name, remote in list(vars(_fetch).items()):
        if isinstance(remote, _fetch._Remote):
            monkeypatch.setattr(_fetch, name, remote._replace(**local))
    monkeypatch.setenv("SKAFFECT_CACHE", str(tmp_path / "cache"))


def blocks(page, fence):
    """Yield a page's blocks of code, each moved down to its line so that errors point there."""
    text = page.read_text(encoding="utf-8")
    for block in re.finditer(rf"```{fence}\n(.*?)```", text, re.DOTALL):
        yield "\n" * text.count("\n", 0, block.start(1)) + block[1]


@each_page
@pytest.mark.usefixtures("local_downloads")
def test_code_runs(page, tmp_path, monkeypatch):
    if page.name in WRITERS:
        WRITERS[page.name](tmp_path)
        for variable in "HOME", "USERPROFILE":  # for paths that begin with ~
            monkeypatch.setenv(variable, str(tmp_path))
    names = {"__name__": "__main__"}
    for block in blocks(page, "python"):
        exec(compile(block, page, "exec"), names)


@each_page
def test_only_code_for_a_real_cluster_is_fenced_as_not_run(page):
    for block in blocks(page, "py"):
        compile(block, page, "exec")
        assert "Client(" in block


@each_page
def test_links_lead_somewhere(page):
    text = page.read_text(encoding="utf-8")
    links = re.findall(r"\]\(([^):#]+)[#)]", text)
    assert [link for link in links if not (page.parent / link).exists()] == []
    for name, anchor in re.findall(r"\]\(([\w/.-]*)#([\w-]+)\)", text):
        titles = re.findall(
            r"^#+ (.*)", (page.parent / name if name else page).read_text("utf-8"), re.M
        )
        assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]


@pytest.mark.parametrize(
    ("step", "page"),
    [
        (features.PhysioFeatures(quality=True, dynamics=True), "features"),
        (features.FearFeatures(), "fear"),
        (features.NegativeEmotionFeatures(), "networks"),
        (features.RecurrenceFeatures(), "nonlinear"),
        (features.EntropyFeatures(), "nonlinear"),
        (features.FractalFeatures(), "nonlinear"),
        (features.NoldsFeatures(), "nonlinear"),
    ],
    ids=repr,
)
def test_every_feature_is_in_the_manual(step, page):
    X = BeatDetector().fit_transform(make_affect_study(1, duration=10, random_state=0).data)
    names = {
        re.sub(r"^[a-z]+_(beats_)?|_relative$", "", n) for n in step.fit(X).get_feature_names_out()
    }
    names = {re.sub(r"_\d+$", "_1", name) for name in names}  # a series is listed by its ends
    names = {re.sub(r"^(mid|slow)_(change|ripple)", r"fast_\2", name) for name in names}
    listed = re.findall(r"`([\w.]+)`", (ROOT / f"docs/{page}.md").read_text(encoding="utf-8"))
    assert names - set(listed) == set()


@pytest.fixture
def run_example(monkeypatch, capsys):
    """Return a function that runs an example's command line, and gives what it printed."""

    def run(name, arguments):
        monkeypatch.setattr(sys, "argv", [name, *arguments.split()])
        runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
        return capsys.readouterr().out

    return run


def test_every_example_is_run_by_a_test():
    """Some function of a test file must name it, and call something named run...()."""
    tests = [
        ast.unparse(node)
        for path in ROOT.glob("tests/test_*.py")
        for node in ast.parse(path.read_bytes()).body
        if isinstance(node, ast.FunctionDef)
    ]
    running = "\n".join(test for test in tests if re.search(r"\brun\w*\(", test))
    names = {path.name for path in ROOT.glob("examples/*.py")}
    assert names - set(re.findall(r"(\w+\.py)'", running)) == set()


def test_end_to_end_example(run_example):
    printed = run_example("end_to_end.py", "--networks TimeCNN --repeats 1 --epochs 2")
    assert re.search(r"majority +0\.33 .* 0\.50", printed)
    assert re.search(r"TimeCNN +0\.\d\d", printed)


def test_negative_emotion_example(run_example):
    printed = run_example("negative_emotion.py", "--subjects 2 --minutes 6 --models lstm nn")
    for model in "lstm", "nn":
        assert re.search(rf"{model}( +\d\.\d+){{3}}", printed)
    assert "Wilcoxon" in printed


def test_self_supervised_example(run_example):
    printed = run_example("self_supervised.py", "--epochs 1 --filters 0.1")
    assert re.search(r"time_warp +0\.\d\d", printed)
    assert printed.count("balanced accuracy") == 4


def test_faces_example(run_example):
    printed = run_example("faces.py", "--subjects 4 --seconds 6 --trials 1")
    assert len(re.findall(r"(left out|shuffled.*) +(-?\d\.\d\d +){2}", printed)) == 2


def test_fear_example(run_example):
    across, within = run_example("fear.py", "--subjects 3 --trials 2").split("Subject-dependent")
    assert "SVM, tuned" in across
    for table in across, within:
        assert re.search(r"KNN, SMOTE +0\.\d\d \(0\.\d\d\)", table)


@pytest.mark.parametrize(
    ("data", "subject"), [(None, "simulated/S01"), ("eegmat-ecg", "Subject00")]
)
def test_quickstart(data, subject, real_data, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["quickstart.py", *([str(real_data(data))] if data else [])])
    runpy.run_path(str(ROOT / "examples/quickstart.py"), run_name="__main__")
    printed = capsys.readouterr().out
    assert subject in printed
    assert float(re.search(r"stress_pipeline (0\S+) \[", printed)[1]) > 0.6
    assert subject.split("/")[-1] in (tmp_path / "quickstart.html").read_text("utf-8")
    assert (tmp_path / "quickstart.png").read_bytes().startswith(b"\x89PNG")
