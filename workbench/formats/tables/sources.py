"""One file being read: its bytes, its lines, and what the user should be told about it."""

import codecs
import gzip
import io
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeVar, cast

from workbench.core.chunks import CHUNK_SIZE
from workbench.core.errors import WorkbenchError
from workbench.core.plain import counted
from workbench.core.text import storable
from workbench.formats.tables import limits

T = TypeVar("T")
Row = tuple[int, dict[str, Any]]  # a row's number as an editor or a spreadsheet shows it, and its cells
_ENCODINGS = ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp932", "gb18030", "cp949", "big5hkscs"]
_ENCODINGS += [f"cp{page}" for page in range(1250, 1257)]
_ROWS_SIZE = CHUNK_SIZE // 4  # rows are held several times over, on their way into the store
_REPLACED = "NUL characters or halves of Unicode characters were replaced with �."


class BadRowError(WorkbenchError):
    """What is wrong with one row, which the user may choose to skip. `Source.reject` adds where it is."""


class LongLineError(WorkbenchError):
    """A line is over the limit for one record."""


class Skipped(NamedTuple):
    file: str
    row: int
    cause: str
    content: Any


@dataclass
class Notes:
    """Remarks for the user. One that applies to many rows is made once, with the first few of them."""

    counts: dict[str, int] = field(default_factory=dict)
    places: dict[str, list[str]] = field(default_factory=dict)

    def add(self, remark: str, place: str = "") -> None:
        self.counts[remark] = self.counts.get(remark, 0) + 1
        if place and self.counts[remark] <= 5:
            self.places.setdefault(remark, []).append(place)

    def __iter__(self) -> Iterator[str]:
        for remark, count in self.counts.items():
            places = self.places.get(remark)
            if not places:
                yield remark
                continue
            if count > len(places):
                places = [*places, "…"]
            yield f"{remark}: {counted(count, 'row')} ({'; '.join(places)})."


