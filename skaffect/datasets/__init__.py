"""Published data sets, and a simulated study."""

from ._simulator.study import make_affect_study

__all__ = ["make_affect_study"]
