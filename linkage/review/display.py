"""What a clerk sees of a pair: its records' own values, their rivals and their company."""

from itertools import groupby
from typing import Any

from rapidfuzz.distance import Indel, Levenshtein

from linkage.review.material import Material

MAX_RIVALS, MAX_CHARACTERS = 4, 2_000

Marked = list[tuple[str, bool]]
"""A text in pieces, each with whether it differs."""


def marked(text: str, other: str) -> Marked:
    """Mark what `text` does not share with `other`, letter case aside.

    >>> marked("Jonathon", "JONATHAN")
    [('Jonath', False), ('o', True), ('n', False)]
    >>> marked("Mary", "Graham")
    [('Mary', True)]
    """
    ours, theirs = ([letter.casefold() for letter in value] for value in (text, other))
    # Letters that unlike values share by chance are only a distraction.
    differs = [bool(other)] * len(text)
    if Indel.normalized_similarity(ours, theirs) > 0.5:
        for block in Levenshtein.opcodes(ours, theirs).as_matching_blocks():
            differs[block.a : block.a + block.size] = [False] * block.size
    pieces = groupby(zip(text, differs, strict=True), key=lambda letter: letter[1])
    return [("".join(letter for letter, _ in piece), flag) for flag, piece in pieces]


def pair_view(material: Material, a: int, b: int, blind: bool) -> dict[str, Any]:
    """A blind pair has no rivals, since the model chose them."""
    sides = []
    for row, other in ((a, b), (b, a)):
        rivals = [] if blind else material.rivals(row, other)[:MAX_RIVALS]
        title, company = material.company(row)
        around = {
            "rivals": [_record(material, rival, row) for rival in filter(material.has, rivals)],
            "title": title,
            "company": [
                _record(material, member, member) for member in filter(material.has, company)
            ],
        }
        sides.append(_record(material, row, other) | around)
    return {"fields": material.values.column_names, "sides": sides, "blind": blind}


def _record(material: Material, row: int, against: int) -> dict[str, Any]:
    source, id = material.roster.name_of(row)
    ours, theirs = (_texts(material, one) for one in (row, against))
    return {"source": source, "id": id, "values": list(map(marked, ours, theirs))}


def _texts(material: Material, row: int) -> list[str]:
    texts = (column[row].as_py() for column in material.values)
    return [t if len(t) <= MAX_CHARACTERS else t[:MAX_CHARACTERS] + "…" for t in texts]
