"""Opening a file or standard input, and telling its format from its content."""

import gzip
import io
import re
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

from charset_normalizer import from_bytes

from regretless._signals import tidy_exit
from regretless._tables.delimited import read_delimited
from regretless._tables.frame import Frame, Request
from regretless._tables.jsonlines import read_json_lines

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # in order of preference
_PARQUET = b"PAR1\x15"
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")


def read_frame(path: str | Path, request: Request) -> Frame:
    """Read the requested columns. The heavy readers are imported only when they are needed."""
    if request.part is not None or is_parquet(path):
        return _read_parquet(Path(request.part.path if request.part else path), request)
    return parse_frame(read_bytes(path, request), request)


def is_parquet(path: str | Path) -> bool:
    """Whether it is a plain file, which can be read more than once, and holds Parquet."""
    with suppress(OSError):  # read_bytes names the cause
        if str(path) != "-" and Path(path).is_file():
            with open(path, "rb") as file:
                return file.read(len(_PARQUET)) == _PARQUET
    return False


def read_bytes(path: str | Path, request: Request) -> bytes:
    """Return the content of a file, or of standard input ("-"), without any gzip around it."""
    try:
        data = sys.stdin.buffer.read() if str(path) == "-" else Path(path).read_bytes()
        return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise request.error(f"the gzip data is damaged ({error})") from None
    except OSError as error:
        raise request.error(f"cannot be read: {error.strerror}") from None


def parse_frame(data: bytes, request: Request) -> Frame:
    if data.startswith(_PARQUET):
        try:
            with tidy_exit(), tempfile.TemporaryDirectory() as folder:  # DuckDB reads only files
                copy = Path(folder, "input.parquet")
                copy.write_bytes(data)
                return _read_parquet(copy, request)
        except OSError as error:
            raise request.error(f"cannot be copied for reading: {error.strerror}") from None
    if data.startswith(WORKBOOKS):
        from regretless._tables.workbook import read_workbook

        return read_workbook(data, request)
    return _read_text(text_lines(data, request), request)


def _read_parquet(path: Path, request: Request) -> Frame:
    from regretless._tables.parquet import read_parquet

    return read_parquet(path, request)


def text_lines(data: bytes, request: Request) -> Iterator[str]:
    # A table is not prose, so how much it looks like a language must count for nothing.
    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=1e9, preemptive_behaviour=False)
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if match is None or _CONTROL.search(str(match), 0, 4096):
        raise request.error(
            "this is neither text (UTF-8, UTF-16 or Windows-1252) nor Parquet nor a workbook"
        )
    return io.TextIOWrapper(io.BytesIO(data), match.encoding)


def _read_text(lines: Iterator[str], request: Request) -> Frame:
    opening = []
    for line in lines:
        opening.append(line.lstrip("\ufeff"))
        if opening[-1].strip():
            is_json = re.match(r'\s*(\{\s*("|\}|$)|\[\s*(\{|$))', opening[-1])
            read = read_json_lines if is_json else read_delimited
            return read(chain(opening, lines), request)
    raise request.error("the file is empty")
