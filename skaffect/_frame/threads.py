"""Share rows out between threads. Kernels release the GIL, and nothing is copied."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from joblib import effective_n_jobs

Result = TypeVar("Result")

# More chunks than threads, because rows differ in length.
_CHUNKS_PER_THREAD = 4


def map_chunks(work: Callable[[slice], Result], n_rows: int, n_jobs: int | None) -> list[Result]:
    """Call `work` on consecutive slices that cover the rows, and return the results in order."""
    n_threads = min(effective_n_jobs(n_jobs), n_rows)
    if n_threads <= 1:
        return [work(slice(None))]
    size = -(-n_rows // (n_threads * _CHUNKS_PER_THREAD))
    with ThreadPoolExecutor(n_threads) as pool:
        return list(pool.map(work, [slice(i, i + size) for i in range(0, n_rows, size)]))
