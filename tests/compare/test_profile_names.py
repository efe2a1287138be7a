"""The profile-matching paper's worked values, and oracles for its name features."""

import math
import zlib
from difflib import SequenceMatcher

import pytest

from linkage import InputError


@pytest.mark.parametrize(
    ("name", "a", "b", "published"),
    [
        ("soundex", "smith", "smythe", 1),
        ("soundex", "olga", "olgit", 0),
        ("soundex_difference", "olga", "olgit", 3 / 4),
        ("lcs", "gail west", "vest abigail", 7 / 10.5),
        ("levenshtein", "kitten", "sitting", 1 - 3 / 7),
        ("edit", "kitten", "sitting", 1 - 3 / 7),
    ],
)
def test_the_papers_worked_values(pair, name, a, b, published):
    assert pair(name, a, b) == published


def test_names_in_other_scripts_do_not_all_sound_alike(pair):
    assert pair("soundex", "иванов", "ильин") == 0
    assert pair("soundex_difference", "李", "王") == 0


@pytest.mark.parametrize("shortest", [1, 2, 3])
def test_lcs(agrees, phrases, shortest):
    def oracle(*pair):
        (a, b), struck = sorted(pair), 0
        while (found := SequenceMatcher(None, a, b).find_longest_match()).size >= shortest:
            i, j, size = found
            a, b = a[:i] + "<" * size + a[i + size :], b[:j] + ">" * size + b[j + size :]
            struck += size
        return pair[0] == pair[1] or 2 * struck / (len(a) + len(b))

    agrees("lcs", phrases, oracle, shortest=shortest)


def test_compression(agrees, phrases):
    def oracle(*pair):
        a, b, both = (
            len(zlib.compress(t.encode(), wbits=-15)) for t in (*pair, "".join(sorted(pair)))
        )
        return pair[0] == pair[1] or max(1 - (both - min(a, b)) / max(a, b), 0)

    agrees("compression", phrases, oracle)


def test_vmn(agrees, pair, phrases):
    def word(*words):
        short, long = sorted(words, key=len)
        return long.startswith(short) * len(short) / len(long)

    def oracle(a, b):
        best = [max(word(w, v) for v in y.split()) for x, y in ((a, b), (b, a)) for w in x.split()]
        return sum(best) / len(best)

    agrees("vmn", phrases, oracle)
    assert pair("vmn", "john smith", "smith john") == 1
    assert pair("vmn", "j smith", "john smith") == 0.625


def test_name_frequency_in_the_records(grid):
    scores = grid("name_frequency", ["ann"] * 3 + ["bo", "cy"])
    expected = [1 - math.log(3, 5), 1 - math.log(2, 5), 1]
    assert [scores[0, 1], scores[0, 3], scores[3, 4]] == pytest.approx(expected)


def test_name_frequency_from_the_users_table(pair, tmp_path):
    path = tmp_path / "names.csv"
    path.write_text("Name,Count\nJohn Smith,17000\nJOHN SMITH,204\nOthers,99982796\n")
    rarity = 1 - math.log((17_204 + 1) / 2, 100_000_000)
    assert pair("name_frequency", "john smith", "unlisted", table=path) == rarity
    path.write_text("name,count\nJohn Smith,17.204\n")
    with pytest.raises(InputError, match="count is unusable"):
        pair("name_frequency", "john smith", "unlisted", table=path)
