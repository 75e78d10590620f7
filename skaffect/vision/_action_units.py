"""The predesigned features of Joudeh et al. (2024), among OpenFace's or RECOLA's columns."""

import re
import warnings
from typing import Any, Literal

import pandas as pd

from .._frame.columns import Dtypes, describe
from .._steps.definition import estimator, parameter
from ..base import FrameStep, StepTags
from ._base import REMAINDER
from ._cropper import REGIONS

UNITS = {
    "lower": (6, 11, 12, 15, 17, 20, 23, 24, 25),
    "full": (1, 2, 4, 5, 6, 7, 9, 11, 12, 15, 17, 20, 23, 24, 25),
}
_UNIT = re.compile(r"(?:.*_)?AU(\d+)(_[rc])?", re.IGNORECASE)
_POSE = re.compile(r"pose_R[xyz]|VIDEO_40_LLD_(Yaw|Pitch|Roll)", re.IGNORECASE)
_FACIAL = re.compile(
    r"(.*_)?AU\d+.*|(gaze|eye_lmk|pose|VIDEO_40_LLD)_.*|.*Face_detection_probability.*"
    r"|([xyzp]_\d+|p_(scale|[rt][xyz])|confidence)(_delta)?",
    re.IGNORECASE,
)


@estimator
class ActionUnitSelector(FrameStep):
    """Select the action units of the lower or the whole face, and warn of those that X lacks.

    Names such as ``AU06_r``, ``AU6`` and ``VIDEO_40_LLD_AU6`` are known. An intensity is taken, or
    without one the presence (``AU06_c``). OpenFace has no AU11 or AU24.

    Parameters
    ----------
    region : {"lower", "full"}, default="lower"
        Units 6, 11, 12, 15, 17, 20, 23, 24 and 25; or also 1, 2, 4, 5, 7, 9 and the head's angles.
    remainder : {"drop", "passthrough"}, default="drop"
        For the columns that are no facial measures. Gaze, landmarks and other units always go. With
        ``"passthrough"``, X need not have any action units.

    Attributes
    ----------
    missing_ : list of str
        The units that X lacks.

    Examples
    --------
    >>> import pandas as pd, warnings
    >>> from skaffect.vision import ActionUnitSelector
    >>> with warnings.catch_warnings(action="ignore"):
    ...     step = ActionUnitSelector().fit(pd.DataFrame({"AU01_r": [0.0], "AU12_r": [2.0]}))
    >>> step.columns_, step.missing_[:2]
    (['AU12_r'], ['AU06', 'AU11'])
    """

    step_tags = StepTags()
    region: str = parameter("lower", REGIONS, kw_only=False)
    remainder: Literal["drop", "passthrough"] = parameter("drop", REMAINDER)

    def _select(self, dtypes: Dtypes) -> list[Any]:
        matches = [
            (match, name) for name in dtypes if (match := _UNIT.fullmatch(str(name).strip()))
        ]
        matches.sort(key=lambda pair: (pair[0][2] or "").lower() != "_c")  # the last one counts
        found, wanted = {int(match[1]): name for match, name in matches}, UNITS[self.region]
        self.missing_ = [f"AU{unit:02}" for unit in wanted if unit not in found]
        names = [found[unit] for unit in wanted if unit in found]
        if not names and self.remainder == "drop":
            raise ValueError(
                f"ActionUnitSelector expected some of {self.missing_}, but X has "
                f"{describe(dtypes)}."
            )
        if found and self.missing_:
            warnings.warn(f"X lacks the action units {', '.join(self.missing_)}.", stacklevel=4)
        pose = [name for name in dtypes if self.region == "full" and _POSE.fullmatch(str(name))]
        return names + pose

    def _names_out(self) -> list[Any]:
        others = [name for name in self.dtypes_ if not _FACIAL.fullmatch(str(name).strip())]
        return self.columns_ + (others if self.remainder == "passthrough" else [])

    def _transform(self, frame: pd.DataFrame) -> pd.DataFrame:
        return frame[self._names_out()]
