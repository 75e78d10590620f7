"""The examples and the manual's code run, and the manual lists every feature."""

import re
import runpy
import sys
from pathlib import Path

import pytest

from skaffect.datasets import make_affect_study
from skaffect.features import PhysioFeatures

ROOT = Path(__file__).parents[1]
# The code in data.md reads the user's own files.
PAGES = [ROOT / "README.md", *sorted(set(ROOT.glob("docs/*.md")) - {ROOT / "docs/data.md"})]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_code_runs_and_links_lead_somewhere(page):
    text = page.read_text(encoding="utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), {})
    links = re.findall(r"\]\(([^):#]+)[#)]", text)
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_every_feature_is_in_the_manual():
    X = make_affect_study(1, duration=10, random_state=0).data
    names = {
        n.split("_", 1)[1] for n in PhysioFeatures(quality=True).fit(X).get_feature_names_out()
    }
    listed = re.findall(r"`(\w+)`", (ROOT / "docs/features.md").read_text(encoding="utf-8"))
    assert {name.removesuffix("_relative") for name in names} - set(listed) == set()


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
