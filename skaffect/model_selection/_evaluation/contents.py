"""What the audit needs to know about the inside of a fitted model."""

from typing import Any, NamedTuple

from pandas.api.types import is_list_like
from sklearn.frozen import FrozenEstimator

from .parts import parts
from .routing import splits_by_row


class Contents(NamedTuple):
    """What one fold's model holds."""

    references: list[list[Any] | None]  # of each step that pools a subject: its baselines, if any
    trusts_names: bool  # so that a subject who was trained on keeps the training rows' statistics
    pretrained: list[set[Any]]  # the subjects that each such part saw; empty where unknown
    row_splitters: set[str]  # the classes of the parts that split without regard to subjects


def _subjects_seen(model: Any) -> list[set[Any]]:
    # Encoders are known by their attribute, so that torch need not be imported.
    seen = (vars(part).get("subjects_") for part in parts(model))
    return [names for names in seen if isinstance(names, set)]


def contents(model: Any) -> Contents:
    from ...preprocessing import SubjectScaler, Winsorizer

    found = list(parts(model))
    baselines = [part.baseline for part in found if isinstance(part, SubjectScaler)]
    baselines += [None for p in found if isinstance(p, Winsorizer) and p.scope == "subject"]
    frozen = [part for part in found if isinstance(part, FrozenEstimator)]
    backbones = (vars(part).get("backbone") for part in found)
    frozen += [network for network in backbones if hasattr(network, "net_")]  # of DeepFeatures
    not_refitted = set(map(id, parts(frozen)))
    return Contents(
        [b if b is None else list(b) if is_list_like(b) else [b] for b in baselines],
        not any(p.scope == "subject" for p in found if isinstance(p, Winsorizer))
        and all(part.trust_names for part in found if isinstance(part, SubjectScaler)),
        _subjects_seen(model) + [set() for part in frozen if not _subjects_seen(part)],
        {type(p).__name__ for p in found if id(p) not in not_refitted and splits_by_row(p)},
    )
