"""How two files' columns relate, judged from their values in pairs of linked records."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from linkage.arrays import Floats, Ints, Mask
from linkage.fields import spelling
from linkage.fields.codes import Category, Code, with_marks
from linkage.fields.dates import LIFETIMES, Date, dates_of, whole_numbers
from linkage.fields.layout import FieldLayout, digest
from linkage.fields.numbers import AGE_HEADER, BirthYear, Number
from linkage.fields.parts import Part
from linkage.fields.scripts import romanised
from linkage.fields.spelling import Texts

LEAST_LINKS, COMPARED_LINKS = 15, 500
MOST_CODES, LEAST_MAJORITY = 100, 0.6
PLAINER_BY = 0.1  # A conversion must add this much agreement to that of the values as they are.


class Relation(NamedTuple):
    """The two parts, with the kinds and layouts under which they agree."""

    strength: float  # Cohen's kappa: 0 for chance agreement, and 1 for full agreement.
    ours: Part
    theirs: Part


@dataclass(frozen=True)
class Linked:
    """A part, and its values on one side of the links."""

    part: Part
    texts: Texts

    @cached_property
    def codes(self) -> list[str]:
        return with_marks(self.texts).to_pylist()

    @cached_property
    def latin(self) -> np.ndarray:
        return np.array(spelling.code(romanised(self.texts[:COMPARED_LINKS])).to_pylist(), object)

    @cached_property
    def dates(self) -> Ints | None:
        return dates_of(self.texts) if isinstance(self.part.type, Date) else None

    @cached_property
    def form_of_years(self) -> str | None:
        """How it may give a year of birth: as a "date", an "age" or a "year"."""
        if self.dates is not None:
            return "date"
        present = spelling.present(self.texts)
        if spelling.share(present, r"^\s*[12]\d{3}(\.0)?\s*$") > 0.9:
            return "year"
        varied = len(pc.unique(present)) >= 30 or self.part.headed(AGE_HEADER)
        aged = (
            spelling.share(present, r"^\s*0*(\d\d?|1[01]\d)(\D|$)") > 0.9 and self.part.length < 2.5
        )
        return "age" if varied and aged else None

    @cached_property
    def years(self) -> Floats:
        kind, texts = BirthYear(), self.texts
        if self.form_of_years != "year":
            texts = kind.extract(texts, self.form_of_years or "age")
        return kind.clean(texts).cast("float64").to_numpy(zero_copy_only=False)


def best_relation(a: Linked, b: Linked, recode_ours: bool) -> Relation:
    """`recode_ours` allows our codes to be merged into theirs, which only suits two files."""
    best = Relation(_agreement_as_written(a, b), a.part, b.part)
    for relation in (
        *_shifted_dates(a, b),
        *_shortened(a, b),
        *_quantities(a, b),
        *_recoded(a, b, recode_ours),
    ):
        # Recoded words lose their spelling, so they must have had little in common.
        lossy = relation.ours.type.categorical and a.part.type.spelt and b.part.type.spelt
        if relation.strength > best.strength * (2 if lossy else 1) + PLAINER_BY:
            best = relation
    for relation in _birth_years(a, b):
        # Two dates that agree in full say more than their years do.
        dated = a.form_of_years == b.form_of_years == "date"
        if relation.strength > best.strength + (0.4 if dated else -PLAINER_BY):
            best = relation
    return best


def is_alternative(spare: Linked, main: Linked, other: Linked) -> bool:
    """Whether `spare` often has the other file's value where `main` does not."""
    open_links = (main.latin != other.latin) & (other.latin != "")
    found, by_chance = (
        int((open_links & (np.roll(spare.latin, step) == other.latin)).sum()) for step in (0, 1)
    )
    return found >= max(5, len(open_links) / 50, 5 * by_chance)


def kappa(agree: Callable[[np.ndarray, np.ndarray], Mask], a: np.ndarray, b: np.ndarray) -> float:
    """(p - chance) / (1 - chance), where chance is the agreement with another link's record."""
    if len(a) < LEAST_LINKS:
        return 0
    observed, chance = (float(np.mean(agree(a, np.roll(b, step, axis=0)))) for step in (0, 1))
    return (observed - chance) / max(1 - chance, 1e-9)


def _agreement_as_written(a: Linked, b: Linked) -> float:
    if a.dates is not None and b.dates is not None:
        return _date_agreement(a.dates, b.dates)
    known = (a.latin != "") & (b.latin != "")
    return kappa(np.equal, a.latin[known], b.latin[known])


def _shortened(a: Linked, b: Linked) -> Iterator[Relation]:
    """One file may give only the start of a postcode, or the last digits of a number."""
    for x in (a, b):
        if not x.part.type.may_be_identifier or x.part.holds_lists(x.part.kind):
            return
    shown = [[len(code.strip("x")) for code in x.latin if code] or [0] for x in (a, b)]
    short, long = sorted(int(np.quantile(lengths, 0.8)) for lengths in shown)
    for form in (f"first {short}", f"last {short}") if 3 <= short < min(long, 100) else ():
        ours, theirs = (Linked(x.part, Code().extract(x.texts, form)) for x in (a, b))
        parts = (replace(x.part, kind=Code.name, layout=FieldLayout(form=form)) for x in (a, b))
        yield Relation(_agreement_as_written(ours, theirs), *parts)


