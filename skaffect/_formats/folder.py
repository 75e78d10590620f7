"""The files of a folder or of a zip, behind one interface."""

import lzma
import os
import re
import zipfile
import zlib
from pathlib import Path

from .._files import PathLike
from .text import HEAD_BYTES, TextFile

MAX_FILE_BYTES = 512 * 2**20  # five times the largest file of a 60-hour E4 session

# What zipfile raises for damaged, encrypted or unsupported contents.
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, ValueError)


class Folder:
    """A folder's own files, or all files of a zip, found by name in any letter case."""

    def __init__(self, path: PathLike, encoding: str | None = None) -> None:
        self.path, self._encoding = Path(path).expanduser(), encoding
        self._is_zip = not self.path.is_dir()
        self._sizes = self._list_zip() if self._is_zip else self._list_folder()

    def _list_folder(self) -> dict[str, int]:
        with os.scandir(self.path) as entries:
            return {entry.name: entry.stat().st_size for entry in entries if entry.is_file()}

    def _list_zip(self) -> dict[str, int]:
        if not self.path.is_file():
            raise FileNotFoundError(f"Expected a folder or a zip at {self.path}, found neither.")
        try:
            with zipfile.ZipFile(self.path) as archive:
                members = archive.infolist()
        except _ZIP_ERRORS as error:
            raise ValueError(
                f"Expected a folder or a zip, but {self.path} is another file, or a zip that is "
                f"cut short or damaged ({error}). Pass its folder, or fetch the zip again."
            ) from error
        return {m.filename: m.file_size for m in members if "__MACOSX" not in m.filename}

    def __contains__(self, pattern: str) -> bool:
        return self._find(pattern) is not None

    def describe(self) -> str:
        """Return a few of the file names, for an error message."""
        names = sorted(self._sizes)
        return ", ".join(names[:6] + ["..."] * (len(names) > 6)) or "no files"

    def _find(self, pattern: str) -> str | None:
        matches = re.compile(rf"(?:.*[/\\])?(?:{pattern})", re.IGNORECASE).fullmatch
        found = sorted(filter(matches, self._sizes))
        if len(found) > 1:
            raise ValueError(
                f"Expected one file of each kind in {self.path}, got {found[0]} and {found[1]}. "
                "Give each recording a folder of its own, and pass that."
            )
        return found[0] if found else None

    def text(self, pattern: str, is_head: bool = False) -> TextFile:
        """Return the one file whose name matches a regular expression, or its beginning."""
        member = self._find(pattern)
        if member is None:
            raise FileNotFoundError(
                f"Expected a file named like {pattern} in {self.path}, found {self.describe()}."
            )
        name, size = f"{self.path}{os.sep}{member}", self._sizes[member]
        if size > MAX_FILE_BYTES:
            raise ValueError(
                f"Expected a file of at most {MAX_FILE_BYTES:,} bytes, but {name} claims {size:,}."
            )
        # The size is always passed, so that a zip which understates it cannot inflate further.
        count = HEAD_BYTES if is_head else size + 1
        if not self._is_zip:
            with open(name, "rb") as file:
                return TextFile(name, file.read(count), self._encoding, is_head)
        try:
            with zipfile.ZipFile(self.path) as archive, archive.open(member) as packed:
                data = packed.read(count)
        except (*_ZIP_ERRORS, OSError) as error:
            raise ValueError(f"Cannot unpack {name} ({error}). Fetch the zip again.") from error
        return TextFile(name, data, self._encoding, is_head)


def read_text(path: Path, encoding: str | None = None) -> TextFile:
    """Return the file at `path`, under the same rules as the files of a `Folder`."""
    return Folder(path.parent, encoding).text(re.escape(path.name))
