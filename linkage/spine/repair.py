"""Make entities true again after they have lost records, or a clerk has judged some."""

import numpy as np

from linkage.arrays import Floats, Ints, find, pair_keys
from linkage.classify.known import CERTAIN, MATCH, NONMATCH, POSSIBLE
from linkage.spine import identifiers, index, models
from linkage.spine.comparing import Comparison
from linkage.spine.database import LISTED, Store, as_list
from linkage.spine.grouping import Pairs, merge_groups, neighbours
from linkage.spine.identifiers import Members
from linkage.spine.verdicts import Merger, VerdictLog
from linkage.spine.versions import Versions

REACH = 30  # In a larger entity, a version is compared only with so many that came after it.
ENTITIES_AT_ONCE = 50_000
BY_VERDICT = "a clerk's verdict"


def regroup(store: Store, entities: Ints, cause: str) -> None:
    """Split each entity into the parts that its matches and verdicts still hold together."""
    verdicts, entities = VerdictLog.read(store).standing(), np.unique(entities)
    for start in range(0, len(entities), ENTITIES_AT_ONCE):
        some = entities[start : start + ENTITIES_AT_ONCE]
        versions, members = Versions.of_entities(store, some), Members.of(store, some)
        versions = versions[np.argsort(versions.numbers)]
        records, first = np.unique(versions.records, return_index=True)
        groups = _parts(store, versions, verdicts)[first][find(records, members.records)]
        identifiers.move(store, members, identifiers.inherit(store, members, groups), cause)


def _parts(store: Store, versions: Versions, verdicts: VerdictLog) -> Ints:
    """Each pair is weighed as the delivery of its later version was."""
    groups: Ints
    records, first, groups = np.unique(versions.records, return_index=True, return_inverse=True)

    def judged(verdict: int) -> Pairs:
        chosen = verdicts.of_class(verdict)
        at = find(records, chosen.records[:, chosen.together])
        left, right = first[at[:, at.min(axis=0) >= 0]]
        return left, right

    left, right = neighbours(np.arange(len(versions)), versions.entities, REACH)
    how = [step.matching for step in store.steps]
    later = versions.steps[right] - 1
    numbers, between, within = np.array([(m.model, m.prior, m.prior_within) for m in how])[later].T
    priors = np.where(versions.steps[left] == versions.steps[right], within, between)
    (kept, sureness), matched = _plain_matches(store, versions), judged(MATCH)
    forced = np.hstack([matched, kept])
    urgency = CERTAIN + np.append(np.full(len(matched[0]), 2), sureness)
    for number in np.unique(numbers).astype(int).tolist():
        # A first delivery that was said to have no duplicates was matched by no model.
        model = models.load(store, number) if number else models.in_use(store)[0]
        own = numbers == number
        a, b = np.hstack([forced, (left[own], right[own])])
        shifts = np.append(urgency, priors[own] - model.prior)
        comparison = Comparison(store, model, versions)
        groups, found = merge_groups(comparison, groups, (a, b), shifts, judged(NONMATCH))
        for links in found:
            links.save(store, model, versions.numbers)
    return groups


def _plain_matches(store: Store, versions: Versions) -> tuple[Ints, Floats]:
    """The matches that rest on their two versions alone still hold. With their probabilities."""
    rows = store.rows(
        f"select a, b, probability from links where a in {LISTED} and class = ? and compared = 1",
        *(as_list(versions.numbers), MATCH),
    )
    *sides, probability = np.array(rows).reshape(-1, 3).T
    pairs = find(versions.numbers, np.array(sides, np.int64))
    inside = (pairs.min(axis=0) >= 0) & np.equal(*versions.entities[pairs])
    return pairs[:, inside], probability[inside]


def obey_verdicts(store: Store) -> list[str]:
    """Split and merge until the entities agree with the verdicts. A nonmatch outweighs matches."""
    log, catalog = VerdictLog.read(store), store.catalog
    if len(log.numbers) == 0:
        return []
    verdicts = log.standing()
    # A match that was applied and is now withdrawn may be all that holds its entity together.
    applied = log[log.numbers <= catalog.last_verdict].standing().of_class(MATCH)
    withdrawn = applied[~np.isin(applied.keys, verdicts.of_class(MATCH).keys)]
    doubted = np.concatenate(
        [some.entities[0, some.together] for some in (verdicts.of_class(NONMATCH), withdrawn)]
    )
    with index.updating(store, doubted):
        regroup(store, doubted, BY_VERDICT)
    verdicts = VerdictLog.read(store).standing()
    merger = Merger(verdicts)
    refused = sum(not merger.merge(*two) for two in verdicts.of_class(MATCH).entities.T.tolist())
    with index.updating(store, np.array([*merger.retired.items()], np.int64)):
        identifiers.merge(store, merger.retired, BY_VERDICT)
    catalog.last_verdict = int(log.numbers[-1])
    return [
        f"{refused:,} match verdicts join no entities, as a nonmatch verdict keeps those apart. "
        "Settle them with `linkage review --queue unsure`."
    ] * bool(refused)


def doubtful_links(store: Store, step: int | None = None) -> Ints:
    """The two records of each link that waits for review, the likeliest first.

    One pair stands for all between two entities, and a verdict on any of them answers it.
    With `step`, only that step's links are given.
    """
    *records, ours, theirs = store.integers(
        "select first.record, second.record, first.entity, second.entity from links "
        "cross join versions first on first.version = a "
        "cross join versions second on second.version = b "
        f"where class = {POSSIBLE} and not (first.withdrawn or second.withdrawn) "
        "and links.step between ? and ? order by probability desc, a, b",
        *((step, step) if step else (1, len(store.steps))),
    )
    keys = pair_keys(*np.sort([ours, theirs], axis=0))
    judged = pair_keys(*np.sort(VerdictLog.read(store).standing().entities, axis=0))
    at = np.sort(np.unique(keys, return_index=True)[1])
    at = at[(ours != theirs)[at] & ~np.isin(keys[at], judged)]
    return np.sort(records, axis=0)[:, at]
