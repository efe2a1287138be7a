"""Infer the fields to compare, and complete those that the user has named."""

from collections.abc import Container

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.clean.full_names import with_names_split
from linkage.clean.name_roles import with_name_roles
from linkage.clean.realign import realigned, with_ages_as_births
from linkage.clean.sources import Source
from linkage.clean.standardise import Cleaner
from linkage.errors import InputError
from linkage.fields import DEFAULT_TYPE, FIELD_TYPES, Sample, recognise
from linkage.fields.layout import FieldLayout
from linkage.fields.numbers import AGE_HEADER
from linkage.fields.pairing import Row, all_text, common_kind, line_up
from linkage.fields.parts import Part, parts_of, suffixes, with_alternatives
from linkage.fields.relations import in_common_years
from linkage.fields.scripts import script_to_romanise
from linkage.fields.spelling import Texts, present, share
from linkage.job import RESERVED_NAMES, Field, Job

BOOKKEEPING_HEADER = r"\b(created|updated|modified|loaded|imported|exported|timestamp)"
MAX_FIELDS = 200


def infer_fields(cleaner: Cleaner, notes: list[str]) -> dict[str, Field]:
    """Complete the user's fields, and add one for each other column that is evidence."""
    sources, job = cleaner.sources, cleaner.job
    fields = {name: _completed(name, field, sources) for name, field in job.fields.items()}
    free = _free_headers(sources, job, fields, notes)
    _require_few(len(fields))
    if not cleaner.format_1:
        # Whatever the job or the model was made for, two scripts would give no link at all.
        fields = {name: _with_script(field, sources) for name, field in fields.items()}
    if job.infer_fields or not job.fields:
        usable = [_usable_columns(s, own, notes) for s, own in zip(sources, free, strict=True)]
        # Pairing takes long on so many columns, and those of one name would be paired anyway.
        headers = ({sample.headers[0].lower() for sample in columns} for columns in usable)
        _require_few(len(fields) + len(set.intersection(*headers)))
        parts = [*map(parts_of, usable)]
        rows = line_up(_understood(parts, sources, job))
        _require_few(len(fields) + sum(_is_compared(row, len(sources)) for row in rows))
        rows = _without_repeats(rows, len(sources), notes)
        named = _named(rows, fields, len(sources))
        if len(sources) > 1:
            rows = realigned(named, sources, cleaner.links(_with_rows(fields, named, sources)))
        elif any(row[0].headed(AGE_HEADER) for row in rows):
            links = cleaner.links(_with_rows(fields, named, sources))
            rows = with_ages_as_births(named, sources[0], links)
        rows = _useful(rows, sources, notes)
        fields = _with_rows(fields, _named(rows, fields, len(sources)), sources)
        if not job.fields and (row := all_text(parts, {f.type.name for f in fields.values()})):
            fields[unused_name("all_text", fields)] = _field(row, sources)
    if not fields and all(any(len(c.values) for c in s.columns.values()) for s in sources):
        raise _nothing_to_compare(sources)
    return dict(sorted(fields.items()))


def _understood(files: list[list[Part]], sources: list[Source], job: Job) -> list[list[Part]]:
    """The parts once names are split, alternatives gathered and suffixes set apart."""
    files = [with_name_roles(parts, source) for parts, source in zip(files, sources, strict=True)]
    if not job.fields and all(len(parts) == 1 for parts in files):
        return files  # A lone column is best compared whole.
    split = [
        parts + suffixes(parts, source.sample)
        for parts, source in zip(
            with_alternatives(with_names_split(files, sources)), sources, strict=True
        )
    ]
    # A job that blocks on a column's name, say, wants that column as it is.
    kept = {part.label for parts in split for part in parts}
    return split if job.fields_mentioned <= {*kept, *job.fields} else files


def _require_few(count: int) -> None:
    if count > MAX_FIELDS:
        raise InputError(
            f"There are {count} fields to compare, and the limit is {MAX_FIELDS}. "
            "List the columns that do not identify a record under `ignore` in a job file."
        )


def _is_compared(row: Row, files: int) -> bool:
    return len(row) > 1 or files == 1


def unused_name(name: str, taken: Container[str]) -> str:
    while name in taken or name in RESERVED_NAMES:
        name += "_"
    return name


