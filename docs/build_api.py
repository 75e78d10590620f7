"""Build the API reference from the docstrings: its index in docs/api.md, and its pages as HTML.

python docs/build_api.py
"""

import importlib
import inspect
import pkgutil
import re
from pathlib import Path

import pdoc
from pdoc.doc import Module

import skaffect

ROOT = Path(__file__).parents[1]
INDEX, PAGES = ROOT / "docs/api.md", ROOT / "build/api"
INTRODUCTION = """\
# API reference

Every public name, with its docstring's summary. For the parameters, call `help()` on it, or build
the full pages in a clone with the `test` extra, and open `build/api/index.html`:

```sh
python docs/build_api.py
```

The same command rewrites this page, so edit the docstrings instead.
"""


def public_modules():
    """Return skaffect, and each subpackage whose name has no leading underscore."""
    names = [m.name for m in pkgutil.iter_modules(skaffect.__path__) if not m.name.startswith("_")]
    return [skaffect, *(importlib.import_module(f"skaffect.{name}") for name in names)]


def public_names(module):
    return sorted((name for name in module.__all__ if not name.startswith("_")), key=str.lower)


def docstring(module, name):
    """Return a name's docstring. A constant's is its entry under the module's Attributes."""
    if callable(found := getattr(module, name)):
        return inspect.cleandoc(found.__doc__ or "")
    entry = re.search(rf"^{name} : .*\n((?: +.*\n?)+)", module.__doc__, re.MULTILINE)
    return inspect.cleandoc(entry[1]) if entry else ""


def _summary(text):
    return " ".join(text.split("\n\n")[0].split()).replace("``", "`").replace("|", r"\|")


def index():
    """Return the text of docs/api.md."""
    lines = [INTRODUCTION]
    for module in public_modules():
        lines += [f"## `{module.__name__}`\n", f"{_summary(module.__doc__)}\n"]
        lines += ["| Name | Summary |", "|---|---|"]
        lines += [f"| `{n}` | {_summary(docstring(module, n))} |" for n in public_names(module)]
        lines += [""]
    return "\n".join(lines)


def _is_shown(member):
    """Keep what skaffect defines and describes, but not scikit-learn's routing of metadata."""
    is_ours = member.taken_from[0].startswith("skaffect") and not member.name.endswith("_request")
    return is_ours and (member.name == "__init__" or member.docstring)


def _tidy(entry, text):
    """Give a public name's entry its docstring, and rid it of what only maintainers need."""
    # pdoc reads Markdown, and so neither a literal that wraps nor a table ruled with "=".
    text = re.sub(r"``[^`]+``", lambda literal: " ".join(literal[0].split()), text)
    entry.docstring = re.sub(
        r"^=+ [= ]+\n(.*?)^=+ [= ]+$",
        lambda table: f"```text\n{table[1].replace('`', '')}```",
        text,
        flags=re.MULTILINE | re.DOTALL,
    )
    entry.decorators = []
    if entry.kind == "class":
        # The base classes are private, so their methods are shown as the class's own.
        entry.own_members = list(filter(_is_shown, entry.members.values()))
        entry.members = {member.name: member for member in entry.own_members}
        entry.inherited_members, entry.bases = {}, []


def write_pages(folder):
    """Write a page for each public module into `folder`, and ``index.html``."""
    modules = public_modules()
    for module in modules:
        page = Module.from_name(module.__name__)
        # By itself pdoc lists only the subpackages in __all__.
        page.submodules = [Module.from_name(m.__name__) for m in modules[1:] if module is skaffect]
        for name in public_names(module):
            _tidy(page.members[name], docstring(module, name))
    pdoc.render.configure(docformat="numpy", show_source=False)
    pdoc.pdoc(*(module.__name__ for module in modules), output_directory=folder)


if __name__ == "__main__":
    INDEX.write_text(index(), encoding="utf-8")
    write_pages(PAGES)
    print(f"Wrote {INDEX} and {PAGES / 'index.html'}")
