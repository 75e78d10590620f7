"""The examples and the manual's code run, and the manual lists every feature."""

import re
import runpy
import sys
from pathlib import Path

import pytest

from skaffect import features
from skaffect.datasets import make_affect_study
from skaffect.preprocessing import BeatDetector

ROOT = Path(__file__).parents[1]
# The code in data.md and datasets.md reads the user's own files.
PAGES = [ROOT / "README.md", *sorted(set(ROOT.glob("docs/*.md")) - set(ROOT.glob("docs/data*.md")))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_code_runs_and_links_lead_somewhere(page):
    text = page.read_text(encoding="utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), {})
    links = re.findall(r"\]\(([^):#]+)[#)]", text)
    assert [link for link in links if not (page.parent / link).exists()] == []
    for name, anchor in re.findall(r"\]\(([\w/.]*)#([\w-]+)\)", text):
        titles = re.findall(
            r"^#+ (.*)", (page.parent / name if name else page).read_text("utf-8"), re.M
        )
        assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]


@pytest.mark.parametrize(
    ("step", "page"),
    [
        (features.PhysioFeatures(quality=True), "features"),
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
    names = {re.sub(r"_\d$", "_1", name) for name in names}  # a series is listed by its ends
    listed = re.findall(r"`([\w.]+)`", (ROOT / f"docs/{page}.md").read_text(encoding="utf-8"))
    assert names - set(listed) == set()


def test_end_to_end_example(monkeypatch, capsys):
    arguments = ["--networks", "TimeCNN", "--repeats", "1", "--epochs", "2"]
    monkeypatch.setattr(sys, "argv", ["end_to_end.py", *arguments])
    runpy.run_path(str(ROOT / "examples/end_to_end.py"), run_name="__main__")
    printed = capsys.readouterr().out
    assert re.search(r"majority +0\.33 .* 0\.50", printed)
    assert re.search(r"TimeCNN +0\.\d\d", printed)


def test_self_supervised_example(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["self_supervised.py", "--epochs", "1", "--filters", "0.1"])
    runpy.run_path(str(ROOT / "examples/self_supervised.py"), run_name="__main__")
    printed = capsys.readouterr().out
    assert re.search(r"time_warp +0\.\d\d", printed)
    assert printed.count("balanced accuracy") == 4


def test_faces_example(monkeypatch, capsys):
    monkeypatch.setattr(
        sys, "argv", ["faces.py", "--subjects", "4", "--seconds", "6", "--trials", "1"]
    )
    runpy.run_path(str(ROOT / "examples/faces.py"), run_name="__main__")
    assert (
        len(re.findall(r"(left out|shuffled.*) +(-?\d\.\d\d +){2}", capsys.readouterr().out)) == 2
    )


def test_fear_example(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["fear.py", "--subjects", "3", "--trials", "2"])
    runpy.run_path(str(ROOT / "examples/fear.py"), run_name="__main__")
    across, within = capsys.readouterr().out.split("Subject-dependent")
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
    assert float(re.search(r"balanced accuracy (\S+)", printed)[1]) > 0.6
    assert (tmp_path / "quickstart.png").read_bytes().startswith(b"\x89PNG")
