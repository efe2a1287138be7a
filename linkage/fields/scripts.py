"""Scripts, and a Latin spelling in which two romanisations of a name mostly meet."""

from collections import Counter
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc
from anyascii import anyascii

from linkage.fields.spelling import Texts, replacing, where

Rules = tuple[tuple[str, str], ...]

# Romanisations differ in these: Yuriy, Iurii and Jurij; Mikhail and Michail; Alexei and Aleksey.
ALPHABET: Rules = (
    ("x", "ks"), ("ph", "f"), ("[cq]", "k"), ("k+h", "h"), ("w", "v"), ("[jy]", "i"),
    ("ou", "u"), (r"(^|[ aeiou])ie", r"\1e"),
    *((f"{letter}{letter}+", letter) for letter in "abdefgiklmnoprstvz"),
)  # fmt: skip
# These scripts write few vowels, so only consonants can be compared.
ABJAD: Rules = (*ALPHABET, (r"\b(al|el) ?(\w\w)", r"\2"), (r"\B[aeiouv]+|\Bh\b", ""),
                (r"\b[aeiou]", "a"))  # fmt: skip
# Syllables are written apart or together at whim.
SYLLABLES: Rules = ((r"([a-z]) ([a-z])", r"\1\2"),) * 2
HANGUL: Rules = (
    (r"^(lee|yi|rhee)$", "i"), ("^park$", "bag"), ("^choi$", "choe"), *SYLLABLES,
    ("k", "g"), ("p", "b"), ("t", "d"), ("ch", "j"), ("sh", "s"), ("r", "l"), ("ee", "i"),
    ("^woo", "u"), ("eo|eu|oo|ou", "u"), ("([aeiou])h$", r"\1"),
)  # fmt: skip
RULES: dict[str, Rules] = {
    **dict.fromkeys(("Cyrillic", "Greek", "Armenian", "Georgian", "Thai"), ALPHABET),
    **dict.fromkeys(("Devanagari", "Bengali", "Tamil", "Ethiopic"), ABJAD),
    **dict.fromkeys(("Arabic", "Hebrew"), ABJAD),
    **dict.fromkeys(("Han", "Hiragana", "Katakana"), SYLLABLES),
    "Hangul": HANGUL,
}
LEAST_SHARE = 0.1  # Of a file's values. Fewer are not worth the names that romanising merges.


def script_to_romanise(files: Iterable[Texts]) -> str | None:
    """The commonest script other than Latin, if one field's values are in more than one.

    >>> script_to_romanise([pa.array(["Иван"]), pa.array(["Ivan"])])
    'Cyrillic'
    >>> script_to_romanise([pa.array(["Иван"]), pa.array(["Пётр"])])
    """
    shares: Counter[str] = Counter()
    for values in files:
        counts = _script_counts(values)
        for script, count in counts.items():
            if count >= LEAST_SHARE * counts.total():
                shares[script] += 1000 * count // counts.total()
    foreign = sorted(shares.keys() - {"Latin"}, key=lambda script: (-shares[script], script))
    # Japanese mixes three scripts in one file.
    return foreign[0] if foreign and len({RULES.get(script) for script in shares}) > 1 else None


def main_script(values: Texts) -> str | None:
    return next((script for script, _ in _script_counts(values).most_common(1)), None)


def romanised(values: Texts) -> Texts:
    def change(some: Texts) -> Texts:
        # anyascii marks some letters with a backtick, which would split the word.
        return pa.array(anyascii(value).replace("`", "") for value in some.to_pylist())

    return where(pc.invert(pc.string_is_ascii(values)), values, change)


def by_sound(values: Texts, script: str) -> Texts:
    """Merge the spellings of cleaned Latin values that stand for one spelling in the script.

    >>> by_sound(pa.array(["yuriy", "iurii", "jurij"]), "Cyrillic").to_pylist()
    ['iuri', 'iuri', 'iuri']
    """
    for pattern, replacement in RULES[script]:
        values = replacing(pattern, replacement)(values)
    return values


def _script_counts(values: Texts) -> Counter[str]:
    counts: Counter[str] = Counter()
    if pc.string_is_ascii(values).false_count:
        for script in RULES:
            written = pc.match_substring_regex(values, rf"\p{{{script}}}")
            counts[script], values = written.true_count, values.filter(pc.invert(written))
    counts["Latin"] = pc.match_substring_regex(values, "[A-Za-z]").true_count
    return +counts
