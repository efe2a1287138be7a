"""Which parts of different files hold the same thing. The rules that relate two types are here."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from statistics import mean

from linkage.fields.dates import decades
from linkage.fields.parts import Part
from linkage.fields.sample import overlap, shapes
from linkage.fields.spelling import present, share

Row = dict[int, Part]  # One field's part in each file that has it.
Pairing = tuple[list[Part], list[Part], str | None]  # The kind is that of several parts joined.

LEAST_AFFINITY = 0.25
MOST_JOINED = 6  # A file with more columns of words has sorted its words with care.
BY_SHAPE = 0.3  # Samples of two large files share hardly any long code, but do share its shape.
NAMES = {"given_name", "middle_name", "surname"}
WORDY = {*NAMES, "full_name", "other_name", "name", "address", "text", "organisation"}
MARKED = {
    *NAMES,
    "full_name",
    "coordinates",
    "email",
    "phone",
    "tax_number",
    "organisation",
    "generation",
    "legal_form",
}
NUMBERED_HEADER = re.compile(r"(v|x|c|f|var|col|column|field|unnamed)?_?\d+")


def line_up(files: list[list[Part]]) -> list[Row]:
    """Pair each file's parts with those of the files before it, by the surest signs first."""
    rows: list[Row] = []
    for file, parts in enumerate(files):
        waiting, free = {row[min(row)]: row for row in rows}, list(parts)
        for find in (_namesakes, partial(_best, _equals), _wholes, partial(_best, _affinity)):
            for ours, theirs, kind in find([*waiting], [*free]):
                paired = [waiting.pop(part) for part in ours]
                rows = [row for row in rows if row not in paired]
                rows.append(_merged([*paired, *({file: part} for part in theirs)], kind))
                free = [part for part in free if part not in theirs]
        rows += [{file: part} for part in free]
    return rows


def common_kind(parts: list[Part]) -> str:
    """That of the file with most to show, unless another's says more."""
    parts.sort(key=lambda part: (part.word_counts.total(), part.kind), reverse=True)
    kinds = [part.kind for part in parts]
    for kind in ("date", "birth_year"):
        if kind in kinds:
            return kind
    if set(kinds) in ({"number", "code"}, {"number", "category"}):
        # A spreadsheet may write the code 12345 as 12,345.
        grouped = all(share(present(p.texts), r"^\d+([.,]\d{3})*$") > 0.9 for p in parts)
        return "code" if grouped and any(part.share(r"[.,]") for part in parts) else "number"
    if kinds[0] in ("name", "text", "full_name", "list", "code", "category"):
        special = (p.kind for p in parts if p.kind in MARKED - {"full_name"} or p.kind == "address")
        return next(
            (k for k in special if kinds[0] != "full_name" or k == "organisation"), kinds[0]
        )
    return kinds[0]


def related(a: Part, b: Part) -> bool:
    """Whether the kinds are so close that one column could be taken for either."""
    codes = a.type.may_be_identifier and b.type.may_be_identifier and "code" in (a.kind, b.kind)
    return a.kind == b.kind or {a.kind, b.kind} <= WORDY or codes


def all_text(files: list[list[Part]], kinds: set[str]) -> Row:
    """Writers spread the same words over columns differently, so compare them all together too.

    Beside a person's name or a date, text is only a remark, and the row is empty.
    """
    wordy = [
        [
            p
            for p in ps
            if p.kind in ("text", "list", "name", "full_name", "organisation") and not p.piece
        ]
        for ps in files
    ]
    if (
        "text" not in kinds
        or not kinds.isdisjoint((*NAMES, "date"))
        or not 2 <= max(map(len, wordy)) <= MOST_JOINED
    ):
        return {}
    return {file: Part.join(parts, "text") for file, parts in enumerate(wordy) if parts}


def _merged(rows: list[Row], kind: str | None) -> Row:
    files = sorted({file for row in rows for file in row})
    parts = {file: [row[file] for row in rows if file in row] for file in files}
    return {file: Part.join(own, kind) if kind else own[0] for file, own in parts.items()}


def _namesakes(ours: list[Part], theirs: list[Part]) -> Iterator[Pairing]:
    """The same header over the same kind of value needs no closer look."""
    named = {(part.label, part.kind): part for part in theirs if _has_name(part)}
    for part in ours:
        if namesake := named.pop((part.label, part.kind), None):
            yield [part], [namesake], None


