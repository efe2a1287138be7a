"""Infer the fields to compare, and complete those that the user has named."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.clean.sources import Source
from linkage.errors import InputError
from linkage.fields import DEFAULT_TYPE, FIELD_TYPES, Sample, recognise
from linkage.fields.pairing import Row, all_text, common_kind, line_up
from linkage.fields.parts import parts_of
from linkage.fields.spelling import Texts, present, share
from linkage.job import RESERVED_NAMES, Field, Job

BOOKKEEPING_HEADER = r"\b(created|updated|modified|loaded|imported|exported|timestamp)"


def infer_fields(sources: list[Source], job: Job, notes: list[str]) -> dict[str, Field]:
    """Complete the user's fields, and add one for each other column that is evidence."""
    fields = {name: _completed(name, field, sources) for name, field in job.fields.items()}
    free = _free_headers(sources, job, fields, notes)
    if job.infer_fields or not job.fields:
        parts = [
            parts_of(_usable_columns(source, headers, notes))
            for source, headers in zip(sources, free, strict=True)
        ]
        inferred = [
            (min(part.label for part in row.values()), _field(row, len(sources)))
            for row in _useful(line_up(parts), sources, notes)
        ]
        if not job.fields and (row := all_text(parts, {f.type.name for _, f in inferred})):
            inferred.append(("all_text", _field(row, len(sources))))
        for name, field in inferred:
            while name in fields or name in RESERVED_NAMES:
                name += "_"
            fields[name] = field
    if not fields and all(any(len(c.values) for c in s.columns.values()) for s in sources):
        raise _nothing_to_compare(sources)
    return dict(sorted(fields.items()))


def _completed(name: str, field: Field, sources: list[Source]) -> Field:
    if not all(isinstance(c, str) for c in field.columns) and len(field.columns) != len(sources):
        raise InputError(f"Field {name} needs a list of columns for each of {len(sources)} files.")
    columns = [[s.header(c) for c in field.columns_in(n)] for n, s in enumerate(sources)]
    kind = field.kind
    if kind is None and any(columns):
        # The file with the fewest columns has the value whole.
        file = min((n for n, own in enumerate(columns) if own), key=lambda n: len(columns[n]))
        pieces = (sources[file].sample[header] for header in columns[file])
        sample = present(pc.binary_join_element_wise(*pieces, " "))
        kind = recognise(Sample((columns[file][0],), sample)).name if len(sample) else None
    return field.model_copy(
        update={"columns": _compact(columns), "kind": kind or DEFAULT_TYPE.name}
    )


def _free_headers(
    sources: list[Source], job: Job, fields: dict[str, Field], notes: list[str]
) -> list[list[str]]:
    """Each file's columns that the job neither uses nor ignores, in an order of our own."""
    ignored = {name.strip().lower() for name in job.ignore}
    headers_met = {h.lower() for s in sources for h in (*s.columns, s.id_column)}
    for name in sorted(ignored - headers_met):
        if job.infer_fields:
            sources[0].header(name)  # This raises the error, with a suggestion.
        notes.append(f"No input has the column {name!r}, which is under `ignore`.")
    free = []
    for file, source in enumerate(sources):
        used = {header for field in fields.values() for header in field.columns_in(file)}
        for header in sorted(header for header in used if header.lower() in ignored):
            notes.append(f"Column {header} is under `ignore`, but a field names it, so it is used.")
        headers = (h for h in source.columns if h not in used and h.lower() not in ignored)
        free.append(sorted(headers, key=str.lower))
    return free


def _usable_columns(source: Source, headers: list[str], notes: list[str]) -> dict[Sample, Texts]:
    columns = {}
    for header in headers:
        values, found = source.columns[header].values, present(source.sample[header])
        if len(found) == 0:  # Too sparse for the sample to have met it.
            found = present(pc.utf8_trim_whitespace(values)).sort()[:1000]
        sample, where = Sample((header,), found), f"Column {header} of {source.name}"
        if len(found) == 0:
            notes.append(f"{where} is empty, so it has no weight.")
        elif _counts_rows(values, len(source.ids)):
            notes.append(f"{where} numbers the rows, so it is not used.")
        elif sample.headed(BOOKKEEPING_HEADER) and sample.share(r"\d[-/.:]\d\d?[-/.:]\d") > 0.7:
            notes.append(f"{where} says when a record was written, so it is not used.")
        else:
            columns[sample] = source.sample[header]
    return columns


def _counts_rows(values: Texts, rows: int) -> bool:
    if len(values) != rows or rows < 3 or share(values[:100], r"^\D*\d{1,9}$") < 1:
        return False
    digits = pc.extract_regex(values, r"^\D*(?P<n>\d{1,9})$").flatten()[0]
    if digits.null_count:
        return False
    numbers = digits.cast(pa.int64()).to_numpy()
    return bool(np.ptp(numbers) == rows - 1 and (rows > 20 or numbers.min() <= 1))


def _useful(rows: list[Row], sources: list[Source], notes: list[str]) -> list[Row]:
    """The rows that add evidence. Of those that repeat one another, the shorter stay."""
    kept = [row for row in rows if len(row) > 1 or len(sources) == 1]
    for row in rows:
        if row not in kept:
            notes.append(f"Only {sources[min(row)].name} has {_title(row)}.")
    longest_first = sorted(kept, key=lambda r: (-max(p.length for p in r.values()), _title(r)))
    for row in longest_first:
        others = [other for other in kept if other is not row]
        if all(part.repeats([o[n] for o in others if n in o]) for n, part in row.items()):
            notes.append(f"{_title(row)} repeats other columns, so it is not used.")
            kept.remove(row)
        elif _coded_differently(row):
            notes.append(f"{_title(row)} is not used, as the files code it differently.")
            kept.remove(row)
        elif len({part.label for part in row.values()}) > 1:
            notes.append(f"Paired {_title(row)}.")
    return kept


def _coded_differently(row: Row) -> bool:
    """M and F against 1 and 2 would count as disagreement in every pair."""
    categories = all(FIELD_TYPES[p.kind].categorical and len(p.texts) >= 8 for p in row.values())
    if len(row) == 1 or not categories:
        return False
    codes = [{code.lstrip("0") for code in (*p.word_counts, *p.codes)} for p in row.values()]
    return len(set().union(*codes)) == sum(map(len, codes))


def _field(row: Row, files: int) -> Field:
    columns = [list(row[file].headers) if file in row else [] for file in range(files)]
    return Field(columns=_compact(columns), kind=common_kind([*row.values()]))


def _nothing_to_compare(sources: list[Source]) -> InputError:
    headers = "; ".join(f"{s.name} has {', '.join(s.columns) or 'only an id'}" for s in sources)
    example = [[next(iter(source.columns), "...")] for source in sources]
    return InputError(
        f"There is no column to compare: {headers}. Pair columns in a job file, "
        f"under [fields.NAME], with columns = {example}."
    )


def _compact(columns: list[list[str]]) -> list[str] | list[list[str]]:
    return columns[0] if all(c == columns[0] for c in columns) else columns


def _title(row: Row) -> str:
    return " with ".join(dict.fromkeys(" + ".join(part.headers) for part in row.values()))
