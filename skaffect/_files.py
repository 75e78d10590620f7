"""Writing a file in one step."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PathLike = str | os.PathLike[str]


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write, which becomes `path` only if the block ends well."""
    with tempfile.TemporaryDirectory(dir=path.parent.resolve(strict=True)) as folder:
        yield Path(folder, path.name)
        Path(folder, path.name).replace(path)
