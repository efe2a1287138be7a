"""Tell a file's format, by its suffix or else by its first bytes, and read it."""

import bz2
import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath

import pyarrow as pa

from linkage.errors import InputError
from linkage.read import statistical
from linkage.read.files import File, arrow_copy, damage
from linkage.read.frames import read_arrow, read_parquet
from linkage.read.json_lines import read_json
from linkage.read.layout import Layout
from linkage.read.parts import is_part, read_parts
from linkage.read.spreadsheets import read_spreadsheet
from linkage.read.text import read_text

Reader = Callable[[File, Layout, list[str]], pa.Table]

_READERS: dict[str, Reader] = {
    **dict.fromkeys((".parquet", ".pq"), read_parquet),
    **dict.fromkeys((".arrow", ".arrows", ".feather", ".ipc"), read_arrow),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), read_json),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), read_spreadsheet),
    **dict.fromkeys(statistical.READERS, statistical.read_statistical),
}
_COMPRESSIONS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": gzip.decompress,
    ".bz2": bz2.decompress,
    ".xz": lzma.decompress,
    ".zst": lambda data: pa.input_stream(arrow_copy(data), compression="zstd").read(),
}
_UNREADABLE = {
    ".dbf": "dBase (DBF)",
    ".mdb": "Microsoft Access",
    ".accdb": "Microsoft Access",
    ".rds": "R",
    ".rda": "R",
    ".rdata": "R",
    ".avro": "Avro",
    ".orc": "ORC",
    ".pkl": "Python pickle",
    ".xml": "XML",
    ".html": "HTML",
    ".pdf": "PDF",
    ".docx": "Word",
    ".tar": "tar",
    ".tgz": "tar",
    ".7z": "7-Zip",
    ".rar": "RAR",
}
_SIGNATURES = {
    ".gz": rb"\x1f\x8b",
    ".bz2": rb"BZh\d1AY",
    ".xz": rb"\xfd7zXZ",
    ".zst": rb"\x28\xb5\x2f\xfd",
    ".zip": rb"PK\x03\x04",
    ".parquet": rb"PAR1\x15",
    ".arrow": rb"ARROW1\0|\xff\xff\xff\xff",
    ".xls": rb"\xd0\xcf\x11\xe0",
    ".dta": rb"<stata_dta>",
    ".sav": rb"\$FL[23]",
    ".xpt": rb"HEADER RECORD\*{7}",
    ".json": rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"[^"]*"\s*:',
    ".xml": rb"(\xef\xbb\xbf)?<\?xml",
    ".pdf": rb"%PDF-",
}


def read_file(file: File, layout: Layout, notes: list[str], archived: bool = False) -> pa.Table:
    file = _named_for_format(file)
    if decompress := _COMPRESSIONS.get(file.suffix):
        try:
            content = decompress(file.read())
        except (EOFError, OSError, ValueError, lzma.LZMAError, zlib.error) as error:
            raise InputError(f"it cannot be read ({error}).") from None
        file = _named_for_format(File(file.name[: -len(file.suffix)], content))
    if file.suffix == ".zip" and not archived:
        return _read_archive(file, layout, notes)
    if kind := _UNREADABLE.get(file.suffix):
        raise InputError(f"{kind} files cannot be read. Export its records as CSV or Parquet.")
    return _READERS.get(file.suffix, read_text)(file, layout, notes)


def _named_for_format(file: File) -> File:
    """A pipe has no suffix, and `.dat` or `.csv` may be put on anything."""
    if file.suffix in {".zip", *_READERS, *_COMPRESSIONS, *_UNREADABLE}:
        return file
    start = file.start
    suffix = next((s for s, signature in _SIGNATURES.items() if re.match(signature, start)), "")
    return replace(file, name=file.name + suffix)


def _read_archive(file: File, layout: Layout, notes: list[str]) -> pa.Table:
    """Its files are the parts of one table, unless it is a workbook without its suffix."""
    with damage("ZIP archive"), file.open() as stream, zipfile.ZipFile(stream) as archive:
        names = [member.filename for member in archive.infolist() if not member.is_dir()]
        if "[Content_Types].xml" in names or "mimetype" in names:
            suffix = ".ods" if "mimetype" in names else ".xlsx"
            return read_spreadsheet(replace(file, name=file.name + suffix), layout, notes)

        def read(name: str, notes: list[str]) -> pa.Table:
            return read_file(File(name, archive.read(name)), layout, notes, archived=True)

        return read_parts({n: partial(read, n) for n in names if is_part(PurePosixPath(n))}, notes)
