"""The time to import, to compile, and to start the quickstart, each in a new process."""

import compileall
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from ._timing import verdict

QUICKSTART = Path(__file__).parents[1] / "examples/quickstart.py"
IMPORTS = (
    "sklearn.ensemble, pandas, numba",  # which skaffect stands on
    "skaffect",
    "skaffect.features",
    "skaffect.recipes, skaffect.datasets, skaffect.plotting",
    "skaffect.nn",
)


def line_times(arguments, **options):
    """Return the seconds at which a Python process prints each line, and then ends."""
    start = time.perf_counter()
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-u", *arguments], **pipes, **options) as process:
        times = [time.perf_counter() - start for _ in process.stdout]
    if process.returncode:
        raise SystemExit(f"python {arguments} failed")
    return [*times, time.perf_counter() - start]


def main():
    compileall.compile_dir(QUICKSTART.parents[1] / "skaffect", quiet=1)  # as pip does
    for modules in IMPORTS:
        best = min(line_times(["-c", f"import {modules}; print()"])[0] for _ in range(3))
        print(f"        import {modules}: {best:.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        options = {"cwd": folder, "env": {**os.environ, "NUMBA_CACHE_DIR": folder}}
        first, second = (line_times([QUICKSTART], **options) for _ in range(2))
    print(f"        the quickstart's first run, which compiles, ends after {first[-1]:.1f} s")
    verdict(
        "the quickstart's second run starts in under 2 s",
        f"its study is made and windowed after {second[0]:.1f} s, and it ends after "
        f"{second[-1]:.1f} s",
        second[0] < 2,
    )


if __name__ == "__main__":
    main()