def _date_agreement(a: Ints, b: Ints) -> float:
    known = (a[:, 0] > 0) & (b[:, 0] > 0)
    # Day and month may have been read in either order.
    a, b = (np.column_stack([d[known, 0], np.sort(d[known, 1:])]) for d in (a, b))
    return kappa(lambda a, b: (a == b).all(axis=1), a, b)


def _shifted_dates(a: Linked, b: Linked) -> Iterator[Relation]:
    if a.dates is not None and b.dates is not None and (offset := _offset(a, b)):
        strength = _date_agreement(a.dates, b.dates + (b.dates > 0) * [offset, 0, 0])
        yield Relation(strength, a.part, replace(b.part, layout=FieldLayout(offset=offset)))


def _quantities(a: Linked, b: Linked) -> Iterator[Relation]:
    """A count of employees drifts by a share of itself, as a code does not."""
    if all(
        x.part.type.may_be_identifier and spelling.share(x.texts, r"^\d{0,6}$") > 0.95
        for x in (a, b)
    ):
        ours, theirs = (whole_numbers(x.texts, 6) for x in (a, b))
        known = np.minimum(ours, theirs) > 0
        strength = kappa(
            lambda a, b: 3 * abs(a - b) <= np.maximum(a, b), ours[known], theirs[known]
        )
        yield Relation(strength, a.part.taken_for(Number.name), b.part.taken_for(Number.name))


def _birth_years(a: Linked, b: Linked) -> Iterator[Relation]:
    forms = {a.form_of_years, b.form_of_years}
    if None in forms or (offset := _offset(a, b)) is None:
        return
    # House numbers look like ages too, and years of publication like years of birth.
    named = any(x.part.headed(AGE_HEADER) or x.part.kind == BirthYear.name for x in (a, b))
    spread = np.ptp(np.nanquantile(a.years, [0.25, 0.75])) > LIFETIMES
    if not (
        named or ("age" in forms and len(forms) > 1) or (spread and (offset or len(forms) > 1))
    ):
        return
    known = ~np.isnan(a.years + b.years)
    strength = kappa(within_a_year, a.years[known], b.years[known] + offset)
    yield Relation(
        strength,
        as_birth_year(a.part, a.form_of_years),
        as_birth_year(b.part, b.form_of_years, offset),
    )


def within_a_year(a: Floats, b: Floats) -> Mask:
    return abs(a - b) <= 1


def in_common_years(row: dict[int, Part]) -> dict[int, Part]:
    """If one file has only the year of birth, so have all. An age is set against a real year."""
    if not any(part.kind == BirthYear.name for part in row.values()):
        return row
    row = {
        file: as_birth_year(part, "date", part.layout.offset or 0) if part.type.pieces else part
        for file, part in row.items()
    }
    layouts = [part.layout for part in row.values()]
    origin = next((one.offset or 0 for one in layouts if one.form != "age"), 0)
    return {
        file: replace(
            part,
            layout=part.layout.model_copy(
                update={"offset": (part.layout.offset or 0) - origin or None}
            ),
        )
        for file, part in row.items()
    }


def as_birth_year(part: Part, form: str | None, offset: int = 0) -> Part:
    whole = len(part.headers) == 1  # Of a date in three columns, the first is the year.
    layout = FieldLayout(form=form if whole and form != "year" else None, offset=offset or None)
    return replace(part, headers=part.headers[:1], kind=BirthYear.name, layout=layout)


def _offset(a: Linked, b: Linked) -> int | None:
    differences = a.years - b.years
    known = differences[~np.isnan(differences)]
    return int(np.median(known)) if len(known) >= LEAST_LINKS else None


def _recoded(a: Linked, b: Linked, recode_ours: bool) -> Iterator[Relation]:
    """Each code of one file stands for the code that its holders' partners mostly have."""
    if any(x.part.type.personal_name or x.dates is not None for x in (a, b)):
        return
    pairs = [pair for pair in zip(a.codes, b.codes, strict=True) if all(pair)]
    ours, theirs = ({pair[side] for pair in pairs} for side in (0, 1))
    if len(pairs) < LEAST_LINKS or max(len(ours), len(theirs)) > min(MOST_CODES, len(pairs) / 4):
        return
    parts = [a.part.taken_for(Category.name), b.part.taken_for(Category.name)]
    for side in (1, 0) if recode_ours else (1,):
        strength, codes = _majorities([(pair[side], pair[1 - side]) for pair in pairs])
        recoded = replace(parts[side], layout=FieldLayout(codes=codes))
        yield Relation(strength, *(recoded if n == side else parts[n] for n in (0, 1)))


def _majorities(pairs: list[tuple[str, str]]) -> tuple[float, dict[str, str]]:
    """Goodman and Kruskal's lambda for telling the second code from the first, and the guesses."""
    partners: dict[str, Counter[str]] = defaultdict(Counter)
    for code, partner in sorted(pairs):
        partners[code][partner] += 1
    right, codes = 0, {}
    for code, counts in partners.items():
        [(partner, count)] = counts.most_common(1)
        right += count - 1  # One link of each code made the guess, so it cannot test it.
        if count > max(1, LEAST_MAJORITY * counts.total()) and partner != code:
            codes[digest(code)] = digest(partner)
    tested = len(pairs) - len(partners)
    blind = max(Counter(partner for _, partner in pairs).values()) / len(pairs)
    return (right / tested - blind) / max(1 - blind, 1e-9), codes
