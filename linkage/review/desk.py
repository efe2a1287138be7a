"""Hand out the pairs of a queue, each to one clerk, and take their verdicts."""

import time
from collections import defaultdict

import numpy as np

from linkage.arrays import Ints, Mask, find, pair_keys
from linkage.errors import InputError, suggest
from linkage.review import queues
from linkage.review.material import Material
from linkage.review.verdicts import MATCH, UNDO, Verdicts

QUEUES = ("all", "sample", "possible", "teach", "unsure")
HOLD_SECONDS = 15 * 60
OPEN, ERASED = -1, -2  # The class of a pair that has no verdict, and of one that lost a record.


class Desk:
    """Pairs are numbered by their place here. A *seat* is one open page, and holds one pair."""

    def __init__(self, material: Material, queue: str = "all") -> None:
        self.material = material
        sample, standing = material.sample(), material.standing()
        wanted = queues.distinct(*self._queues(queue, sample, standing))
        judged = pair_keys(standing.rows_a, standing.rows_b)
        pairs = queues.distinct(wanted, judged)  # Earlier verdicts can still be undone.
        self.rows_a, self.rows_b = pairs >> 32, pairs & 0xFFFFFFFF
        self.blind = np.isin(pairs, sample)

        order = np.argsort(pairs)
        numbers = order[find(pairs[order], judged)]
        self.classes = np.full(len(pairs), OPEN)
        self.classes[numbers] = standing.classes
        # A sample needs all its verdicts, and only a new verdict ends a conflict.
        self.needed = self.blind | (self.classes != OPEN)
        if queue == "unsure":
            self.classes[: len(wanted)] = OPEN
        self.history: dict[str, list[int]] = defaultdict(list)
        for number, reviewer in zip(numbers, standing.reviewers, strict=True):
            if self.classes[number] != OPEN:
                self.history[reviewer].append(int(number))

        # Pairs that share a slot are rivals: at most one of them is a match.
        filled = material.roster.slots(self.rows_a, self.rows_b, material.mode)
        self.slots = np.unique(filled, return_inverse=True)[1].reshape(filled.shape)
        self.held: dict[str, tuple[int, float]] = {}

    def waiting(self) -> Mask:
        """Pairs with no verdict, less those that a rival's match has answered."""
        answered = self._rivals_of(np.flatnonzero(self.classes == MATCH)) & ~self.needed
        return (self.classes == OPEN) & ~answered

    def take(self, seat: str) -> int | None:
        """The seat's pair: the one that it has, or else the first that no other seat holds."""
        while seat not in self.held or not self.holds(seat, self.held[seat][0]):
            self.leave(seat)
            recent = time.monotonic() - HOLD_SECONDS
            busy = np.array([pair for pair, since in self.held.values() if since > recent], int)
            free = np.flatnonzero(self.waiting() & ~self._rivals_of(busy))
            if len(free) == 0:
                return None
            self._hold(seat, int(free[0]))
        return self.held[seat][0]

    def holds(self, seat: str, pair: int) -> bool:
        return seat in self.held and self.held[seat][0] == pair and self._is_there(pair)

    def leave(self, seat: str) -> None:
        self.held.pop(seat, None)

    def judge(self, seat: str, reviewer: str, verdict: int) -> None:
        """Record a verdict on the seat's pair. Nothing changes here unless it reaches the disk."""
        pair = self.held[seat][0]
        self._record(pair, verdict, reviewer)
        self.classes[pair] = verdict
        self.history[reviewer].append(pair)
        self.leave(seat)

    def undo(self, seat: str, reviewer: str) -> bool:
        """Withdraw the reviewer's last verdict, if there is one, and give the seat that pair."""
        while self.history[reviewer] and not self._is_there(self.history[reviewer][-1]):
            self.history[reviewer].pop()
        if not self.history[reviewer]:
            return False
        pair = self.history[reviewer][-1]
        self._record(pair, UNDO, reviewer)
        self.history[reviewer].pop()
        self.classes[pair] = OPEN
        self._hold(seat, pair)
        return True

    def _queues(self, name: str, sample: Ints, standing: Verdicts) -> list[Ints]:
        material = self.material
        match name:
            case "all":
                return [sample, material.queue("possible")]
            case "sample" if len(sample) == 0:
                raise InputError(
                    f"{material.folder} has no sample. Draw one with `linkage sample`."
                )
            case "sample":
                return [sample]
            case "possible":
                return [material.queue("possible")]
            case "teach":
                return [material.queue("teach"), material.queue("possible")]
            case "unsure":
                return [queues.unsettled(standing, material.mode)]
        raise InputError(f"There is no queue {name!r}. {suggest(name, QUEUES)}")

    def _is_there(self, pair: int) -> bool:
        if not self.material.has(self.rows_a[pair], self.rows_b[pair]):
            self.classes[pair] = ERASED
        return bool(self.classes[pair] != ERASED)

    def _hold(self, seat: str, pair: int) -> None:
        self.held = {other: held for other, held in self.held.items() if held[0] != pair}
        self.held[seat] = pair, time.monotonic()

    def _record(self, pair: int, verdict: int, reviewer: str) -> None:
        rows = self.rows_a[[pair]], self.rows_b[[pair]]
        self.material.record(*rows, np.array([verdict]), [reviewer])

    def _rivals_of(self, pairs: Ints) -> Mask:
        """These pairs too."""
        taken = np.zeros(self.slots.size, bool)
        taken[self.slots[:, pairs]] = True
        return taken[self.slots[0]] | taken[self.slots[1]]
