"""What a step declares about itself. The audit, caching and live use go by nothing else."""

from dataclasses import dataclass
from inspect import isfunction
from typing import Any, Literal

# A class that defines one of these can do anything, whatever its bases have declared.
_ACTIONS = {
    *("fit", "transform", "fit_transform", "predict", "predict_proba", "decision_function"),
    *("_fit", "_transform", "_apply"),
}


@dataclass(frozen=True, kw_only=True)
class StepTags:
    """What a step's result for a row depends on, besides that row and the parameters.

    Any estimator declares it in its attribute or property ``step_tags``.

    Attributes
    ----------
    learns : bool, default=False
        ``fit`` keeps something of the training rows or their labels.
    reads_other_rows : bool or "recording", default=False
        The result depends on the other rows in the call, as a per-person z-score does. Use
        ``"recording"`` if those are only the row's neighbours within its own recording.
    changes_rows : bool, default=False
        The output has other rows than the input, or another index.
    draws_at_random : bool or None, default=False
        None means that it is not known, and is found out by trying.
    baseline : tuple, default=()
        For a step that reads other rows: the names of the only recordings that it reads.
    remembers_subjects : bool, default=False
        For a step that reads other rows: it reads none of a subject who was in ``fit``.

    Examples
    --------
    >>> from skaffect.base import FrameStep, StepTags
    >>> class PerPerson(FrameStep):
    ...     step_tags = StepTags(reads_other_rows=True)
    """

    learns: bool = False
    reads_other_rows: bool | Literal["recording"] = False
    changes_rows: bool = False
    draws_at_random: bool | None = False
    baseline: tuple[Any, ...] = ()
    remembers_subjects: bool = False

    def habits(self) -> list[str]:
        """Return in words each of the first four tags that is set."""
        words = {
            "reads other rows": self.reads_other_rows,
            "changes the rows": self.changes_rows,
            "draws at random": self.draws_at_random,
            "learns": self.learns,
        }
        return [habit for habit, is_set in words.items() if is_set]


def acting_class(step: Any) -> type:
    """Return the last class that has said, or changed, what `step` does."""
    classes = type(step).__mro__
    acting = next((c for c in classes if vars(c).keys() & {"step_tags", *_ACTIONS}), object)
    if "step_tags" not in vars(acting) or acting.__module__.startswith("skaffect."):
        return acting
    # Which of a user's methods take part in the work is unknown, so any of them may.
    for subclass in classes[: classes.index(acting)]:
        if any(
            isfunction(own) for name, own in vars(subclass).items() if not name.startswith("__")
        ):
            return subclass
    return acting


def get_step_tags(step: object) -> StepTags | None:
    """Return what `step` declares, or None if it is undeclared.

    Unlike scikit-learn's tags, these are not inherited by a subclass that overrides ``fit``,
    ``transform``, a ``predict`` method, ``_fit`` or ``_transform``, since it may do more than its
    base.

    Examples
    --------
    >>> from sklearn.preprocessing import StandardScaler
    >>> from skaffect.base import get_step_tags
    >>> from skaffect.preprocessing import SubjectScaler
    >>> get_step_tags(SubjectScaler()).habits(), get_step_tags(StandardScaler())
    (['reads other rows', 'learns'], None)
    """
    if "step_tags" not in vars(acting_class(step)).keys() | getattr(step, "__dict__", {}).keys():
        return None
    if not isinstance(tags := getattr(step, "step_tags", None), StepTags):
        raise TypeError(f"Expected {type(step).__name__}.step_tags as StepTags, got {tags!r}.")
    return tags
