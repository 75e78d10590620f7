"""Samplers, which an imbalanced-learn Pipeline applies in ``fit`` and skips in ``predict``."""

from collections.abc import Iterable
from dataclasses import MISSING
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_random_state

from .._constraints import COUNT, Rows, Seed
from .._frame.pairing import check_order
from .._frame.rows import check_rows_cover, count_rows, row_numbers
from .._steps.augmenter_lists import AUGMENTERS, ORIGINAL, Augmenters, named_augmenters
from .._steps.definition import estimator, parameter
from ..base import Augmenter
from ._augmenters import AddNoise, Negate, Permute, Scale, TimeFlip, TimeWarp

PAPER_TASKS = (AddNoise, Scale, Negate, TimeFlip, Permute, TimeWarp)


def _stacked(parts: list[Any]) -> Any:
    if isinstance(parts[0], pd.DataFrame | pd.Series):
        return pd.concat(parts)
    return np.concatenate([np.asarray(part) for part in parts])


class _Sampler(BaseEstimator):
    random_state: Any

    def fit_resample(self, X: Rows, y: Rows | None = None) -> tuple[Any, Any]:
        raise NotImplementedError

    def fit(self, X: Rows, y: Rows | None = None) -> Self:
        """Check the parameters against `X`. Only ``fit_resample`` returns rows."""
        self.fit_resample(X, y)
        return self

    def _versions(self, X: Any, augmenters: Iterable[Augmenter]) -> Any:
        """Return `X`, and then `X` through each of `augmenters`, whose own seeds are replaced."""
        X = X.to_frame() if isinstance(X, pd.Series) else X
        rng, versions = check_random_state(self.random_state), [X]
        for augmenter in augmenters:
            if hasattr(augmenter, "random_state"):
                augmenter.random_state = rng.randint(2**31)
            altered = augmenter.fit_transform(X)
            if isinstance(X, pd.DataFrame):
                altered = pd.DataFrame(altered).set_axis(X.columns, axis=1)
            versions.append(altered)
            self.n_features_in_ = augmenter.n_features_in_
        result, n_rows = _stacked(versions), count_rows(X)
        self.sample_indices_ = np.tile(np.arange(n_rows), len(versions))
        if (rows := row_numbers(X)) is not None:
            # A copy is another row, so that its windows are not pooled with the original's.
            index = result.index.to_frame(index=False)
            index["row"] += np.arange(len(versions)).repeat(n_rows) * (rows.max() + 1)
            result.index = pd.MultiIndex.from_frame(index)
        return result

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.three_d_array = True
        return tags


@estimator
class Augment(_Sampler):
    """Add altered copies of the training rows, each with its row's label, subject and recording.

    Use it in ``imblearn.pipeline.make_pipeline``, which leaves the test rows as they are.

    Parameters
    ----------
    augmenters : list
        Each makes a copy of every row. Besides skaffect's own, they may be transformers, Pipelines
        or functions, which get each channel as an array of shape (rows, samples).
    copies : int, default=1
        How many times each is applied.
    random_state : int, RandomState or None, default=None
        Takes the place of the augmenters' own.

    Attributes
    ----------
    sample_indices_ : ndarray
        The position in `X` of each returned row. The originals come first.

    Examples
    --------
    >>> from skaffect.augmentation import Augment, Negate
    >>> X, y = Augment([Negate()]).fit_resample([[1, 2]], ["calm"])
    >>> X.tolist(), y.tolist()
    ([[1.0, 2.0], [-1.0, -2.0]], ['calm', 'calm'])
    """

    augmenters: Augmenters = parameter(MISSING, *AUGMENTERS, kw_only=False)
    copies: int = parameter(1, COUNT)
    random_state: Seed = parameter(None, "random_state")

    def fit_resample(self, X: Rows, y: Rows | None = None) -> tuple[Any, Any]:
        """Return the rows of `X` followed by their copies, and the labels of all."""
        self._validate_params()
        augmenters = list(named_augmenters(self.augmenters).values()) * self.copies
        result = self._versions(X, augmenters)
        if y is None:
            return result, None
        check_rows_cover(X, y, "Augment")
        check_order(X, y=y)
        return result, _stacked([y] * (1 + len(augmenters)))


@estimator
class PretextSampler(_Sampler):
    """Turn windows into a labelled set: each as it is, as class 0, and through every task.

    Parameters
    ----------
    tasks : list or dict, optional
        Augmenters as in `Augment`, or a dict of them by name. By default the paper's six:
        `AddNoise`, `Scale`, `Negate`, `TimeFlip`, `Permute` and `TimeWarp`, as classes 1 to 6.
    random_state : int, RandomState or None, default=None
        Takes the place of the augmenters' own.

    Attributes
    ----------
    task_names_ : list of str
        The name of each class: ``"original"``, and then the tasks.
    sample_indices_ : ndarray
        The position in `X` of each returned row.
    """

    tasks: Augmenters | None = parameter(None, *AUGMENTERS, None, kw_only=False)
    random_state: Seed = parameter(None, "random_state")

    def fit_resample(self, X: Rows, y: Rows | None = None) -> tuple[Any, Any]:
        """Return every version of the rows, which keep their subjects, and the versions' numbers.

        `y` is not used. After a `Windower`, there is one number for each ``row``.
        """
        self._validate_params()
        tasks, rows = pretext_tasks(self.tasks), row_numbers(X)
        result, self.task_names_ = self._versions(X, tasks.values()), [ORIGINAL, *tasks]
        n_labels = count_rows(X) if rows is None else rows.max() + 1
        return result, np.arange(1 + len(tasks)).repeat(n_labels)


def pretext_tasks(given: Augmenters | None = None) -> dict[str, Augmenter]:
    """Return the augmenters that are `given` as ``tasks=``, by name; None means the paper's six.

    Examples
    --------
    >>> from skaffect.augmentation import pretext_tasks
    >>> list(pretext_tasks())
    ['add_noise', 'scale', 'negate', 'time_flip', 'permute', 'time_warp']
    """
    tasks = named_augmenters([task() for task in PAPER_TASKS] if given is None else given)
    if not tasks or ORIGINAL in tasks:
        raise ValueError(
            f"Expected one or more tasks, and none named {ORIGINAL!r}, which always comes first; "
            f"got {list(tasks)}."
        )
    return tasks
