"""Timing and verdicts, shared by every benchmark."""

import time

from threadpoolctl import threadpool_limits


def seconds(call):
    """Time one call, with numerical libraries held to one thread."""
    with threadpool_limits(1):
        start = time.perf_counter()
        call()
        return time.perf_counter() - start


def best_seconds(call, repeats=5):
    """Return the best of several timings, after one call to warm up."""
    call()
    return min(seconds(call) for _ in range(repeats))


def verdict(target, figure, met):
    """Print one target with its measured figure."""
    print(f"{'met   ' if met else 'MISSED'}  {target}: {figure}")
