"""Display objects, which hold a result and draw it with Matplotlib, and the HTML report."""

from ._affect_plane import ArousalValenceDisplay
from ._confusion import ConfusionDisplay
from ._critical_difference import CriticalDifferenceDisplay
from ._importance import ImportanceDisplay
from ._poincare import PoincareDisplay
from ._recurrence import RecurrenceDisplay
from ._report import write_report
from ._signal import SignalDisplay
from ._spectrum import SpectrumDisplay
from ._subject_scores import SubjectScoresDisplay
from ._time_course import TimeCourseDisplay
from ._training import TrainingCurveDisplay

__all__ = [
    "ArousalValenceDisplay",
    "ConfusionDisplay",
    "CriticalDifferenceDisplay",
    "ImportanceDisplay",
    "PoincareDisplay",
    "RecurrenceDisplay",
    "SignalDisplay",
    "SpectrumDisplay",
    "SubjectScoresDisplay",
    "TimeCourseDisplay",
    "TrainingCurveDisplay",
    "write_report",
]