def _best(
    affinity: Callable[[Part, Part, bool], float], ours: list[Part], theirs: list[Part]
) -> Iterator[Pairing]:
    kinds = Counter(part.kind for part in ours), Counter(part.kind for part in theirs)
    scores = {
        (a, b): affinity(a, b, a.kind == b.kind and kinds[0][a.kind] == kinds[1][b.kind] == 1)
        for a, b in product(ours, theirs)
    }
    for a, b in sorted(scores, key=lambda pair: -scores[pair]):
        if scores[a, b] >= LEAST_AFFINITY and a in ours and b in theirs:
            ours.remove(a)
            theirs.remove(b)
            yield [a], [b], None


def _equals(a: Part, b: Part, alone: bool) -> float:
    """A part much longer than another may hold it and more, so it waits for `_wholes`."""
    short, long = sorted((a.length, b.length))
    return _affinity(a, b, alone) if long < 1.4 * short or "date" in (a.kind, b.kind) else 0


def _affinity(a: Part, b: Part, alone: bool) -> float:
    """Like values, the same header, or being each file's only unpaired part of a marked kind."""
    alike = related(a, b)
    by_header = 0.3 * (a.label == b.label and (alike or _has_name(a)))
    if "date" in (a.kind, b.kind):
        # Many numbers can be read as dates, but few of them fall in the same decades.
        shared = overlap(_decades(a), _decades(b))
        too_few = alone and min(len(a.texts), len(b.texts)) < 20
        return by_header + shared * (shared > (0.3 if alike else 0.55)) + 0.25 * too_few
    by_values = overlap(a.latin_words, b.latin_words) * (1 if alike else 0.2)
    if alike and a.type.may_be_identifier:
        by_values += BY_SHAPE * overlap(shapes(a.codes), shapes(b.codes))
    return by_header + by_values + 0.25 * (alone and a.kind in MARKED)


def _wholes(ours: list[Part], theirs: list[Part]) -> Iterator[Pairing]:
    """Pair a full name, an address or coordinates with the columns that hold its pieces."""
    taken: set[Part] = set()
    for side, other in ((ours, theirs), (theirs, ours)):
        wholes = [
            p
            for p in side
            if 1.5 < p.length < 10 and (_may_join(p) or p.kind == "surname") and p not in taken
        ]
        for whole in wholes:
            held = {
                part: _held(part, whole)
                for part in other
                if part not in taken and 0 < part.length < whole.length and _may_join(part)
                if _held(part, whole) == max(_held(part, w) for w in wholes)
            }
            pieces: list[Part] = []
            for part in sorted(held, key=lambda part: -held[part]):
                if held[part] > 0.2 and sum(p.length for p in (part, *pieces)) < whole.length + 0.9:
                    pieces.append(part)
            if len(pieces) > 1:
                pieces.sort(key=partial(_position, whole))
                taken |= {whole, *pieces}
                kind = _joint_kind(whole, pieces)
                yield ([whole], pieces, kind) if side is ours else (pieces, [whole], kind)


def _may_join(part: Part) -> bool:
    return part.kind not in ("date", "other_date", "email", "generation") and not part.piece


def _held(piece: Part, whole: Part) -> float:
    """The share of a piece's words that the whole has, and has as often."""
    if whole.kind == "full_name" and piece.kind in NAMES:
        return 1
    ours, theirs, scale = piece.latin_words, whole.latin_words, whole.length / piece.length
    by_shape = overlap(shapes(ours.elements()), shapes(theirs.elements()), scale)
    return overlap(ours, theirs, scale) + BY_SHAPE * by_shape * (piece.kind == "code")


def _position(whole: Part, piece: Part) -> float:
    """How far into the whole the piece's words come."""
    words = (placed for value in whole.values for placed in enumerate(value.split()))
    return mean(
        [at for at, word in words if word in piece.word_counts] or [piece.kind != "given_name"]
    )


def _joint_kind(whole: Part, pieces: list[Part]) -> str:
    kinds = {piece.kind for piece in pieces}
    if whole.kind == "surname" and "given_name" not in kinds:
        return whole.kind
    if kinds <= {*NAMES, "name"} and (kinds & NAMES or whole.length < 2.5):
        return "full_name"
    return "address" if kinds & {"address", "code"} and whole.kind != "code" else whole.kind


def _decades(part: Part) -> Counter[int]:
    return decades(part) if part.kind in ("date", "code", "number", "birth_year") else Counter()


def _has_name(part: Part) -> bool:
    return not NUMBERED_HEADER.fullmatch(part.label)
