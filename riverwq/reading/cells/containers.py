"""From a file's bytes to its sheets: archives, spreadsheets, Parquet and text, known by content."""

import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import PurePosixPath

import charset_normalizer
import pyarrow as pa
import pyarrow.parquet as pq

from riverwq.reading.cells.sheets import SEPARATORS, GridSheet, Sheet, TextSheet, refuse_too_wide
from riverwq.reading.cells.workbooks import refuse_drawn_signs, refuse_sprawl, workbook_sheets
from schemas.errors import FileRejectedError
from schemas.input_limits import MAX_FILE_BYTES, MAX_PARQUET_CELLS, MAX_UNPACKED_BYTES
from schemas.sources import Source

ENCODINGS = ["utf_8", "utf_16", "cp1252", "cp1251"]
_NOT_TABLES = {
    rb"%PDF": "a PDF document",
    rb"\x89PNG|\xff\xd8\xff|GIF8": "a picture",
    rb"7z\xbc\xaf|Rar!|BZh\d|\xfd7zXZ": "an archive other than zip or gzip",
}
_NOT_TABLE_TEXTS = {
    rb"\s*<(!doctype html|html|head|body|table)": "a web page, such as a server's error page",
    rb"\s*<\?xml": "an XML document",
    rb'\s*(\[\s*)?\{\s*"': "JSON, such as a server's error reply",
}
_ALIGNED_LINE = re.compile(rb"(?m)^ *(?:[^\s,;|#]+ +){2,}[^\s,;|]*\d[^\s,;|]* *\r?$")
_BYTES_JUDGED, _LEAST_ALIGNED_LINES = 8192, 10
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, NotImplementedError, pa.ArrowException)
_CLUTTER = re.compile(r"^(\.|~\$)|^(thumbs\.db|desktop\.ini)$|(~|\.(part|partial|filepart|crdownload|tmp))$", re.I)


def is_clutter(name: str) -> bool:
    """Lock files, hidden files and unfinished downloads."""
    return bool(_CLUTTER.search(name))


def refuse_too_large(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise FileRejectedError(f"it has {size:,} bytes, and the limit is {MAX_FILE_BYTES:,}; split it by year")


def tables_in(data: bytes, source: Source, name: str = "", packed: bool = False) -> Iterator[list[Sheet]]:
    """Each table of the file, as the ways to cut it into cells, the likeliest first."""
    try:
        if data.startswith((b"\x1f\x8b", b"PK\x03\x04", b"PK\x05\x06")) and not _is_workbook(data):
            if packed:
                raise FileRejectedError("it is an archive inside an archive; unpack the outer one")
            for member, content in _unpack(data):
                yield from tables_in(content, source, member, packed=True)
        elif data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            for sheet in workbook_sheets(data, source.sheet, name):
                yield [sheet]
        elif data.startswith(b"PAR1"):
            yield [_parquet_sheet(data, name)]
        else:
            yield [*_text_sheets(data, source.encoding, name)]
    except _DAMAGE as error:
        raise FileRejectedError(f"it is damaged or cut off ({error})") from None


def _is_workbook(data: bytes) -> bool:
    if not data.startswith(b"PK"):
        return False
    archive = zipfile.ZipFile(io.BytesIO(data))
    _refuse_unpacked(sum(member.file_size for member in archive.infolist()))
    if not any(name == "content.xml" or name.startswith("xl/workbook.") for name in archive.namelist()):
        return False
    refuse_sprawl(archive)
    refuse_drawn_signs(archive)
    return True


def _unpack(data: bytes) -> Iterator[tuple[str, bytes]]:
    if not data.startswith(b"PK"):
        # Counted before it is held, since gzip's own size field cannot be trusted.
        stream = gzip.GzipFile(fileobj=io.BytesIO(data))
        _refuse_unpacked(stream.seek(MAX_UNPACKED_BYTES + 1))
        yield "", gzip.decompress(data)
        return
    archive = zipfile.ZipFile(io.BytesIO(data))
    for member in sorted(archive.infolist(), key=lambda member: member.filename):
        if member.flag_bits & 1:
            raise FileRejectedError("it is a zip archive with a password")
        if member.file_size and not is_clutter(PurePosixPath(member.filename).name):
            with archive.open(member) as packed:
                content = packed.read(member.file_size)
            # A note or certificate may travel with the tables.
            if not any(re.match(pattern, content) for pattern in _NOT_TABLES):
                yield member.filename, content


def _refuse_unpacked(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise FileRejectedError(f"unpacked, it is larger than the limit of {MAX_UNPACKED_BYTES:,} bytes")


def _parquet_sheet(data: bytes, name: str) -> GridSheet:
    file = pq.ParquetFile(pa.BufferReader(data))
    about = file.metadata
    refuse_too_wide(about.num_columns)
    _refuse_unpacked(sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups)))
    if about.num_rows * about.num_columns > MAX_PARQUET_CELLS:
        raise FileRejectedError(f"it has more cells than the limit of {MAX_PARQUET_CELLS:,}")
    flat = [field.name for field in file.schema_arrow if not pa.types.is_nested(field.type)]
    table = file.read(flat)
    columns = [
        pa.chunked_array([[header], *column.cast(pa.string()).fill_null("").chunks], pa.string())
        for header, column in zip(table.column_names, table.columns, strict=True)
    ]
    head = zip(*(column[:200].to_pylist() for column in columns), strict=True)
    is_number = [pa.types.is_floating(kind) or pa.types.is_decimal(kind) for kind in table.schema.types]
    typed = [column.unique() for column, stored in zip(columns, is_number, strict=True) if not stored]
    return GridSheet(name, [list(row) for row in head], columns, pa.chunked_array(typed, pa.string()).combine_chunks())