@dataclass
class Source:
    path: Path
    encoding: str | None = None
    sheet: str | None = None
    notes: Notes = field(default_factory=Notes)
    skipped: list[Skipped] | None = None  # None where a bad row refuses the file
    on_progress: Callable[[int], None] = lambda position: None
    in_folder: bool = False
    companions: Sequence[Path] = ()  # files of the same import that are read with this one
    current_sheet: str = ""  # set only where several sheets are read
    size_read: int = 0  # unpacked; a reader that does not use `lines` or `blocks` adds to it
    _block: tuple[int, list[str]] = (0, [])

    @property
    def name(self) -> str:
        if self.current_sheet:
            return f"{self.path.name}, sheet {self.current_sheet!r}"
        return self.path.name

    @property
    def suffix(self) -> str:
        return suffix_of(self.path)

    @cached_property
    def _unpacked_limit(self) -> int:
        return limits.unpacked_size(self.path.stat().st_size)

    def error(self, cause: object, row: int | None = None) -> WorkbenchError:
        """Word a refusal of the whole file, with the row that shows the cause, if one does."""
        if row is None:
            return WorkbenchError(f"{self.name}: {cause}")
        return WorkbenchError(f"{self.name}, row {row}: {cause}")

    def note(self, remark: str, number: int, detail: str = "") -> None:
        """Tell the user something about a row that was read all the same."""
        file = self.name if self.in_folder or self.current_sheet else ""
        self.notes.add(remark, ", ".join(filter(None, (file, f"row {number}", detail))))

    def reject(self, number: int, cause: object, content: Any) -> None:
        """Skip a bad row if the user asked for that, and else refuse the file."""
        if self.skipped is None:
            raise BadRowError(str(self.error(cause, number))) from None
        self.skipped.append(Skipped(self.name, number, str(cause), content))

    def without_nul(self, text: str) -> str:
        if "\0" in text:
            return str(self.storable(text))
        return text

    def storable(self, value: Any) -> Any:
        """Replace the characters that one database or another cannot hold, and note that it was done."""
        if isinstance(value, str):
            kept = storable(value)
            if kept != value:
                self.notes.add(_REPLACED)
            return kept
        if isinstance(value, dict):
            return {self.storable(key): self.storable(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.storable(item) for item in value]
        return value

    @contextmanager
    def opened(self) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        """Open the file, and give its unpacked stream and the file under that stream."""
        try:
            with self.path.open("rb") as file:
                if file.peek(2).startswith(b"\x1f\x8b"):
                    yield cast(IO[bytes], gzip.GzipFile(fileobj=file)), file
                else:
                    yield file, file
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise self.error(f"the packed data is damaged or cut short ({error}). Copy it again.") from None
        except OSError as error:
            raise self.error(f"cannot be read: {error.strerror or error}.") from None

    def check_unpacked(self, size: int, *, whole: bool = False) -> None:
        if size > self._unpacked_limit:
            raise self.error(f"unpacks to over {limits.PACKING_RATIO} times its size, which is the limit.")
        if whole and size > limits.WHOLE_FILE_SIZE:
            raise self.error(
                f"holds over {limits.WHOLE_FILE_SIZE // limits.MB} MB, the limit for this kind of file. "
                "Save it as JSONL or CSV, which have no such limit."
            )

    def check_whole(self) -> None:
        """Refuse a file that is too large to hold, without holding it."""
        self.check_unpacked(self.path.stat().st_size, whole=True)
        with self.opened() as (stream, _):
            while stream.read(8 * limits.MB):
                self.check_unpacked(stream.tell(), whole=True)

    def whole(self) -> bytes:
        self.check_whole()
        with self.opened() as (stream, _):
            return stream.read()

    def check_archive(self, archive: zipfile.ZipFile) -> None:
        self.check_unpacked(sum(member.file_size for member in archive.infolist()), whole=True)

    def chunks(self, rows: Iterable[T], count: int, size: int = _ROWS_SIZE) -> Iterator[list[T]]:
        """Split this file's rows into lists of `count`, or of fewer where the rows are large."""
        chunk, full_at = [], self.size_read + size
        for row in rows:
            chunk.append(row)
            if len(chunk) == count or self.size_read > full_at:
                yield chunk
                chunk, full_at = [], self.size_read + size
        if chunk:
            yield chunk

    def head(self, rows: Iterator[T], count: int) -> list[T]:
        """Take the first chunk of this file's rows, and leave the rest in the iterator."""
        return next(self.chunks(rows, count, CHUNK_SIZE), [])

    def lines(self) -> Iterator[str]:
        """Yield the lines with their line ends. Checks are made on blocks of lines, which is faster."""
        return chain.from_iterable(self._blocks_of_lines())

    def recent_line(self, number: int) -> str:
        before, lines = self._block
        if before < number <= before + len(lines):
            return lines[number - before - 1]
        return ""

    def blocks(self) -> Iterator[str]:
        """Yield the text in pieces. Each ends with a line, unless that line is over the limit."""
        with self.opened() as (stream, file):
            encoding = self._encoding_of(stream.read(limits.MB))
            stream.seek(0)
            text = io.TextIOWrapper(stream, encoding, errors="surrogateescape", newline="")
            lines_before = size = 0
            while block := self._next_block(text, lines_before):
                if not size:
                    block = block.lstrip("\ufeff")
                size += len(block)
                self.size_read += len(block)
                self.check_unpacked(size)
                yield self.without_nul(block)
                lines_before += block.count("\n")
                self.on_progress(file.tell())

    def _blocks_of_lines(self) -> Iterator[list[str]]:
        before = 0
        for block in self.blocks():
            lines = io.StringIO(block, newline="").readlines()
            if lines and len(lines[-1]) > limits.RECORD_SIZE:
                limit = f"{limits.RECORD_SIZE // limits.MB} MB"
                cause = f"line {before + len(lines)} is over {limit}, which is the limit."
                raise LongLineError(str(self.error(cause)))
            self._block = (before, lines)
            yield lines
            before += len(lines)

    def _next_block(self, text: io.TextIOWrapper, lines_before: int) -> str:
        block = ""
        try:
            block = text.read(limits.MB // 4)
            block += text.readline(limits.RECORD_SIZE + 1)
            block.encode()  # fails on the bytes that did not decode
        except UnicodeError as error:
            line = lines_before + block.count("\n", 0, getattr(error, "start", 0)) + 1
            raise self.error(
                f"line {line} is not {text.encoding} text. Save the file as UTF-8, or name its encoding "
                "with --encoding, such as cp1250."
            ) from None
        return block

    def _encoding_of(self, head: bytes) -> str:
        if self.encoding:
            try:
                "".encode(self.encoding)
            except LookupError:
                raise self.error(f"there is no encoding named {self.encoding!r}. Try cp1252.") from None
            return self.encoding
        # chardet takes UTF-8 with one damaged byte for a code page, which would garble every accented letter.
        # Text in another encoding has more bytes that UTF-8 forbids than letters that it allows.
        text = codecs.getincrementaldecoder("utf-8")("surrogateescape").decode(head)
        invalid = len(text) - len(text.encode(errors="ignore").decode())
        if 2 * invalid <= len(text) - len(text.encode("ascii", "ignore")) and b"\0" not in head[:4]:
            return "utf-8"
        from chardet import detect

        if b"\0" not in head:  # lines of English would outweigh the few that show the code page
            head = b"\n".join(line for line in head.split(b"\n") if not line.isascii())
        guess = detect(head, include_encodings=_ENCODINGS, compat_names=False)["encoding"]
        if guess is None:
            raise self.error("is not text in a known encoding. Save it as UTF-8, or pass --encoding.")
        if not guess.startswith("utf"):
            self.notes.add(
                f"{self.name} is not UTF-8, and was read as {guess}. Check its accented letters; "
                "--encoding names another."
            )
        return guess


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def quoted(value: object, width: int = 60) -> str:
    """Quote a user's value, cut short enough for a message."""
    text = str(value)
    return repr(text if len(text) <= width else text[:width] + "…")
