"""Display objects, which hold a result and draw it with Matplotlib."""

from ._recurrence import RecurrenceDisplay

__all__ = ["RecurrenceDisplay"]
