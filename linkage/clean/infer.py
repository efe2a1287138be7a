"""Infer the fields to compare: which columns belong together, within and across files."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.clean import text
from linkage.clean.kinds import date_part, hinted, kind_of, share
from linkage.clean.sources import Source
from linkage.errors import InputError
from linkage.job import Field, Job, Kind

WORDY = ("text", "list", "name", "full_name")


@dataclass(frozen=True, eq=False)
class Part:
    """One file's columns for one field."""

    headers: tuple[str, ...]
    kind: Kind
    sample: pa.StringArray

    @cached_property
    def words(self) -> list[list[str]]:
        return [value.split() for value in text.name(self.sample).to_pylist()]

    @cached_property
    def word_counts(self) -> Counter[str]:
        return Counter(word for words in self.words for word in words)

    @property
    def label(self) -> str:
        return "_".join(re.findall(r"[^\W_]+", " ".join(self.headers).lower())) or "field"


def infer_fields(sources: list[Source], job: Job, notes: list[str]) -> dict[str, Field]:
    """Complete the user's fields, and add one for each other column that is evidence."""
    fields = {name: _resolved(name, field, sources) for name, field in job.fields.items()}
    if job.infer_fields or not fields:
        ignored = {name.strip().lower() for name in job.ignore}
        for name in ignored - {h.lower() for source in sources for h in source.columns}:
            sources[0].header(name)
        parts = []
        for n, source in enumerate(sources):
            used = {header for field in fields.values() for header in field.columns_in(n)}
            free = [h for h in source.columns if h not in used and h.lower() not in ignored]
            parts.append(_parts(source, sorted(free, key=str.lower), notes))
        for row in _rows(parts, sources, notes):
            name = min(part.label for part in row if part)
            while name in fields:
                name += "_"
            fields[name] = _field(row)
        if any(field.kind == "text" for field in fields.values()) and not job.fields:
            fields |= _all_text(parts)
    if not fields and all(any(len(c.values) for c in s.columns.values()) for s in sources):
        _require_common_column(sources)
    return dict(sorted(fields.items()))


def _resolved(name: str, field: Field, sources: list[Source]) -> Field:
    if not all(isinstance(c, str) for c in field.columns) and len(field.columns) != len(sources):
        raise InputError(f"Field {name} needs a list of columns for each of {len(sources)} files.")
    columns = [[s.header(c) for c in field.columns_in(n)] for n, s in enumerate(sources)]
    kind = field.kind
    if kind is None:
        # The file with the fewest columns has the value whole.
        headers, source = min(zip(columns, sources, strict=True), key=lambda p: len(p[0]) or 99)
        sample = _present(_joined(source, headers)) if headers else []
        kind = kind_of(sample, headers[0]) if len(sample) else "name"
    return field.model_copy(update={"columns": _compact(columns), "kind": kind})


def _parts(source: Source, headers: list[str], notes: list[str]) -> list[Part]:
    """Each useful column, with split dates and coordinates put together."""
    samples = {}
    for header in headers:
        column = source.columns[header]
        sample = _present(source.sample[header])
        if len(sample) == 0:  # Too sparse for the sample to have met it.
            sample = _present(pc.utf8_trim_whitespace(column.values)).sort()[:1000]
        if len(sample) == 0:
            notes.append(f"Column {header} of {source.name} is empty, so it has no weight.")
        elif _counts_rows(column.values, len(source.ids)):
            notes.append(f"Column {header} of {source.name} numbers the rows, so it is not used.")
        else:
            samples[header] = sample
    kinds = {header: kind_of(sample, header) for header, sample in samples.items()}
    if "given_name" in kinds.values() and "surname" not in kinds.values():
        kinds |= _surname({h: samples[h] for h in samples if kinds[h] == "name"})
    roles: dict[str | None, list[str]] = {}
    for header, sample in samples.items():
        if kinds[header] in ("number", "code", "category"):
            roles.setdefault(_coordinate(sample, header) or date_part(sample, header), []).append(
                header
            )
    parts = []
    wholes: dict[Kind, list[str]] = {
        "date": ["year", "month", "day"],
        "coordinates": ["latitude", "longitude"],
    }
    for kind, needed in wholes.items():
        options = [
            [h for h in roles.get(role, []) if hinted(role, h)] or roles.get(role, [])
            for role in needed
        ]
        if len({len(option) for option in options}) == 1:
            for split in zip(*options, strict=True):
                parts.append(Part(split, kind, _joined(source, list(split))))
    joined = {header for part in parts for header in part.headers}
    return parts + [Part((h,), kinds[h], source.sample[h]) for h in samples if h not in joined]


