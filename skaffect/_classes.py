"""Which classes a score is about."""

from typing import Any

import numpy as np
from sklearn.utils.multiclass import unique_labels

from ._dsp.jit import Array


def scored_classes(pos_label: Any, labels: Any, *seen: Array) -> list[Any]:
    """Return the positive class, or all classes to average over; none if that is unknown."""
    known = [] if labels is None else np.asarray(labels).tolist()
    classes = unique_labels(*seen, *([known] if known else [])).tolist()
    if pos_label is not None:
        if pos_label not in classes and len(classes) > 1:
            raise ValueError(
                f"Expected pos_label among the classes {classes}, got {pos_label!r}. Check its "
                "spelling and type, or list every class in labels=."
            )
        return [pos_label]
    if len(known) > 1:
        classes = known
    if len(classes) != 1:
        return classes[-1:] if len(classes) == 2 and not isinstance(classes[0], str) else classes
    # A model that knows only the class 1 may come from {0, 1} or from {1, 2}.
    is_indicator = classes[0] == 0 or classes[0] is True or (classes[0] == 1 and not known)
    return [1] if is_indicator else []


def require_positive(scored: list[Any], what: str) -> None:
    """Raise if both of two classes are scored, since nothing then tells which one is meant."""
    if len(scored) == 2:
        raise ValueError(
            f"Expected pos_label for {what}, because the names {scored[0]!r} and {scored[1]!r} do "
            "not tell which class is the one to find. Pass pos_label= to the score, to "
            "classification_scorers or to evaluate."
        )
