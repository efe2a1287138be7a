"""Read JSON Lines, or a JSON array of objects.

Arrow's reader is quicker, but it rounds long ids, and refuses a key whose values mix types.
"""

import io
import json
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import pyarrow as pa

from linkage.databases.base import BATCH_ROWS
from linkage.errors import InputError
from linkage.read.encoding import codec_name
from linkage.read.files import File
from linkage.read.frames import from_batches
from linkage.read.layout import IN_JOB, Layout
from linkage.read.limits import check_width

Record = dict[str, Any]

_SHAPES = "Give one object on each line, or one array of objects."
_DECODER = json.JSONDecoder(parse_int=str, strict=False)


def read_json(file: File, layout: Layout, notes: list[str]) -> pa.Table:
    """A key that a record lacks is blank there."""
    encoding = codec_name(layout.encoding or json.detect_encoding(file.start))
    tables: list[pa.Table] = []
    names: dict[str, None] = {}
    with io.TextIOWrapper(file.open(), encoding) as text:
        records = _records(text, whole=file.suffix == ".json")
        while batch := list(islice(records, BATCH_ROWS // 8)):
            columns = dict(_columns(batch))
            names |= dict.fromkeys(columns)
            check_width(len(names))
            tables.append(from_batches([(list(columns), list(columns.values()))], notes))
    if not tables:
        raise InputError("it is empty.")
    table = pa.concat_tables(tables, promote_options="default")
    # An object that is null throughout a batch has left a column under its own name.
    objects = {name.rpartition(".")[0] for name in names}
    return table.drop_columns([n for n in names if n in objects and not table[n].drop_null()])


def _records(text: io.TextIOWrapper, whole: bool, first: int = 1) -> Iterator[Record]:
    """With `whole`, the file may be one document, and not a record on each line."""
    number = 0
    try:
        for number, line in enumerate(text, first):
            if line.isspace():
                continue
            if line.lstrip().startswith("[") or line.strip() == "{":
                yield from _within(_DECODER.decode(line + text.read()))
            elif not isinstance(record := _DECODER.decode(line), dict):
                raise InputError(f"line {number} is not a JSON object, as each record must be.")
            elif whole and number == 1:
                rest = _records(text, whole=False, first=2)
                second = next(rest, None)
                yield from _within(record) if second is None else chain([record, second], rest)
            else:
                yield record
    except json.JSONDecodeError as error:
        line_number = number + (error.lineno - 1 if "\n" in error.doc.rstrip() else 0)
        raise InputError(f"line {line_number} is not JSON ({error.msg}). {_SHAPES}") from None
    except RecursionError:
        raise InputError(f"line {number} is nested too deeply.") from None
    except UnicodeError:
        raise InputError(f"it is not {text.encoding}. Set `encoding` {IN_JOB}.") from None


def _within(document: Any) -> list[Record]:
    """The records of a whole document: its only array of objects, or itself if it is flat."""
    parts = [*document.values()] if isinstance(document, dict) else [document]
    arrays = [p for p in parts if isinstance(p, list) and all(isinstance(v, dict) for v in p)]
    if len(arrays) == 1:
        return arrays[0]
    if any(isinstance(part, list | dict) for part in parts):
        raise InputError(f"it holds no one array of records. {_SHAPES}")
    return [document]


def _columns(records: list[Record], prefix: str = "") -> Iterator[tuple[str, list[Any]]]:
    """An object within a record gives a column for each of its keys, as `name.first`."""
    keys = dict.fromkeys(chain.from_iterable(records))
    check_width(len(keys))
    for key in keys:
        values = [record.get(key) for record in records]
        if dict in (kinds := set(map(type, values))):
            yield from _columns([v if type(v) is dict else {} for v in values], f"{prefix}{key}.")
            values = [None if type(v) is dict else v for v in values]
        if kinds - {dict, type(None)} or dict not in kinds:
            yield prefix + key, values