def _surname(samples: dict[str, pa.StringArray]) -> dict[str, Kind]:
    """Beside a given name, the most varied column of single words is the surname."""
    variety = {h: len(pc.unique(text.name(s))) for h, s in samples.items() if share(s, " ") < 0.25}
    return {max(variety, key=variety.__getitem__): "surname"} if variety else {}


def _coordinate(sample: pa.StringArray, header: str) -> str | None:
    precise = share(sample, r"^-?\d{1,3}[.,]\d{2,}$") > 0.8
    return next((r for r in ("latitude", "longitude") if precise and hinted(r, header)), None)


def _counts_rows(values: pa.StringArray, rows: int) -> bool:
    if len(values) != rows or rows < 3 or share(values[:100], r"^\D*\d{1,9}$") < 1:
        return False
    digits = pc.extract_regex(values, r"^\D*(?P<n>\d{1,9})$").flatten()[0]
    if digits.null_count:
        return False
    numbers = digits.cast(pa.int64()).to_numpy()
    return bool(np.ptp(numbers) == rows - 1 and (rows > 20 or numbers.min() <= 1))


def _rows(parts: list[list[Part]], sources: list[Source], notes: list[str]) -> list[list]:
    """Line the files' parts up: a row for each field, with None where a file lacks it."""
    rows: list[list] = [[part] for part in parts[0]]
    for n, free in enumerate(parts[1:], start=1):
        _add_file(rows, list(free), n)
    for row in [row for row in rows if len(row) > 1 and sum(map(bool, row)) == 1]:
        part, source = next((p, s) for p, s in zip(row, sources, strict=True) if p)
        notes.append(f"Only {source.name} has {', '.join(part.headers)}.")
        rows.remove(row)
    for row in sorted(rows, key=lambda row: -max(_length(part) for part in row if part)):
        others = [other for other in rows if other is not row]
        if all(_repeats(p, [o[n] for o in others if o[n]]) for n, p in enumerate(row) if p):
            notes.append(f"{_titles(row)} repeats other columns, so it is not used.")
            rows.remove(row)
        elif len({part.label for part in row if part}) > 1:
            notes.append(f"Paired {_titles(row)}.")
    return rows


def _add_file(rows: list[list], free: list[Part], n: int) -> None:
    waiting = {next(part for part in row if part): row for row in rows}
    affinity = {pair: _affinity(*pair, [*waiting], free) for pair in product(waiting, free)}
    for known, part in sorted(affinity, key=lambda pair: -affinity[pair]):
        if affinity[known, part] >= 0.25 and known in waiting and part in free:
            waiting.pop(known).append(part)
            free.remove(part)
    if n == 1:
        _pair_full_name(rows, waiting, free)
    for row in waiting.values():
        row.append(None)
    rows += [[None] * n + [part] for part in free]


