"""Every public name describes its parameters, and stands in the API reference."""

import inspect
import pkgutil
import re

import pytest

from docs import build_api

MODULES = build_api.public_modules()
PUBLIC = [(module, name) for module in MODULES for name in build_api.public_names(module)]
REFERENCE = re.compile(r"parameters are (?:as in|those of) `([\w.]+)`")


def undescribed(text, function, module):
    """Return the parameters that `text` names neither itself, nor by reference to a function."""
    parameters = inspect.signature(function).parameters
    for name in REFERENCE.findall(" ".join(text.split())):
        other = pkgutil.resolve_name(name) if "." in name else getattr(module, name)
        text += " ".join(["", *inspect.signature(other).parameters])
        parameters = {k: p for k, p in parameters.items() if p.kind is not p.VAR_KEYWORD}
    # X and y mean the same everywhere.
    return [p for p in parameters if p not in ("X", "y") and not re.search(rf"\b{p}\b", text)]


@pytest.mark.parametrize("module", MODULES, ids=lambda module: module.__name__)
def test_every_docstring_names_its_parameters(module):
    faults = {}
    for name in build_api.public_names(module):
        found, text = getattr(module, name), build_api.docstring(module, name)
        if not text:
            faults[name] = "no docstring"
        elif inspect.isfunction(found.__init__ if inspect.isclass(found) else found):
            faults[name] = undescribed(text, found, module)
    assert {name: fault for name, fault in faults.items() if fault} == {}


def test_a_reference_covers_only_the_other_functions_parameters():
    def score(y_true, groups, spread):
        """Return a score. The parameters are as in `skaffect.metrics.ccc_score`."""

    assert undescribed(score.__doc__, score, None) == ["spread"]


def test_index_is_current():
    assert build_api.INDEX.read_text("utf-8") == build_api.index(), "run python docs/build_api.py"


def test_pages_hold_every_name(tmp_path):
    build_api.write_pages(tmp_path)
    pages = {
        m: (tmp_path / f"{m.__name__.replace('.', '/')}.html").read_text("utf-8") for m in MODULES
    }
    assert [name for module, name in PUBLIC if f'<section id="{name}">' not in pages[module]] == []
    front, *others = MODULES
    assert all(f'href="{m.__name__.replace(".", "/")}.html"' in pages[front] for m in others)
    assert (tmp_path / "index.html").exists()
    everything = "".join(pages.values())
    assert 'id="Butterworth.transform"' in everything  # which a private base class defines
    assert not re.search("``|=====", everything)  # markup that was not rendered