def _text_sheets(data: bytes, encoding: str | None, name: str) -> list[TextSheet]:
    _refuse_kinds(data, _NOT_TABLES)
    # Left free, the library reads a small file's µS/cm as Big5. Tables of numbers look messy to it.
    readings = charset_normalizer.from_bytes(
        data, cp_isolation=[encoding] if encoding else ENCODINGS, threshold=100, preemptive_behaviour=False
    )
    decoded = min(readings, key=lambda reading: reading.encoding != "utf_8", default=None)  # it ranks NO₃ as a mess
    utf8 = b"\0" if decoded is None else str(decoded).encode()
    if b"\0" in utf8[:4096]:
        tried = encoding or "UTF-8, UTF-16, Windows-1252 or Windows-1251"
        cause = "it is not a spreadsheet," if decoded is None else "it has NUL bytes, and is no spreadsheet,"
        raise FileRejectedError(f"{cause} nor text in {tried}; a source's `encoding` names any other")
    if not utf8 or utf8.isspace():
        raise FileRejectedError("it is empty")
    _refuse_kinds(utf8, _NOT_TABLE_TEXTS)
    if b"ERROR: INCOMPLETE DATA" in utf8[-2000:]:
        raise FileRejectedError("it is a download that ends in ERROR: INCOMPLETE DATA; download it again")
    sheets = [TextSheet(name, utf8, separator) for separator in SEPARATORS]
    regularity = {sheet: sheet.regularity for sheet in sheets}
    if len(_ALIGNED_LINE.findall(utf8[:_BYTES_JUDGED])) > max(_LEAST_ALIGNED_LINES, *regularity.values()):
        raise FileRejectedError("its columns are lined up with spaces; save it as CSV")
    return sorted(filter(regularity.get, sheets), key=lambda sheet: -regularity[sheet]) or sheets[:1]


def _refuse_kinds(data: bytes, kinds: dict[bytes, str]) -> None:
    for pattern, kind in kinds.items():
        if re.match(pattern, data[:1000], re.IGNORECASE):
            raise FileRejectedError(f"it is {kind}, and not a table of results")
