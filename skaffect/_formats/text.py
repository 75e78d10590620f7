"""A file's text and its lines, with errors that say where."""

import codecs
import gzip
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from .._extras import import_extra
from .recording import blaming, check_size

MOST_TEXT_BYTES = 2**32
MOST_TITLE_LINES = 50
HEAD_BYTES = 2**16  # enough for a title, a header and some rows

_LINE = re.compile(rb"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


class Line(NamedTuple):
    """One line of a file, without its ending."""

    number: int  # from 1
    text: str
    end: int  # where the next line's bytes begin


BEGINNING = Line(0, "", 0)


class TextFile:
    """A file's text, kept as UTF-8 for pandas, under the name that errors call it by."""

    def __init__(
        self, name: str, data: bytes, encoding: str | None = None, is_head: bool = False
    ) -> None:
        self.name = name
        is_whole = not is_head or len(data) < HEAD_BYTES
        try:
            if encoding or not data.isascii():
                text = codecs.getincrementaldecoder(encoding or "utf-8")().decode(data, is_whole)
                data = text.encode() if encoding else data
        except UnicodeError as error:
            raise self.error(
                data.count(b"\n", 0, getattr(error, "start", 0)) + 1,
                f"the text is not in {encoding or 'UTF-8'}. Pass the encoding= that it was saved "
                'in, such as "cp1252" or "utf-16".',
            ) from error
        self.data = data.removeprefix(codecs.BOM_UTF8)
        # Python's csv module ends lines so on Windows, and pandas would take each for two.
        if b"\r\r\n" in self.data[:HEAD_BYTES]:
            self.data = self.data.replace(b"\r\r\n", b"\n")
        elif b"\n" not in self.data[:HEAD_BYTES]:  # as on old Macs
            self.data = self.data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if not is_whole:  # nor is its last line
            self.data = self.data[: max(map(self.data.rfind, b"\r\n")) + 1]
        if (position := self.data.find(0)) >= 0:
            raise self.error(
                self.data.count(b"\n", 0, position) + 1,
                "expected text, got zero bytes. The file is damaged, or needs another encoding=.",
            )

    def error(self, line: int, cause: str) -> ValueError:
        """Return an error about one line."""
        return ValueError(f"{self.name}, line {line}: {cause}")

    def lines(self, after: Line = BEGINNING) -> Iterator[Line]:
        """Yield the lines that follow `after`."""
        for number, match in enumerate(_LINE.finditer(self.data, after.end), after.number + 1):
            yield Line(number, match[0].decode().rstrip("\r\n"), match.end())


def open_text(
    path: Path, encoding: str | None = None, sheet: str | None = None, is_head: bool = False
) -> TextFile:
    """Return a file's text or its beginning: unpacked if it is gzipped, as CSV if a workbook."""
    suffix, size = path.suffix.lower(), path.stat().st_size
    with blaming(path, f"a {suffix} file"):
        if suffix == ".xlsx":
            with zipfile.ZipFile(path) as archive:
                size = sum(member.file_size for member in archive.infolist())
        elif suffix == ".gz":  # whose end states the size, or is no end
            with path.open("rb") as file:
                file.seek(-4, 2)
                size = int.from_bytes(file.read(), "little")
        check_size(path, size, MOST_TEXT_BYTES)
        if suffix == ".xlsx":
            return TextFile(str(path), _sheet_as_csv(path, sheet, is_head))
        with (gzip.open if suffix == ".gz" else open)(path, "rb") as file:
            data = file.read(HEAD_BYTES if is_head else size + 1)
        if len(data) > size:
            raise EOFError("it unpacks to more than it states")
    return TextFile(str(path), data, encoding, is_head)


def _sheet_as_csv(path: Path, sheet: str | None, is_head: bool) -> bytes:
    import_extra("openpyxl", "io")
    rows = 2 * MOST_TITLE_LINES if is_head else None
    with pd.ExcelFile(path) as book:
        tables = (
            pd.read_excel(book, name, header=None, dtype=object, na_filter=False, nrows=rows)
            for name in book.sheet_names
            if sheet in (None, name)
        )
        filled = [table for table in tables if not table.empty]
        if len(filled) != 1:
            raise ValueError(
                f"Expected one sheet with data in {path}. Choose among {book.sheet_names} with "
                "sheet=."
            )
    return filled[0].to_csv(header=False, index=False).encode()
