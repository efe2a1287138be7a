"""The records' own values, for a clerk or for an explanation that asks for them."""

from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc

from linkage.fields.organisations import LegalForm
from linkage.job import Field
from linkage.originals import read_inputs
from linkage.read import find_column
from linkage.result import Result


def field_values(run: Result) -> pa.Table:
    """The compared fields by row, as they were written, in the first file's order of columns.

    Columns that the job leaves out stay hidden, unless it has no fields at all.
    """
    shown = [
        written_fields(table, run.job.fields, file, len(run.inputs))
        for file, table in enumerate(read_inputs(run))
    ]
    values = pa.concat_tables(shown, promote_options="default")
    return pa.table([column.fill_null("") for column in values], values.column_names)


def written_fields(table: pa.Table, fields: dict[str, Field], file: int, files: int) -> pa.Table:
    """The same for one of so many files."""
    # Ltd is shown with the name that it ends.
    own = {n: f for n, f in fields.items() if not isinstance(f.type, LegalForm)}
    own = own or {header: Field(columns=[header]) for header in table.column_names}
    headers = {n: [find_column(table, c) for c in f.columns_in(file)] for n, f in own.items()}
    names = sorted(own, key=lambda name: [*map(table.column_names.index, headers[name])])
    columns = {name: _written(table, headers[name], own[name], file) for name in names}
    if any(_form_of_name(field, n) for field in own.values() for n in range(files)):
        # A name that was split may hold a Jr or an initial that no field compares.
        own_name = (headers[n][:1] for n in names if own[n].type.personal_name)
        whole = [*dict.fromkeys(chain.from_iterable(own_name))]
        columns["name as written"] = _written(table, whole, Field(columns=whole), file)
    return pa.table(columns)


def _form_of_name(field: Field, file: int) -> str | None:
    return field.layout(file).form if field.type.personal_name else None


def _written(table: pa.Table, headers: list[str], field: Field, file: int) -> pa.ChunkedArray:
    parts = [table[header].fill_null("") for header in headers] or [pa.repeat("", len(table))]
    if form := _form_of_name(field, file):
        return pa.chunked_array([field.type.extract(parts[0].combine_chunks(), form)])
    if field.alternatives:
        lists = pc.binary_join_element_wise(*parts, "; ")
        return pc.utf8_trim(pc.replace_substring_regex(lists, "(; )+", "; "), "; ")
    return pc.utf8_trim_whitespace(pc.binary_join_element_wise(*parts, " "))
