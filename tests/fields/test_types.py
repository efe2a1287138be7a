"""What each field type makes of single values."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import linkage
from linkage.adapters import Compare, Similarity
from linkage.fields import FIELD_TYPES, FieldType, Sample, Sign, recognise, register
from linkage.fields.name_parts import PARTS, part_of_names
from linkage.fields.scripts import RULES, by_sound, romanised
from linkage.read import Layout
from tests.support import copies, pairs, truth

PIECES = [
    *"019 ,.;-+/*#@<>()\"'&\n\t\x00xXé名김Ж٣²−",
    *("Dr", "Jr", "van", "Lee", "apt", "Ltd", "t/a", "1984", "+44", "XXX", "e+", "9" * 30),
]


def any_texts(seed, count=400):
    random = np.random.default_rng(seed)
    sizes = random.integers(8, size=count)
    return pa.array(
        ["".join(PIECES[n] for n in random.integers(len(PIECES), size=k)) for k in sizes]
    )


def clean(kind, *values):
    return FIELD_TYPES[kind].clean(pa.array(values), Layout()).to_pylist()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", FIELD_TYPES)
def test_any_text_gives_a_value_or_a_gap(kind, seed):
    texts = any_texts(seed)
    cleaned = FIELD_TYPES[kind].clean(texts, Layout(decimal=".", date_order="dmy"))
    assert cleaned.type == pa.string() and len(cleaned) == len(texts)
    assert len(FIELD_TYPES[kind].clean(texts[:0], Layout())) == 0


@pytest.mark.parametrize(
    ("kind", "form"),
    [
        ("surname", "given middle surname"),
        ("given_name", "surname surname given"),
        ("middle_name", "given middle"),
        ("birth_year", "age"),
        ("birth_year", "date"),
        ("code", "last 4"),
    ],
)
def test_any_text_has_a_part_or_a_gap(kind, form):
    for texts in (*map(any_texts, range(3)), pa.array([""]), any_texts(0)[:0]):
        parts = FIELD_TYPES[kind].extract(texts, form)
        assert len(FIELD_TYPES[kind].clean(parts, Layout())) == len(texts)


@pytest.mark.parametrize("script", RULES)
def test_any_text_is_romanised(script):
    latin = by_sound(romanised(any_texts(0)), script).to_pylist()
    assert len(latin) == 400 and all(value.isascii() for value in latin)


@pytest.mark.parametrize("seed", range(20))
def test_any_column_has_a_type(seed):
    texts = [text for text in any_texts(seed, seed + 1).to_pylist() if text.isalnum()] or ["x"]
    assert recognise(Sample(("name",), pa.array(texts))).name in FIELD_TYPES


def test_splitting_a_name_invents_no_word():
    names = any_texts(1)
    parts = (part_of_names(names, "given middle surname", part).to_pylist() for part in PARTS)
    for name, *split in zip(names.to_pylist(), *parts, strict=True):
        assert all(word in name for word in " ".join(split).split())


@pytest.mark.parametrize(
    ("form", "name", "parts"),
    [
        ("given middle surname", "Mr. John A. Smith Jr.", "John|A.|Smith"),
        ("given middle surname", "John Smith, Jr.", "John||Smith"),
        ("given middle surname", 'Robert "Bob" de la Cruz', "Robert||de la Cruz"),
        ("given middle surname", "Van Morrison", "Van||Morrison"),
        ("given middle surname", "Ann Senior", "Ann||Senior"),
        ("given middle surname", "PAINE WELLS, DR IGNACIO J", "IGNACIO|J|PAINE WELLS"),
        ("given middle surname", ", Ann", "Ann||"),
        ("given surname surname", "José Luis García López", "José|Luis|García López"),
        ("surname given middle", "Иванов Иван Петрович", "Иван|Петрович|Иванов"),
        ("surname given middle", "DE LA CRUZ MARIA", "MARIA||DE LA CRUZ"),
        ("surname middle given", "Le Van An", "An|Van|Le"),
        ("surname given middle", "王小明", "小明||王"),
    ],
)
def test_a_name_is_split(form, name, parts):
    assert [part_of_names(pa.array([name]), form, p)[0].as_py() for p in PARTS] == parts.split("|")


@pytest.mark.parametrize(
    ("kind", "spellings"),
    [
        ("given_name", ["Mrs Ann", "ANN"]),
        ("organisation", ["Lee & Wu Limited", "LEE AND WU LTD.", "The Lee + Wu Co"]),
        ("organisation", ["Müller G.m.b.H. & Co. KG", "MULLER"]),
        ("tax_number", ["GB 012 3456 78", "012345678", "VAT12345678"]),
        ("phone", ["+1 (312) 555-0100", "1-312-555-0100", "312.555.0100 ext. 7"]),
        ("phone", ["+47 22 33 44 55", "004722334455", "22334455"]),
        ("email", ["Ann.Lee@Mail.org", "mailto:ann.lee+news@mail.org"]),
        ("address", ["Flat 4, 12 Elm Road", "4/12 Elm Rd", "12 Elm Rd, Unit 4", "Elm Rd 12 #4"]),
        ("date", ["07/13/2527", "1984-07-13", "1984_07_13"]),
        ("code", ["***-**-0123", "XXX-XX-0123"]),
    ],
)
def test_spellings_of_one_value_meet(kind, spellings):
    assert len({*clean(kind, *spellings)}) == 1 and all(clean(kind, *spellings))


@pytest.mark.parametrize("kind", ["code", "category"])
def test_codes_keep_their_meaning(kind):
    codes = "A+", "A-", "A", "<5", ">5", "5", "≤5", "1.5", "15", "1-5", "-1", "1", "65+", "65"
    assert len({*clean(kind, *codes)}) == len(codes)
    frame = pd.DataFrame({"x": codes[:2]})
    features = Compare([Similarity("x", "x", "exact", kind=kind)])
    assert features.compute(pd.MultiIndex.from_tuples([(1, 0)]), frame)[0].tolist() == [0]


@pytest.mark.parametrize(
    ("script", "native", "latin"),
    [
        ("Cyrillic", "Юрий Евгений Алексей Михаил", "Jurij Yevgeniy Alexey Michail"),
        ("Greek", "Γεώργιος Φωτεινή", "Georgios Photeini"),
        ("Han", "玉兰", "Yu Lan"),
        ("Hangul", "김민준", "Kim Min-jun"),
        ("Hangul", "이", "Lee"),
        ("Arabic", "محمد", "Muhammad"),
    ],
)
def test_romanisations_meet(script, native, latin):
    values = FIELD_TYPES["name"].clean(romanised(pa.array([native, latin])), Layout())
    assert len({*by_sound(values, script).to_pylist()}) == 1


def test_a_hashed_blank_is_a_blank():
    assert clean("hash", "D41D8CD98F00B204E9800998ECF8427E", "ab" * 16) == ["", "ab" * 16]


def test_a_user_adds_a_type(monkeypatch, request):
    before = dict(FIELD_TYPES)
    request.addfinalizer(lambda: (FIELD_TYPES.clear(), FIELD_TYPES.update(before)))

    @register
    class Reversed(FieldType):
        name = "reversed"

        def recognise(self, sample):
            return Sign.SYNTAX if sample.headed("^tag$") else Sign.NONE

        def clean(self, values, layout):
            return pa.array(min(value, value[::-1]) for value in values.to_pylist())

    a, b = (frame[["id", "sex"]].assign(tag=frame.dob + frame.surname) for frame in copies())
    run = linkage.link(a, b.assign(tag=b.tag.str[::-1]))
    assert run.job.fields["tag"].kind == "reversed"
    assert len(pairs(run.links) & truth(a, b)) > 190
