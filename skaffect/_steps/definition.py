"""Estimators as dataclasses, so that two dozen of them state each parameter once."""

import inspect
import re
from dataclasses import dataclass, field
from typing import Any, TypeVar, dataclass_transform

Class = TypeVar("Class", bound=type)
_SECTIONS = ("Parameters", "Attributes", "Examples")


def _split(docstring: str | None) -> dict[str, str]:
    """Return a docstring's sections by title; the text before them has the title ""."""
    parts = re.split(r"^(\w+)\n-+\n", inspect.cleandoc(docstring or ""), flags=re.MULTILINE)
    return dict(zip(["", *parts[1::2]], map(str.strip, parts[::2]), strict=True))


def _whole_docstring(cls: type, family: list[type]) -> str:
    """Return the class's summary, its architecture's description, and all sections joined."""
    own = [_split(member.__doc__) for member in family]
    is_architecture = cls.__bases__[0].__name__.startswith("_")
    text = [sections[""] for sections in own[: 1 + is_architecture]]
    for title in _SECTIONS:
        sources = own[:1] if title == "Examples" else own  # a base's example shows the base
        if entries := [sections[title] for sections in sources if title in sections]:
            by_name: dict[str, str] = {}  # a class's entry takes the place of its bases'
            for entry in re.split(r"\n(?=\w[\w, ]* : )", "\n".join(entries)):
                by_name.setdefault(entry.split(" : ")[0], entry)
            text.append("\n".join([title, "-" * len(title), *by_name.values()]))
    return "\n\n".join(text)


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(field,))
def component(cls: Class) -> Class:
    """Make a class's annotated attributes parameters of the estimators that inherit from it."""
    return dataclass(kw_only=True, eq=False, repr=False)(cls)  # type: ignore[return-value]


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
