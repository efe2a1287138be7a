"""Flag a delivery whose quality or link rate is far from that of the earlier ones."""

from collections.abc import Iterator

from linkage.spine.catalog import Step

LEAST_GAP = 0.1  # Between two shares. A smaller one may be real, but calls for no alarm.
LEAST_Z = 4.0

Counts = tuple[float, int]  # How many, and out of how many.


def flags(earlier: list[Step], step: Step) -> list[str]:
    """It is held against its own source's deliveries, or else against all that have the measure."""
    found = []
    for measure, (count, total) in _measures(step):
        past = [(s, counts) for s in earlier for name, counts in _measures(s) if name == measure]
        own = [counts for s, counts in past if s.source == step.source]
        before = [*map(sum, zip(*(own or [counts for _, counts in past]), strict=True))]
        if before and _far_apart((count, total), (before[0], int(before[1]))):
            found.append(
                f"{count / total:.0%} of {measure}, against {before[0] / before[1]:.0%} in "
                f"{'earlier deliveries of ' + step.source if own else 'the earlier deliveries'}."
            )
    return found


def _measures(step: Step) -> Iterator[tuple[str, Counts]]:
    for name, share in step.missing.items():
        yield f"the records lack {name}", (share * step.records, step.records)
    if step.agreeing and step.new_records:  # The first delivery had nothing to link to.
        yield "the new records joined an entity", (step.linked, step.new_records)
        doubts = min(step.possible, step.new_records)
        yield "the new records have a doubtful link", (doubts, step.new_records)
    for name, (agree, known) in step.agreeing.items():
        if known:
            yield f"the matches agree in {name}", (agree, known)


def _far_apart(now: Counts, before: Counts) -> bool:
    """By the z-test for two proportions: gap / sqrt(p (1 - p) (1 / n1 + 1 / n2))."""
    gap = abs(now[0] / now[1] - before[0] / before[1])
    pooled = (now[0] + before[0]) / (now[1] + before[1])
    variance = pooled * (1 - pooled) * (1 / now[1] + 1 / before[1])
    return gap >= LEAST_GAP and gap**2 > LEAST_Z**2 * variance
