"""Estimators as dataclasses, so that each parameter is stated and described once.

A parameter is an annotated attribute, and is passed by keyword unless it has
``kw_only=False``. A class gives up a base's parameter by ``field(init=False)``.
"""

import inspect
import re
from dataclasses import dataclass, field
from typing import Any, TypeVar, dataclass_transform

Class = TypeVar("Class", bound=type)
_INHERITED = ("Parameters", "Attributes")


def parameter(default: Any, *allowed: Any, kw_only: bool = True) -> Any:
    """Return a parameter, with what scikit-learn's validation is to allow for it.

    One that must be given has the default ``dataclasses.MISSING``.
    """
    return field(default=default, kw_only=kw_only, metadata={"allowed": list(allowed)})


def _split(docstring: str | None) -> dict[str, str]:
    """Return a docstring's sections by title; the text before them has the title ""."""
    parts = re.split(r"^(\w[\w ]*)\n-+\n", inspect.cleandoc(docstring or ""), flags=re.MULTILINE)
    return dict(zip(["", *parts[1::2]], map(str.strip, parts[::2]), strict=True))


def _joined_entries(sections: list[str], left_out: set[str]) -> str:
    """Return the sections as one, in which the first entry for a name hides the later ones."""
    entries, described = [], set(left_out)
    for entry in re.split(r"\n(?=\w)", "\n".join(sections)):
        names = set(re.split(" : |\n", entry)[0].split(", "))
        if not names <= described:
            entries.append(entry)
            described |= names
    return "\n".join(entries)


def _whole_docstring(cls: Any, family: list[type]) -> str:
    """Return the class's text and its architecture's, with the parameters of all its bases."""
    parts = [_split(member.__doc__) for member in family]
    is_architecture = cls.__bases__[0].__name__.startswith("_")
    own = parts[: 1 + is_architecture]
    given_up = {name for name, each in cls.__dataclass_fields__.items() if not each.init}
    sections = {
        title: _joined_entries([part[title] for part in parts if title in part], given_up)
        for title in _INHERITED
    }
    for part in own:
        sections |= {title: text for title, text in part.items() if title not in ("", *sections)}
    titled = (f"{title}\n{'-' * len(title)}\n{text}" for title, text in sections.items() if text)
    return "\n\n".join([*(part[""] for part in own), *titled])


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(field,))
def component(cls: Class) -> Class:
    """Make a class's annotated attributes parameters of the estimators that inherit from it."""
    made: Any = dataclass(kw_only=True, eq=False, repr=False)(cls)
    own = (made.__dataclass_fields__[name] for name in inspect.get_annotations(cls))
    if allowed := {each.name: each.metadata["allowed"] for each in own if each.metadata}:
        made._parameter_constraints = vars(cls).get("_parameter_constraints", {}) | allowed
    return cls


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(field,))
def estimator(cls: Class) -> Class:
    """Finish a public estimator: its constructor, constraints and docstring join its bases'."""
    whole: Any = component(cls)
    family = [member for member in cls.__mro__ if member.__module__.startswith("skaffect.")]
    whole._parameter_constraints = {
        name: allowed
        for member in reversed(family)
        for name, allowed in vars(member).get("_parameter_constraints", {}).items()
    }
    whole.__doc__ = _whole_docstring(cls, family)
    return cls
