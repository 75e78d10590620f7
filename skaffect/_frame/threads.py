"""Share rows out between threads. Kernels release the GIL, and nothing is copied."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from time import perf_counter
from typing import TypeVar

from joblib import effective_n_jobs, parallel_config

Result = TypeVar("Result")

# Many more chunks than threads, because rows differ in length and a few chunks are a trial.
_CHUNKS_PER_THREAD = 16


def map_chunks(work: Callable[[slice], Result], n_rows: int, n_jobs: int | None) -> list[Result]:
    """Call `work` on consecutive slices that cover the rows, and return the results in order.

    Rows that take many brief kernels, as windows do, can lose more in passing the GIL around
    than they gain. Where there are rows enough, a trial decides whether the threads go on.
    """
    if n_rows <= 1:
        return [work(slice(None))]
    with parallel_config("threading"):  # Dask's backend would count a whole cluster's cores
        n_threads = min(effective_n_jobs(n_jobs), n_rows)
    if n_threads <= 1:
        return [work(slice(None))]
    size = -(-n_rows // (n_threads * _CHUNKS_PER_THREAD))
    chunks = [slice(i, i + size) for i in range(0, n_rows, size)]
    with ThreadPoolExecutor(n_threads) as pool:
        if size == 1:
            return list(pool.map(work, chunks))
        started = perf_counter()
        results = [work(chunks[0])]
        alone = perf_counter() - started
        results += pool.map(work, chunks[1 : 1 + n_threads])
        threads_pay = perf_counter() - started - alone < n_threads * alone
        return [*results, *(pool.map if threads_pay else map)(work, chunks[1 + n_threads :])]
