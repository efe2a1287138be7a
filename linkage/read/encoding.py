"""Turn bytes into text."""

import codecs
import io
import json
from array import array
from itertools import islice

import pyarrow as pa

from linkage.errors import InputError
from linkage.read.layout import IN_JOB

_TELLING_LINES = 5_000


def as_utf8(data: bytes, encoding: str | None, notes: list[str]) -> bytes:
    if encoding is None:
        encoding = guess_encoding(data, notes)
        if encoding == "utf-8":
            return data
    try:
        return data.decode(codec_name(encoding)).encode()
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(f"line {line} is not {encoding}. Set `encoding` {IN_JOB}.") from None


def guess_encoding(data: bytes, notes: list[str]) -> str:
    encoding: str = json.detect_encoding(data)  # It tells Unicode's forms apart, marked or not.
    if encoding.startswith("utf-8"):
        valid, zeros = _is_utf8(data), data.count(b"\0", 0, 1000)
        if zeros > valid * min(len(data), 1000) / 20:  # Sound text may have a stray one.
            raise InputError(
                "it is not text. Other formats are known by their suffix, such as .xlsx, "
                f".parquet or .gz. If it is text, set `encoding` {IN_JOB}."
            )
        if valid:
            return "utf-8"
        encoding = _code_page(data)
    notes.append(f"it is not UTF-8, and was read as {encoding} (`encoding`)")
    return encoding


def codec_name(encoding: str) -> str:
    try:
        "".encode(encoding)  # Unlike a look-up, this refuses codecs that are not for text.
    except LookupError:
        raise InputError(f"the `encoding` {encoding!r} is unknown. Try 'cp1252'.") from None
    return codecs.lookup(encoding).name


def _code_page(data: bytes) -> str:
    # Lines of plain ASCII say nothing of the code page, and would drown those that do.
    lines = (line for line in io.BytesIO(data) if not line.isascii())
    sample = b"".join(islice(lines, _TELLING_LINES))
    _refuse_damaged_utf8(data, sample)
    try:
        from chardetng_py import detect
    except ImportError:  # It has no build for the newest Python.
        raise InputError(f"it is not UTF-8. Set `encoding` {IN_JOB}, as in 'cp1252'.") from None
    encoding = codec_name(detect(sample))
    # The web's standard, which the detector follows, means these supersets by those names.
    return {"shift_jis": "cp932", "euc_kr": "cp949", "gbk": "gb18030"}.get(encoding, encoding)


def _refuse_damaged_utf8(data: bytes, sample: bytes) -> None:
    """In a code page, few of the bytes above ASCII make UTF-8 letters by chance."""
    sound = len(sample.decode(errors="ignore").encode())
    plain = len(sample.decode("ascii", errors="ignore"))
    if sound - plain > len(sample) - sound:
        try:
            data.decode()
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise InputError(
                f"line {line} is not UTF-8, though most of the file is. Mend that line or, if the "
                f"file is in a code page, set `encoding` {IN_JOB}."
            ) from None


def _is_utf8(data: bytes) -> bool:
    offsets = pa.py_buffer(array("q", [0, len(data)]))
    whole = pa.Array.from_buffers(pa.large_string(), 1, [None, offsets, pa.py_buffer(data)])
    try:
        whole.validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True
