"""Nonlinear measures of a plain series: float64, contiguous, finite and not flat."""
