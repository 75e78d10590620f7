"""Real recordings for tests and benchmarks, unpacked once outside the project."""

import os
import tarfile
import tempfile
from pathlib import Path

import pooch

ARCHIVES = Path(os.environ.get("SKAFFECT_DATA", Path(__file__).parents[2] / "shared" / "data"))


def data_folder(name):
    """Return the folder of a data set: `name` or the unpacked `name.tar.xz` in SKAFFECT_DATA."""
    if (ARCHIVES / name).is_dir():
        return ARCHIVES / name
    archive = ARCHIVES / f"{name}.tar.xz"
    if not archive.is_file():
        raise FileNotFoundError(f"{archive} is absent; set SKAFFECT_DATA to the folder that has it")
    cache = pooch.os_cache("skaffect-test-data")
    if not (cache / name).is_dir():
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch, tarfile.open(archive) as tar:
            tar.extractall(scratch, filter="data")
            if not (cache / name).is_dir():  # another process may have been quicker
                Path(scratch, name).rename(cache / name)
    return cache / name
