"""A pair's decision in plain sentences: what agrees, what decided, and what would change it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from linkage.arrays import Floats, Ints, find
from linkage.classify.assign import REASONS, Scores, assign
from linkage.classify.known import CLASSES, MATCH, Known
from linkage.compare.candidates import Candidates
from linkage.compare.fields import SWAPPED
from linkage.compare.name_changes import FIELD as MAY_CHANGE
from linkage.compare.vectors import EXACT, RARITIES, Vectors
from linkage.fields.base import FieldType
from linkage.job import RESERVED_NAMES
from linkage.report.terms import NEGLIGIBLE
from linkage.resolve.households import FIELD as MOVED
from linkage.result import Result

METHODS = {
    "electre": "Electre Tri",
    "two-stage": "Electre Tri",
    "fellegi-sunter": "Fellegi-Sunter",
    "classifier": "the given classifier",
}
A_CLASS = "a nonmatch", "possible", "a match"
MOST_NAMED = 3


@dataclass(frozen=True)
class Story:
    run: Result
    at: int  # Among the candidates.

    def sentences(self) -> list[str]:
        parts = self._fields(), self._vetoes(), self._decision(), self._others(), self._changes()
        return [sentence for part in parts if (sentence := " ".join(part))]

    @cached_property
    def _pair(self) -> Candidates:
        return self.run.candidates[self.at : self.at + 1]

    @cached_property
    def _similarity(self) -> dict[str, float]:
        vectors = self._pair.vectors
        return dict(zip(vectors.names, vectors.similarities()[:, 0].tolist(), strict=True))

    def _column(self, name: str) -> Any:
        return self.run.assignments.table[name][self.at].as_py()

    def _fields(self) -> Iterator[str]:
        own = {n: s for n, s in self._similarity.items() if n not in RESERVED_NAMES}
        alike = FieldType.alike_from
        for opening, names in (
            ("They agree in", [n for n, s in own.items() if s == 1]),
            ("They are alike in", [f"{n} ({s:.2f})" for n, s in own.items() if alike <= s < 1]),
            ("They differ in", [n for n, s in own.items() if s < alike]),
            ("One or both lack", [n for n, s in own.items() if np.isnan(s)]),
        ):
            if names:
                yield f"{opening} {listed(names)}."
        if find(self.run.swapped, self._pair.keys)[0] >= 0:
            for swap in self.run.job.swaps or []:
                if any(np.isclose(own.get(name, 0), SWAPPED) for name in swap):
                    yield f"{listed(swap)} are swapped in one record, and were compared crosswise."
        if self.run.sorter.weighs_context and self._similarity.get(MOVED) == 1:
            yield "Another link joins their two addresses, as if the household had moved."
        if self.run.sorter.weighs_context and self._similarity.get(MAY_CHANGE) in (0, 1):
            often = "often" if self._similarity[MAY_CHANGE] else "seldom"
            yield f"Such people {often} change surname."
        if self.run.job.method in ("electre", "two-stage"):
            yield from self._weightless([name for name, s in own.items() if not np.isnan(s)])

    def _weightless(self, known: list[str]) -> Iterator[str]:
        sorter = self.run.sorter
        shares = zip(sorter.electre.names, sorter.shares, strict=False)
        weighed = {name for name, share in shares if share >= NEGLIGIBLE}
        left = [n for n in known if weighed.isdisjoint((n, f"{n} similarity"))]
        for group in (group for group in sorter.weights.groups if group.name in weighed):
            if sorter.weighs_context and (within := [n for n in left if n in group.fields]):
                yield f"The model weighs {listed(within)} only as part of {group.name}."
                left = [name for name in left if name not in within]
        if left:
            yield f"The model gives no weight to {listed(left)}."

    def _vetoes(self) -> Iterator[str]:
        for veto in self.run.sorter.vetoes:
            known = {n: s for n in veto.fields if not np.isnan(s := self._similarity[n])}
            if not known or max(known.values()) >= veto.threshold - 1e-6:
                continue
            name = f"Your {veto.name}" if veto.stated else f"The veto on the {veto.name}"
            if equal := [n for n in veto.unless if self._similarity[n] == 1]:
                yield f"{name} is lifted, as they have the same {equal[0]}."
                continue
            field = max(known, key=known.__getitem__)
            barred = "a match" if veto.bars == "match" else "both match and possible"
            yield (
                f"{name} bars {barred}: {field} is {known[field]:.2f} alike, "
                f"and must be at least {veto.threshold:g}."
            )

    def _decision(self) -> Iterator[str]:
        method, reason = self.run.job.method, self._column("reason")
        sorted_as = A_CLASS[self._sorted(self._pair.vectors, self._context)[0]]
        sorter, name = self.run.sorter, METHODS[method]
        if reason == "sorter":
            criteria = sorter.criteria(self._pair.vectors, np.array([self._context]))
            unvetoed = sorter.unvetoed.assign(criteria, sorter.rule)[0]
            if name == "Electre Tri" and A_CLASS[unvetoed] != sorted_as:
                yield f"Decided by that veto, which makes it {sorted_as}."
                yield f"Without it, {name} would make it {A_CLASS[unvetoed]}."
            else:
                yield f"Decided by {name}, which makes it {sorted_as}."
        elif reason in REASONS:
            step, _, cause = reason.partition(": ")
            final = A_CLASS[CLASSES.index(self._column("class"))]
            yield f"{name[0].upper()}{name[1:]} makes it {sorted_as}."
            if final == sorted_as:
                yield f"The {step} step leaves it so: {cause}."
            else:
                yield f"Decided by the {step} step, which makes it {final}: {cause}."
        else:
            yield f"Decided by {reason}. That overrules {name} and any veto, by which"
            yield f"it would be {sorted_as}."

    def _others(self) -> Iterator[str]:
        """The rivals and the cluster's other members, which are what context stands for."""
        run, pairs = self.run, self.run.candidates
        a, b = int(self._pair.left[0]), int(self._pair.right[0])
        if run.context.rivalled:
            rivals = [
                f"{name_of(run, pairs.left[at])} with {name_of(run, pairs.right[at])} "
                f"(probability {run.assignments['probability'][at]:.2f})"
                for at in self._rivals()
            ]
            yield f"It competes with {listed(rivals)}." if rivals else "It has no likely rival."
        if run.context.clustered:
            yield from entity_sentences(run, a, b)
            if self._parted_by_veto():
                yield "Your veto keeps their entities apart, so the probability is under a half."
        if run.sorter.weighs_context and (run.context.rivalled or run.context.clustered):
            yield f"Context, or what other pairs say, adds {self._context:+z.1f} to its log-odds."

    def _parted_by_veto(self) -> bool:
        run, pairs = self.run, self.run.candidates
        one, other = run.clusters[[self._pair.left[0], self._pair.right[0]]]
        left, right = run.clusters[pairs.left], run.clusters[pairs.right]
        between = ((left == one) & (right == other)) | ((left == other) & (right == one))
        return bool(one != other and run.sorter.weights.forbidden(pairs.vectors[between]).any())

    def _rivals(self) -> Ints:
        """The strongest other pairs that fill one of this pair's two slots."""
        run, pairs = self.run, self.run.candidates
        records = [self._pair.left[0], self._pair.right[0]]
        near = np.flatnonzero(np.isin(pairs.left, records) | np.isin(pairs.right, records))
        slots = run.context.slots(pairs.left[near], pairs.right[near])
        shared = np.logical_or.reduce([side == side[near == self.at] for side in slots])
        probability, matched = run.assignments["probability"][near], run.classes[near] == MATCH
        blamed = self._column("reason").startswith("one-to-one")
        strong = shared & (near != self.at) & ((probability >= 0.005) | matched | blamed)
        return near[strong][np.argsort(-probability[strong], kind="stable")[:MOST_NAMED]]

    def _changes(self) -> Iterator[str]:
        """One field at a time is made equal or wholly different, with context as it is."""
        reason = self._column("reason")
        if reason != "sorter":
            cause = "this pair or the others" if reason in REASONS else "this pair"
            yield f"A clerk's verdict on {cause} could change that."
            return
        vectors, now = self._pair.vectors, CLASSES.index(self._column("class"))
        fields = [at for at, name in enumerate(vectors.names) if name not in RESERVED_NAMES]
        found = False
        for grade, change in ((EXACT, "agreed"), (0, "differed wholly")):
            outcomes = np.repeat(vectors.outcomes, len(fields), axis=1)
            tried = fields, range(len(fields))
            outcomes[tried] = outcomes[tried] % RARITIES + grade * RARITIES
            classes = self._sorted(Vectors(vectors.names, outcomes), self._context)
            for other in sorted({*classes.tolist()} - {now}):
                names = [vectors.names[fields[at]] for at in np.flatnonzero(classes == other)]
                yield f"It would be {A_CLASS[other]} if {listed(names, 'or')} {change}."
                found = True
        if not found:
            yield "No one field could change its class."
        alone = self.run.context.lift + self.run.context.shift
        if (other := self._sorted(vectors, alone)[0]) != now:
            yield f"Without the other pairs it would be {A_CLASS[other]}."

    @property
    def _context(self) -> float:
        return float(self._column("context"))

    def _sorted(self, vectors: Vectors, context: float) -> Ints:
        """The deciding method's classes for these vectors, in this context."""
        sorter, method = self.run.sorter, self.run.job.method
        baseline, added = sorter.weights.baseline.log_odds(vectors), np.full(len(vectors), context)
        own: Floats = baseline
        if (
            method == "classifier"
        ):  # One that was loaded is gone, so its log-odds stay as they were.
            stored = np.full(len(vectors), self._column("own"))
            own = sorter.classifier(vectors) if sorter.classifier else stored
        scores = Scores(baseline, own, added.astype(np.float32), own + added, own, None)
        records = np.zeros(len(vectors), np.int32)
        pairs = Candidates(records, records, records.astype(np.uint8), vectors)
        return assign(pairs, sorter, method, scores, Known.none(), 0)["class"]


def entity_sentences(run: Result, a: int, b: int) -> Iterator[str]:
    """Who else is in the two records' entities."""
    together = run.clusters[a] == run.clusters[b]
    for record in (a,) if together else (a, b):
        members = np.setdiff1d(np.flatnonzero(run.clusters == run.clusters[record]), (a, b))
        names = [name_of(run, member) for member in members[:MOST_NAMED].tolist()]
        names += [f"{len(members) - MOST_NAMED:,} more"] * (len(members) > MOST_NAMED)
        if together:
            yield f"They are in one entity{f', with {listed(names)}' if names else ''}."
        elif names:
            yield f"{name_of(run, record)} is in another entity, with {listed(names)}."


def name_of(run: Result, record: int) -> str:
    """Its id, after its file's name if another file may have that id too."""
    row = int(run.roster.rows[record])
    id, source = run.roster.ids[row].as_py(), run.roster.sources(np.array([row]))[0].as_py()
    return id if len(run.roster.names) == 1 else f"{id} of {source}"


def listed(names: Sequence[str], word: str = "and") -> str:
    """
    >>> listed(["sex", "surname", "street"])
    'sex, surname and street'
    """
    return f" {word} ".join(filter(None, (", ".join(names[:-1]), names[-1])))