def _affinity(a: Part, b: Part, ours: list[Part], theirs: list[Part]) -> float:
    """Shared words, the same header, or being each file's only part of a telling kind."""
    totals = a.word_counts.total() or 1, b.word_counts.total() or 1
    common = a.word_counts.keys() & b.word_counts.keys()
    overlap = sum(min(a.word_counts[w] / totals[0], b.word_counts[w] / totals[1]) for w in common)
    alone = all(sum(p.kind == a.kind for p in side) == 1 for side in (ours, theirs))
    telling = a.kind == b.kind and a.kind in ("given_name", "surname", "date", "coordinates")
    alike = a.kind == b.kind or {a.kind, b.kind} <= {"name", "surname", "address", "text"}
    return overlap * (1 if alike else 0.2) + 0.3 * (a.label == b.label) + 0.25 * (telling and alone)


def _pair_full_name(rows: list[list], waiting: dict[Part, list], free: list[Part]) -> None:
    """Pair one file's full name with the other's given name and surname."""
    for whole_side, split_side in (([*waiting], free), (free, [*waiting])):
        whole = next((p for p in whole_side if p.kind == "full_name"), None)
        pieces = sorted(
            (p for p in split_side if p.kind in ("given_name", "surname", "name")),
            key=lambda p: p.kind != "given_name",
        )
        if whole:
            known = whole.word_counts.keys()
            pieces = [p for p in pieces if p.kind != "name" or len(known & p.word_counts) > 10]
        if whole and len(pieces) > 1:
            headers = tuple(p.headers[0] for p in pieces)
            sample = pc.binary_join_element_wise(*(p.sample for p in pieces), " ")
            pair = [whole, Part(headers, "full_name", sample)]
            rows.append(pair if whole in waiting else pair[::-1])
            for part in (whole, *pieces):
                rows.remove(waiting.pop(part)) if part in waiting else free.remove(part)
            return


def _length(part: Part) -> float:
    return part.word_counts.total() / max(sum(map(bool, part.words)), 1)


def _repeats(part: Part, others: list[Part]) -> bool:
    """Whether the part's words are nearly all in the same record's shorter columns."""
    if len(part.words) < 20 or len(part.word_counts) < 10:
        return False
    vocabulary = part.word_counts.keys()
    others = [
        other.words
        for other in others
        if _length(other) <= _length(part) + 0.05 and len(vocabulary & other.word_counts) > 5
    ]
    found = sum(
        word in elsewhere
        for words, *rest in zip(part.words, *others, strict=True)
        for elsewhere in [{word for other in rest for word in other}]
        for word in words
    )
    return found > 0.8 * part.word_counts.total()


def _field(row: list[Part | None]) -> Field:
    best = max((part for part in row if part), key=lambda p: (p.word_counts.total(), p.kind))
    columns = [list(part.headers) if part else [] for part in row]
    return Field(columns=_compact(columns), kind=best.kind)


def _all_text(parts: list[list[Part]]) -> dict[str, Field]:
    """Writers spread the same words over columns differently, so compare them all together too."""
    columns = [[p.headers[0] for p in side if p.kind in WORDY] for side in parts]
    if max(map(len, columns)) < 2:
        return {}
    return {"all_text": Field(columns=_compact(columns), kind="text")}


def _require_common_column(sources: list[Source]) -> None:
    headers = "; ".join(f"{s.name} has {', '.join(s.columns) or 'only an id'}" for s in sources)
    example = [[next(iter(source.columns), "...")] for source in sources]
    raise InputError(
        f"There is no column to compare: {headers}. Pair columns in a job file, "
        f"under [fields.NAME], with columns = {example}."
    )


def _compact(columns: list[list[str]]) -> list[str] | list[list[str]]:
    return columns[0] if all(c == columns[0] for c in columns) else columns


def _titles(row: list[Part | None]) -> str:
    return " with ".join(dict.fromkeys(" + ".join(part.headers) for part in row if part))


def _joined(source: Source, headers: list[str]) -> pa.StringArray:
    return pc.binary_join_element_wise(*(source.sample[header] for header in headers), " ")


def _present(values: pa.StringArray) -> pa.StringArray:
    return values.filter(pc.match_substring_regex(values, r"[\pL\pN]"))
