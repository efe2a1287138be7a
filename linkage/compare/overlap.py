"""Comparators that count what two values share: words, n-grams or friends."""

from collections.abc import Callable

import numpy as np
import pyarrow.compute as pc

from linkage.arrays import Floats, Ints
from linkage.clean.column import Column
from linkage.compare.options import require_count
from linkage.compare.registry import Scorer, register
from linkage.compare.tokens import bags, dot_products, ngrams
from linkage.errors import InputError, suggest

DIVISORS: dict[str, Callable[[Ints, Ints], np.ndarray]] = {
    "mean": lambda a, b: (a + b) / 2,
    "shorter": np.minimum,
    "longer": np.maximum,
}
BETWEEN_ITEMS = " ; "


@register("ngrams")
def shared_ngrams(column: Column, size: int = 2, divisor: str = "mean") -> Scorer:
    """The distinct character n-grams in common, over the mean, shorter or longer value's."""
    require_count("size", size, 10)
    if divisor not in DIVISORS:
        raise InputError(f"There is no divisor {divisor!r}. {suggest(str(divisor), DIVISORS)}")
    shared, sizes = _sets(column, *ngrams(column, size))
    divide = DIVISORS[divisor]
    return lambda left, right: shared(left, right) / divide(sizes[left], sizes[right]).clip(1)


@register("jaccard")
def jaccard(column: Column) -> Scorer:
    """The words in both values, over the words in either."""
    shared, sizes = _sets(column, *_words(column))

    def score(left: Ints, right: Ints) -> Floats:
        both = shared(left, right)
        return both / (sizes[left] + sizes[right] - both)

    return score


@register("tf_cosine")
def tf_cosine(column: Column) -> Scorer:
    """The cosine of word counts."""
    owners, terms, counts = bags(*_words(column))
    lengths = np.sqrt(np.bincount(owners, counts**2))
    dot = dot_products(column, owners, terms, counts / lengths[owners])
    return lambda left, right: np.minimum(dot(left, right), 1)


@register("mutual_friends", reflexive=False)
def mutual_friends(column: Column, most: int = 1000) -> Scorer:
    """How many items two lists share, on a logarithmic scale that reaches 1 at `most`."""
    require_count("most", most, 10**7)
    shared, _ = _sets(column, *_pieces(column, BETWEEN_ITEMS))
    return lambda left, right: np.minimum(np.log1p(shared(left, right)) / np.log1p(most), 1)


def _words(column: Column) -> tuple[Ints, Ints]:
    unmarked = pc.replace_substring(column.values, BETWEEN_ITEMS, " ")
    return _pieces(Column(unmarked, column.codes), " ")


def _pieces(column: Column, separator: str) -> tuple[Ints, Ints]:
    """How many pieces each value has, and a number for each piece, end to end."""
    pieces = pc.split_pattern(column.values, separator)
    return np.diff(pieces.offsets), Column.of(pieces.flatten()).codes


def _sets(column: Column, sizes: Ints, terms: Ints) -> tuple[Scorer, Ints]:
    """A counter of the distinct terms that pairs share, and how many each value has."""
    owners, terms, _ = bags(sizes, terms)
    shared = dot_products(column, owners, terms, np.ones(len(terms)))
    return shared, np.bincount(owners, minlength=len(sizes))
