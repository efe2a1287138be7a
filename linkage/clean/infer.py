"""Infer the fields to compare, and complete those that the user has named."""

import pyarrow.compute as pc

from linkage.clean.kinds import kind_of, share
from linkage.clean.pairing import Row, line_up
from linkage.clean.parts import Part, parts_of, present
from linkage.clean.sources import Source
from linkage.errors import InputError
from linkage.job import RESERVED_NAMES, Field, Job, Kind

WORDY = ("text", "list", "name", "full_name")
PERSONAL = ("given_name", "surname", "date")  # Beside these, text is a remark, not a description.
TELLING = ("given_name", "surname", "address")  # Each says more than a plain "name" does.


def infer_fields(sources: list[Source], job: Job, notes: list[str]) -> dict[str, Field]:
    """Complete the user's fields, and add one for each other column that is evidence."""
    fields = {name: _completed(name, field, sources) for name, field in job.fields.items()}
    if job.infer_fields or not fields:
        parts = [
            parts_of(source, headers, notes)
            for source, headers in zip(sources, _free_headers(sources, job, fields), strict=True)
        ]
        inferred = [
            (min(part.label for part in row.values()), _field(row, len(sources)))
            for row in _useful(line_up(parts), sources, notes)
        ]
        kinds = {field.kind for _, field in inferred}
        if not job.fields and "text" in kinds and kinds.isdisjoint(PERSONAL):
            inferred += _all_text(parts)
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
        kind = kind_of(sample, columns[file][0]) if len(sample) else None
    return field.model_copy(update={"columns": _compact(columns), "kind": kind or "name"})


def _free_headers(sources: list[Source], job: Job, fields: dict[str, Field]) -> list[list[str]]:
    """Each file's columns that the job neither uses nor ignores, in an order of our own."""
    ignored = {name.strip().lower() for name in job.ignore}
    for name in ignored - {h.lower() for s in sources for h in (*s.columns, s.id_column)}:
        sources[0].header(name)  # This raises the error, with a suggestion.
    free = []
    for file, source in enumerate(sources):
        used = {header for field in fields.values() for header in field.columns_in(file)}
        headers = (h for h in source.columns if h not in used and h.lower() not in ignored)
        free.append(sorted(headers, key=str.lower))
    return free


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
    if len(row) == 1 or any(p.kind != "category" or len(p.sample) < 8 for p in row.values()):
        return False
    codes = [{code.lstrip("0") for code in (*p.word_counts, *p.codes)} for p in row.values()]
    return len(set().union(*codes)) == sum(map(len, codes))


def _field(row: Row, files: int) -> Field:
    columns = [list(row[file].headers) if file in row else [] for file in range(files)]
    return Field(columns=_compact(columns), kind=_common_kind([*row.values()]))


def _common_kind(parts: list[Part]) -> Kind:
    """That of the file with most to show, unless another's tells more."""
    parts.sort(key=lambda part: (part.word_counts.total(), part.kind), reverse=True)
    kinds = [part.kind for part in parts]
    if "date" in kinds:
        return "date"
    if set(kinds) in ({"number", "code"}, {"number", "category"}):
        # A spreadsheet may write the code 12345 as 12,345.
        grouped = all(share(present(p.sample), r"^\d+([.,]\d{3})*$") > 0.9 for p in parts)
        marked = any(share(part.sample, r"[.,]") for part in parts)
        return "code" if grouped and marked else "number"
    return next((k for k in kinds if k in TELLING), kinds[0]) if kinds[0] == "name" else kinds[0]


def _all_text(parts: list[list[Part]]) -> list[tuple[str, Field]]:
    """Writers spread the same words over columns differently, so compare them all together too."""
    columns = [[p.headers[0] for p in side if p.kind in WORDY] for side in parts]
    if max(map(len, columns)) < 2:
        return []
    return [("all_text", Field(columns=_compact(columns), kind="text"))]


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