def _named(rows: list[Row], fields: dict[str, Field], files: int) -> dict[str, Row]:
    named: dict[str, Row] = {}
    for row in sorted(rows, key=lambda row: not _is_compared(row, files)):
        named[unused_name(min(part.label for part in row.values()), {*fields, *named})] = row
    return named


def _with_rows(
    fields: dict[str, Field], rows: dict[str, Row], sources: list[Source]
) -> dict[str, Field]:
    new = {n: _field(row, sources) for n, row in rows.items() if _is_compared(row, len(sources))}
    return dict(sorted((fields | new).items()))


def _with_script(field: Field, sources: list[Source]) -> Field:
    if field.script or not field.type.spelt or field.type.pieces:
        return field
    samples = [
        pa.concat_arrays([source.sample[header] for header in field.columns_in(file)])
        for file, source in enumerate(sources)
        if field.columns_in(file)
    ]
    return field.model_copy(update={"script": script_to_romanise(samples)})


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
    for name in job.placeholders if isinstance(job.placeholders, dict) else ():
        if name.strip().lower() not in headers_met:
            notes.append(f"No input has the column {name!r}, which is under `placeholders`.")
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


def _without_repeats(rows: list[Row], files: int, notes: list[str]) -> list[Row]:
    """Of the rows that repeat one another, the shorter stay."""
    kept = [row for row in rows if _is_compared(row, files)]
    longest_first = sorted(kept, key=lambda r: (-max(p.length for p in r.values()), _title(r)))
    for row in longest_first:
        others = [other for other in kept if other is not row]
        if all(part.repeats([o[n] for o in others if n in o]) for n, part in row.items()):
            notes.append(f"{_title(row)} repeats other columns, so it is not used.")
            kept.remove(row)
    return kept + [row for row in rows if not _is_compared(row, files)]


def _useful(rows: list[Row], sources: list[Source], notes: list[str]) -> list[Row]:
    """The rows that can be compared. The notes say what was made of the others."""
    kept = []
    for row in rows:
        if not _is_compared(row, len(sources)):
            if not row[min(row)].piece:
                notes.append(f"Only {sources[min(row)].name} has {_title(row)}.")
        elif _coded_differently(row):
            notes.append(f"{_title(row)} is not used, as the files code it differently.")
        else:
            kept.append(row)
            if len({part.label for part in row.values()}) > 1:
                notes.append(f"Paired {_title(row)}.")
            for file, part in row.items():
                where = f"{' + '.join(part.headers)} of {sources[file].name}"
                if part.layout.codes:
                    notes.append(f"The codes in {where} were matched up with their partners'.")
                elif part.layout.offset and part.layout.form != "age":
                    notes.append(f"{part.layout.offset:+} years make {where} agree.")
    return kept


def _coded_differently(row: Row) -> bool:
    """M and F against 1 and 2 would count as disagreement in every pair."""
    categories = all(p.type.categorical and len(p.texts) >= 8 for p in row.values())
    if len(row) == 1 or not categories or any(p.layout.codes or p.piece for p in row.values()):
        return False
    codes = [{code.lstrip("0") for code in (*p.word_counts, *p.codes)} for p in row.values()]
    return len(set().union(*codes)) == sum(map(len, codes))


def _field(row: Row, sources: list[Source]) -> Field:
    row, files = in_common_years(row), range(len(sources))
    kind, parts = common_kind([*row.values()]), row.values()
    # Several columns are either the pieces of one value or alternatives, and cannot be both.
    single = FIELD_TYPES[kind].has_alternatives and all(len(part.headers) == 1 for part in parts)
    alternatives = single and any(part.others or part.holds_lists(kind) for part in parts)
    columns = [[*row[n].headers, *row[n].others * alternatives] if n in row else [] for n in files]
    layouts = [row[n].layout if n in row else FieldLayout() for n in files]
    field = Field(
        columns=_compact(columns),
        kind=kind,
        alternatives=alternatives or None,
        files=layouts if any(layout != FieldLayout() for layout in layouts) else None,
    )
    return _with_script(field, sources)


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
    return " with ".join(dict.fromkeys(_part_title(part) for part in row.values()))


def _part_title(part: Part) -> str:
    title = " or ".join((" + ".join(part.headers), *part.others))
    return f"the {part.piece.replace('_', ' ')} in {title}" if part.piece else title
