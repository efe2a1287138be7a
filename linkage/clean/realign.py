"""Pair columns by their values in exact links, where headers and samples misled or said nothing."""

from collections.abc import Callable
from dataclasses import replace
from itertools import product

import numpy as np

from linkage.arrays import Ints
from linkage.clean.exact_links import ExactLinks
from linkage.clean.sources import Source
from linkage.fields.names import GivenName, Surname
from linkage.fields.numbers import AGE_HEADER
from linkage.fields.pairing import Row, related
from linkage.fields.parts import Part
from linkage.fields.relations import (
    LEAST_LINKS,
    Linked,
    as_birth_year,
    best_relation,
    is_alternative,
    kappa,
    within_a_year,
)

LEAST_STRENGTH, SELDOM = 0.6, 0.2
AS_PAIRED = 0.05  # The strength that a pairing gains by having been made from the samples too.
MOST_LINKS, MOST_PAIRINGS = 5000, 1000


def realigned(rows: dict[str, Row], sources: list[Source], links: ExactLinks) -> list[Row]:
    """`rows` go by their names in `links`. Each later file is held against the first."""
    rows = dict(rows)
    for file in range(1, len(sources)):
        left, right = links.without(None, (0, file))
        if len(left) >= LEAST_LINKS:
            sides = {0: left[:MOST_LINKS], file: right[:MOST_LINKS] - links.bounds[file]}
            _pair_again(rows, file, links, _reader(sources, sides), len(sources) == 2)
            _add_alternatives(rows, file, sources, links)
    return [row for row in rows.values() if row]


def with_ages_as_births(rows: dict[str, Row], source: Source, links: ExactLinks) -> list[Row]:
    """In one file, an age tells the year of birth, unless a person's records give different ages.

    Those records are found as the pairs that agree on both names and on one more field. Beside a
    date, an age either adds nothing, or is that at some event.
    """
    parts = {name: row[0] for name, row in rows.items()}
    names = [
        name for kind in (GivenName, Surname) for name in parts if type(parts[name].type) is kind
    ][:2]
    ages = [n for n, part in parts.items() if part.type.graded and part.headed(AGE_HEADER)]
    if len(names) < 2 or len(ages) != 1 or any(parts[n].type.pieces for n in parts):
        return [*rows.values()]
    [age] = ages
    keys = ((*names, other) for other in links.columns if other not in (*names, age))
    sides = max(map(links.agreeing_on, [(*names,), *keys]), key=lambda pairs: len(pairs[0]))
    a, b = (Linked(parts[age], source.texts_of(parts[age], side[:MOST_LINKS])) for side in sides)
    known = ~np.isnan(a.years + b.years)
    strength = kappa(within_a_year, a.years[known], b.years[known])
    if known.sum() < LEAST_LINKS or strength >= LEAST_STRENGTH:
        rows = rows | {age: {0: as_birth_year(parts[age], "age")}}
    return [*rows.values()]


def seldom_agrees(name: str, links: ExactLinks) -> bool:
    """Whether a field agrees in links hardly more than by chance."""
    a, b = (links.columns[name].codes[side] for side in links.without(name))
    known = np.minimum(a, b) >= 0
    return known.sum() >= LEAST_LINKS and kappa(np.equal, a[known], b[known]) < SELDOM


Reader = Callable[[Part, int], Linked]


def _reader(sources: list[Source], records: dict[int, Ints]) -> Reader:
    return lambda part, file: Linked(part, sources[file].texts_of(part, records[file]))


def _pair_again(
    rows: dict[str, Row], file: int, links: ExactLinks, read: Reader, two_files: bool
) -> None:
    doubtful = [name for name, row in rows.items() if not _settled(name, row, file, links)]
    ours, theirs = (
        {name: read(rows[name][side], side) for name in doubtful if side in rows[name]}
        for side in (0, file)
    )
    pairs = [*product(ours, theirs)]
    if len(pairs) > MOST_PAIRINGS:
        pairs = [(a, b) for a, b in pairs if a == b]
    relations = {(a, b): best_relation(ours[a], theirs[b], two_files) for a, b in pairs}
    chosen = {}
    for a, b in sorted(pairs, key=lambda p: -relations[p].strength - AS_PAIRED * (p[0] == p[1])):
        if relations[a, b].strength >= LEAST_STRENGTH and a not in chosen and b in theirs:
            chosen[a] = relations[a, b]
            del theirs[b]
            rows[b] = {side: part for side, part in rows[b].items() if side != file}
    for name, relation in chosen.items():
        if file in rows[name]:  # It was wrongly paired, and has found no other partner.
            rows[f"{name} of {file}"] = {file: rows[name][file]}
        rows[name] = rows[name] | {0: relation.ours, file: relation.theirs}


def _settled(name: str, row: Row, file: int, links: ExactLinks) -> bool:
    """Whether a row's two parts agree in links so well that no conversion is worth trying."""
    if not {0, file} <= row.keys() or name not in links.columns:
        return False
    left, right = links.without(name, (0, file))
    if len(left) < LEAST_LINKS:
        return True
    a, b = (links.columns[name].codes[side] for side in (left, right))
    known = np.minimum(a, b) >= 0
    if any(part.numeric and part.type.graded for part in row.values()):
        return False  # It may be an age.
    least = 0.8 if any(part.type.categorical or part.numeric for part in row.values()) else 0.5
    return kappa(np.equal, a[known], b[known]) >= least


def _add_alternatives(
    rows: dict[str, Row], file: int, sources: list[Source], links: ExactLinks
) -> None:
    """A column that one file has to spare may hold maiden names, or a second telephone."""
    spare = [name for name, row in rows.items() if row.keys() in ({0}, {file})]
    for name in (name for name, row in rows.items() if {0, file} <= row.keys() and spare):
        row, (left, right) = rows[name], links.without(name, (0, file))
        if any(
            len(p.headers) > 1 or p.layout.form or not p.type.has_alternatives for p in row.values()
        ):
            continue
        read = _reader(
            sources, {0: left[:MOST_LINKS], file: right[:MOST_LINKS] - links.bounds[file]}
        )
        main = {side: read(row[side], side) for side in (0, file)}
        for other in spare:
            for side, part in rows[other].items():
                single = len(part.headers) == 1 and not part.piece and related(part, row[side])
                if single and is_alternative(read(part, side), main[side], main[file - side]):
                    others = (*row[side].others, *part.headers)
                    rows[name] = row = row | {side: replace(row[side], others=others)}
                    rows[other] = {}
