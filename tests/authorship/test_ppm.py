import pickle
from collections import Counter, defaultdict
from math import log2

import numpy as np
import pyarrow as pa
import pytest

from linkage.clean.column import Column
from linkage.compare import text_grams
from linkage.compare.ppm import PPM, UNSEEN_SYMBOLS, ppm
from linkage.compare.registry import comparator
from linkage.compare.text_grams import END, spell
from linkage.errors import InputError


def naive_bits(training, text, order, alphabet):
    """PPMD with exclusion as textbooks give it, one symbol and one escape at a time."""
    followers = defaultdict(Counter)
    for symbols in ([*known, END] for known in training):
        for at, symbol in enumerate(symbols):
            for length in range(min(order, at) + 1):
                followers[tuple(symbols[at - length : at])][symbol] += 1
    bits, symbols = 0, [*text, END]
    for at, symbol in enumerate(symbols):
        excluded = set()
        for length in range(min(order, at), -1, -1):
            seen = followers[tuple(symbols[at - length : at])]
            if not seen:
                continue
            total = sum(n - 0.5 for s, n in seen.items() if s not in excluded) + len(seen) / 2
            if symbol in seen:
                bits -= log2((seen[symbol] - 0.5) / total)
                break
            bits -= log2(len(seen) / 2 / total)
            excluded |= set(seen)
        else:
            bits += log2(alphabet - len(excluded))
    return bits


def random_texts(rng, count, letters):
    return ["".join(rng.choice(list(letters), rng.integers(60))) for _ in range(count)]


@pytest.mark.parametrize("order", [0, 1, 2, 5])
@pytest.mark.parametrize("letters", ["ab", "abcdefg", "я語🙂\0"])
def test_entropy_equals_the_naive_coder(order, letters, monkeypatch):
    monkeypatch.setattr(text_grams, "BATCH_CHARACTERS", 70)
    rng = np.random.default_rng(order)
    known, unknown = random_texts(rng, 9, letters), ["", *random_texts(rng, 8, letters + "z")]
    alphabet = len(set("".join(known))) + 2
    expected = [
        [naive_bits(known[a::3], text, order, alphabet) / (len(text) + 1) for a in range(3)]
        for text in unknown
    ]
    entropy = PPM(known, np.arange(9) % 3, order).entropy(unknown)
    np.testing.assert_allclose(entropy, expected, rtol=1e-5)


def test_word_variant_equals_the_naive_coder():
    model = PPM(["To be, or not to be"], np.array([0]), variant="words")
    bits = naive_bits([["to", "be", "or", "not", "to", "be"]], ["not", "to", "go"], 5, alphabet=6)
    assert model.entropy(["Not to go!"]).item() == pytest.approx(bits / 4)


def test_reference_entropy_is_on_the_other_owners_texts():
    model = PPM(["abab", "bbcb", "cacc"], np.arange(3))
    on_others = model.entropy(["bbcb", "cacc"])[:, 0].mean()
    assert model.reference_entropy()[0] == pytest.approx(on_others)


@pytest.mark.parametrize(
    ("variant", "expected"),
    [("characters", "Zoë, 7 हिन्दी!"), ("lowercase", "zoë, 7 हिन्दी!"), ("letters", "zoë हिन्दी")],
)
def test_variants(variant, expected):
    assert spell([" Zoe\u0308,\r\n7  हिन्दी!"], variant) == [expected]


@pytest.mark.parametrize("options", [{"order": -1}, {"order": 99}, {"variant": "letter"}])
def test_bad_options_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        PPM(["a"], np.array([0]), **options)


def test_comparator_equals_the_naive_coder_whatever_else_the_column_holds():
    def bits(model, text):
        return naive_bits([model], text, 5, len(set(model)) + 1 + UNSEEN_SYMBOLS)

    values = sorted(set(random_texts(np.random.default_rng(0), 12, "abcд語")) - {""})
    left, right = np.indices((len(values), len(values))).reshape(2, -1)
    expected = [
        min(1, (bits(a, a) + bits(b, b)) / (bits(a, b) + bits(b, a)))
        for a in values
        for b in values
    ]
    score = pickle.loads(pickle.dumps(ppm(Column.of(pa.array(values)))))
    np.testing.assert_allclose(score(left, right), expected, rtol=1e-5)


def test_comparator_is_registered_and_knows_nothing_of_a_text_without_symbols():
    column = Column.of(pa.array(["red kettle", "a red kettle", "blue sofa", "1234", None]))
    score = comparator("ppm").scorer(column, variant="letters")
    same, near, far, digits, missing = score(np.zeros(5, int), column.codes)
    assert same == 1 > near > far > 0
    assert np.isnan([digits, missing]).all()
