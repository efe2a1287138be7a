"""Comparators of words, n-grams and lists, against naive oracles."""

import math
from collections import Counter

import pytest

from linkage import InputError


def grams(text, size):
    return [text[at : at + size] for at in range(len(text) - size + 1)]


def cosine(a, b):
    return sum(a[t] * b.get(t, 0) for t in a) / math.hypot(*a.values()) / math.hypot(*b.values())


@pytest.mark.parametrize(
    ("name", "emphasis", "terms"),
    [("tfidf", 1, str.split), ("tfidf_ngrams", 1.5, lambda v: grams(f" {v.replace(' ', '')} ", 3))],
)
def test_tfidf(agrees, phrases, name, emphasis, terms):
    values = phrases + phrases[:5]  # A repeated value counts once for each record.
    holders = Counter(term for value in values for term in set(terms(value)))

    def weights(value):
        return {
            term: (1 + math.log(count))
            * math.log((len(values) + 2) / (holders[term] + 1)) ** emphasis
            for term, count in Counter(terms(value)).items()
        }

    agrees(name, values, lambda a, b: cosine(weights(a), weights(b)))


def test_containment(agrees, phrases):
    def terms(value):
        return Counter(grams(f" {value.replace(' ', '')} ", 3))

    holders = Counter(term for value in phrases for term in terms(value))

    def weights(value):
        return {
            term: (1 + math.log(count)) * math.log((len(phrases) + 2) / (holders[term] + 1)) ** 1.5
            for term, count in terms(value).items()
        }

    def oracle(a, b):
        ours, theirs = weights(a), weights(b)
        lesser = min(math.hypot(*ours.values()), math.hypot(*theirs.values()))
        most = 0.94 if {*a.split()} - {*b.split()} and {*b.split()} - {*a.split()} else 0.99
        return a == b or min(sum(ours[t] * theirs.get(t, 0) for t in ours) / lesser**2, most)

    agrees("containment", phrases, oracle)


def test_tf_cosine(agrees, phrases):
    agrees("tf_cosine", phrases, lambda a, b: cosine(Counter(a.split()), Counter(b.split())))


def test_jaccard(agrees, pair, phrases):
    agrees(
        "jaccard",
        phrases,
        lambda a, b: len({*a.split()} & {*b.split()}) / len({*f"{a} {b}".split()}),
    )
    assert pair("jaccard", "ann ; bo", "cy ; di") == 0


@pytest.mark.parametrize("size", [2, 3])
@pytest.mark.parametrize(
    ("divisor", "divide"), [("mean", lambda a, b: (a + b) / 2), ("shorter", min), ("longer", max)]
)
def test_ngrams(agrees, phrases, size, divisor, divide):
    def oracle(a, b):
        ours, theirs = set(grams(a, size)), set(grams(b, size))
        return a == b or len(ours & theirs) / (divide(len(ours), len(theirs)) or 1)

    agrees("ngrams", phrases, oracle, size=size, divisor=divisor)


def test_mutual_friends_counts_whole_names_once(agrees):
    lists = ["ann lee ; bo wu ; cy", "ann wu ; bo lee", "cy ; cy ; bo wu", "a ; b ; c ; d ; cy"]

    def oracle(a, b):
        return min(math.log(1 + len({*a.split(" ; ")} & {*b.split(" ; ")}), 4), 1)

    agrees("mutual_friends", lists, oracle, most=3)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("ngrams", {"size": 0}),
        ("ngrams", {"size": "2"}),
        ("ngrams", {"divisor": "union"}),
        ("mutual_friends", {"most": 0}),
        ("lcs", {"shortest": 0}),
    ],
)
def test_a_wrong_option_is_named(grid, name, options):
    with pytest.raises(InputError, match=next(iter(options))):
        grid(name, ["ann", "anne"], **options)
