"""The character kernels against RapidFuzz, and names against naive oracles."""

import numpy as np
import pytest
from rapidfuzz.distance import OSA, Jaro, JaroWinkler, Levenshtein

from linkage.compare.people import INITIAL, NICKNAME, PART

PEERS = {"levenshtein": Levenshtein, "edit": OSA, "jaro_winkler": JaroWinkler}


def misspellings(alphabet, length):
    """One string with typos, and with neighbours swapped on either side of each band of 64."""
    random = np.random.default_rng(length)
    word = "".join(random.choice([*alphabet], length))
    values = [word, word[::-1], word[: length // 2 + 1]]
    for at in {0, 62, 63, 64, 127, *random.integers(length, size=6)} & set(range(length - 1)):
        head, tail = values[-1][:at], word[at + 2 :]
        values += [head + alphabet[0] + word[at:], word[:at] + word[at + 1] + word[at] + tail]
        values += [word[:at] + word[at + 1 :]]
    return values


@pytest.mark.parametrize("name", PEERS)
@pytest.mark.parametrize("alphabet", ["ab", "abcdefghij", "éж李𠮷😀 "])
def test_kernels_agree_with_rapidfuzz(agrees, name, alphabet):
    values = [v for n in (1, 2, 5, 9, 63, 64, 65, 128, 129, 200) for v in misspellings(alphabet, n)]
    if name == "jaro_winkler":  # At a Jaro of just 0.7, rounding decides whether a prefix counts.
        values = [a for a in values if all(abs(Jaro.similarity(a, b) - 0.7) > 1e-9 for b in values)]
    agrees(name, values, PEERS[name].normalized_similarity)


def test_winklers_published_examples(pair):
    assert pair("jaro_winkler", "martha", "marhta") == 0.9611
    assert pair("jaro_winkler", "dixon", "dicksonx") == 0.8133


def test_exact(agrees, phrases):
    agrees("exact", phrases, lambda a, b: a == b)


def spelling(a, b):
    if a != b and a[0] == b[0] and 1 in (len(a), len(b)):
        return INITIAL
    return (OSA.normalized_similarity(a, b) + JaroWinkler.normalized_similarity(a, b)) / 2


def best_words(a, b):
    """Each word's best score, from the shorter name. With equal lengths, either may serve."""
    ways = [(x.split(), y.split()) for x, y in ((a, b), (b, a))]
    return [[max(spelling(w, v) for v in y) for w in x] for x, y in ways if len(x) <= len(y)]


def name_scores(a, b):
    return [max(spelling(a, b), PART * min(best)) for best in best_words(a, b)]


def full_name_scores(a, b):
    return [
        max(
            0.98 * (np.mean(best) + min(best)) / 2 * (1 if len(best) > 1 else INITIAL),
            OSA.normalized_similarity(a, b) ** 2,
        )
        for best in best_words(a, b)
    ]


@pytest.mark.parametrize(
    ("name", "oracle"), [("name", name_scores), ("full_name", full_name_scores)]
)
def test_names_agree_with_an_oracle(grid, phrases, name, oracle):
    for (i, j), score in np.ndenumerate(grid(name, phrases)):
        assert pytest.approx(score, abs=1e-5) in oracle(phrases[i], phrases[j])


def test_nicknames_count_for_given_names_only(pair):
    assert pair("given_name", "william", "bill") == NICKNAME
    assert pair("given_name", "mary elizabeth", "betty") == PART * NICKNAME
    assert pair("name", "william", "bill") == spelling("william", "bill")
