"""Rows from an Inspect `.eval` log: a zip file with one JSON member for each sample."""

import io
import struct
import zipfile
import zlib
from collections.abc import Iterator

from workbench.formats.tables.json_files import documents
from workbench.formats.tables.sources import Row, Source

_ZSTANDARD = 93
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, RuntimeError, ValueError, OSError)


def eval_rows(source: Source) -> Iterator[Row]:
    data = source.whole()
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except ZIP_ERRORS as error:
        raise source.error(f"is not an Inspect log, or is damaged ({error}).") from None
    source.check_archive(archive)
    # A sample that was scored again is written again under the same name, and the last one stands.
    members = {
        member.filename: member for member in archive.infolist() if member.filename.startswith("samples/")
    }
    for number, member in enumerate(members.values(), 1):
        try:
            text = _unpacked(archive, data, member).decode()
        except ZIP_ERRORS as error:
            raise source.error(f"{member.filename} is damaged ({error}).") from None
        source.size_read += len(text)
        yield from ((number, sample) for sample in documents(source, text) if isinstance(sample, dict))


def _unpacked(archive: zipfile.ZipFile, data: bytes, member: zipfile.ZipInfo) -> bytes:
    if member.compress_type != _ZSTANDARD:
        return archive.read(member)
    import pyarrow  # zipfile reads Zstandard only from Python 3.14

    name_size, extra_size = struct.unpack_from("<HH", data, member.header_offset + 26)
    start = member.header_offset + 30 + name_size + extra_size
    packed = data[start : start + member.compress_size]
    return bytes(pyarrow.decompress(packed, member.file_size, codec="zstd"))
