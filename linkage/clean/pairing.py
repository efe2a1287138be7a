"""Which parts of different files hold the same thing."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import product
from statistics import mean
from string import ascii_lowercase, digits

from linkage.clean.dates import parse_dates
from linkage.clean.kinds import hinted
from linkage.clean.parts import Part, present
from linkage.errors import InputError
from linkage.job import Kind

Row = dict[int, Part]  # One field's part in each file that has it.
Pairing = tuple[list[Part], list[Part], Kind | None]  # The kind is that of several parts joined.

LEAST_AFFINITY = 0.25
BY_SHAPE = 0.3  # Samples of two large files share hardly any long code, but do share its shape.
SHAPES = str.maketrans(ascii_lowercase + digits, "a" * 26 + "9" * 10)
WORDY = {"given_name", "surname", "full_name", "name", "address", "text"}
NAMES = {"given_name", "surname"}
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


def _merged(rows: list[Row], kind: Kind | None) -> Row:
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
    """Like values, the same header, or being each file's only unpaired part of a telling kind."""
    alike = a.kind == b.kind or {a.kind, b.kind} <= WORDY
    by_header = 0.3 * (a.label == b.label and (alike or _has_name(a)))
    if "date" in (a.kind, b.kind):
        # Many numbers can be read as dates, but few of them fall in the same decades.
        overlap = _overlap(_decades(a), _decades(b))
        too_few = alone and min(len(a.sample), len(b.sample)) < 20
        return by_header + overlap * (overlap > (0.3 if alike else 0.55)) + 0.25 * too_few
    by_values = _overlap(a.word_counts, b.word_counts) * (1 if alike else 0.2)
    if a.kind == b.kind == "code":
        by_values += BY_SHAPE * _overlap(_shapes(a.codes), _shapes(b.codes))
        by_header += 0.3 * all(hinted("phone", part.label) for part in (a, b))
    return by_header + by_values + 0.25 * (alone and a.kind in (*NAMES, "full_name", "coordinates"))


def _wholes(ours: list[Part], theirs: list[Part]) -> Iterator[Pairing]:
    """Pair a full name, an address or coordinates with the columns that hold its pieces."""
    taken: set[Part] = set()
    for side, other in ((ours, theirs), (theirs, ours)):
        wholes = [p for p in side if 1.5 < p.length < 10 and p.kind != "date" and p not in taken]
        for whole in wholes:
            held = {
                part: _held(part, whole)
                for part in other
                if part not in taken and 0 < part.length < whole.length and part.kind != "date"
                if _held(part, whole) == max(_held(part, rival) for rival in wholes)
            }
            pieces: list[Part] = []
            for part in sorted(held, key=lambda part: -held[part]):
                if held[part] > 0.2 and sum(p.length for p in (part, *pieces)) < whole.length + 0.9:
                    pieces.append(part)
            if len(pieces) > 1:
                pieces.sort(key=partial(_place, whole))
                taken |= {whole, *pieces}
                kind = _joint_kind(whole, pieces)
                yield ([whole], pieces, kind) if side is ours else (pieces, [whole], kind)


def _held(piece: Part, whole: Part) -> float:
    """The share of a piece's words that the whole has, and has as often."""
    if whole.kind == "full_name" and piece.kind in NAMES:
        return 1
    ours, theirs, scale = piece.word_counts, whole.word_counts, whole.length / piece.length
    by_shape = _overlap(_shapes(ours.elements()), _shapes(theirs.elements()), scale)
    return _overlap(ours, theirs, scale) + BY_SHAPE * by_shape * (piece.kind == "code")


def _place(whole: Part, piece: Part) -> float:
    """How far into the whole the piece's words come."""
    words = (placed for value in whole.values for placed in enumerate(value.split()))
    return mean(
        [at for at, word in words if word in piece.word_counts] or [piece.kind != "given_name"]
    )


def _joint_kind(whole: Part, pieces: list[Part]) -> Kind:
    kinds = {piece.kind for piece in pieces}
    if kinds <= {*NAMES, "name"} and (kinds & NAMES or whole.length < 2.5):
        return "full_name"
    return "address" if kinds & {"address", "code"} and whole.kind != "code" else whole.kind


def _overlap(a: Counter, b: Counter, b_scale: float = 1) -> float:
    """How much two distributions have in common. Whole numbers keep the sum free of order."""
    per_a, per_b = b.total(), round(a.total() * b_scale)
    common = sum(min(a[key] * per_a, b[key] * per_b) for key in a.keys() & b.keys())
    return common / max(a.total() * b.total(), 1)


def _decades(part: Part) -> Counter[int]:
    if part.kind not in ("date", "code", "number"):
        return Counter()
    try:
        dates = parse_dates(present(part.sample))
    except InputError:  # The order of day and month is in doubt, but the year is not.
        dates = parse_dates(present(part.sample), "dmy")
    years = dates[dates[:, 0] > 0, 0]
    return Counter((years // 10).tolist() if 2 * len(years) > len(dates) else [])


def _shapes(codes: Iterable[str]) -> Counter[str]:
    """ab123456c has the shape aa999999a. Short codes stay as they are."""
    return Counter(code.translate(SHAPES) if len(code) > 4 else code for code in codes)


def _has_name(part: Part) -> bool:
    return not NUMBERED_HEADER.fullmatch(part.label)
