"""The fields that are inferred from German files, laid out in many ways."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import linkage
from linkage.clean.infer import infer_fields
from linkage.clean.sources import read_sources
from linkage.clean.standardise import Cleaner
from linkage.job import Job
from tests.support import f1, numbered, pairs, truth

GIVEN = """Jürgen Uwe Klaus Jörg Günter Dieter Horst Wolfgang Sabine Heike Ute Birgit Anke Silke
Katrin Jens Sven Lukas Finn Leonie Maike Gudrun Helga Bernd Rainer Holger Torsten Dirk Sören"""
STEMS = "Berg Stein Hof Bach Wald Roth Schön Klein Alt Neu Linden Eichen Rosen Grün Weiß Hart"
ENDINGS = "mann er meier huber bauer ke feld hausen inger schmidt müller hardt"
TOWNS = "Berlin Hamburg München Köln Bonn Kiel Ulm Trier Mainz Essen Jena Gera Halle Passau"
REMARKS = "paid late called about invoice moved wants letter answer left message urgent refund"


@cache
def everyone(count):
    """Each fact about each person, in all its forms."""
    random = np.random.default_rng(count)

    def any_of(words):
        return pd.Series(random.choice(words.split(), count), dtype=object)

    def number(low, high, form="{}"):
        return pd.Series(random.integers(low, high, count)).map(form.format)

    born = pd.Series(np.datetime64("1935-01-01") + random.integers(28_000, size=count))
    first, last, town = any_of(GIVEN), any_of(STEMS) + any_of(ENDINGS), any_of(TOWNS)
    street, house = any_of(STEMS) + any_of("straße weg allee"), number(1, 120)
    zip, phone = number(1000, 99_999, "{:05}"), number(10**6, 10**7)
    lat, lon = (number(low, low + 6) + number(0, 10**5, ".{:05}") for low in (47, 7))
    price, sex = number(5, 900) + number(0, 99, ".{:02}"), any_of("M W")
    return pd.DataFrame().assign(
        first=first, last=last, full=first + " " + last, inverted=last.str.upper() + ", " + first,
        iso=born.dt.strftime("%Y-%m-%d"), dotted=born.dt.strftime("%d.%m.%Y"),
        serial=(born - pd.Timestamp("1899-12-30")).dt.days, age=2024 - born.dt.year,
        year=born.dt.year, month=born.dt.month, day=born.dt.day,
        street=street, house=house, zip=zip, town=town,
        address=street + " " + house + ", " + zip + " " + town,
        lat=lat, lon=lon, position=lat + ", " + lon,
        phone="0171/" + phone, abroad="+49 171 " + phone, national=number(10**10, 10**11),
        mail=last.str.lower() + number(1, 999, "{}@example.org"),
        firm=last + " " + any_of("Bau Logistik Handel") + " " + any_of("GmbH AG"),
        price=price, euros=price.str.replace(".", ",") + " €",
        tags=any_of(REMARKS) + "; " + any_of(REMARKS) + "; " + any_of(REMARKS),
        sex=sex, sex_code=sex.map({"M": 1, "W": 2}),
        remark=any_of(REMARKS) + " " + any_of(REMARKS) + " " + any_of(REMARKS),
        time=number(1, 9, "2024-0{}") + number(10, 28, "-{}") + number(10, 23, " {}:15:00"),
    )  # fmt: skip


def laid_out(layout, count, seed):
    """`Vorname=first last` has the headers Vorname and v2. Also returns each header's form."""
    named = [one if "=" in one else f"v{n}={one}" for n, one in enumerate(layout.split(), 1)]
    forms = dict(one.split("=") for one in named)
    rows = everyone(count).sample(frac=0.85, random_state=seed)
    return rows[[*forms.values()]].set_axis([*forms], axis=1), forms


def fields_of(frames):
    return infer_fields(Cleaner(read_sources(frames, Job()), Job()), [])


def inferred(layouts, count):
    """Each field as `first+last/full: full_name`."""
    frames, forms = zip(*(laid_out(one, count, n) for n, one in enumerate(layouts)), strict=True)
    fields = fields_of(frames)

    def described(field):
        sides = ("+".join(map(form.get, field.columns_in(n))) for n, form in enumerate(forms))
        return f"{'/'.join(dict.fromkeys(sides))}: {field.kind}"

    return set(map(described, fields.values()))


CASES = {
    ("Vorname=first Name=last geb=dotted", "surname=last dob=iso given=first"): (
        "first: given_name, last: surname, dotted/iso: date"
    ),
    ("etunimi=first sukunimi=last",) * 2: "first: given_name, last: surname",
    ("last dotted street zip town", "town iso last street zip"): (
        "last: name, dotted/iso: date, street: address, zip: code, town: name"
    ),
    ("full town", "town last first"): "full/first+last: full_name, town: name",
    (
        "Vorname=first Name=last",
        "Name=inverted",
    ): "first/inverted: given_name, last/inverted: surname",
    ("first last", "last first", "full"): "first+last/full: full_name",
    ("Tag=day Monat=month Jahr=year", "born=iso"): "year+month+day/iso: date",
    ("iso", "month day year"): "iso/year+month+day: date",
    ("born=iso", "geboren=serial"): "iso/serial: date",
    ("born=iso", "cohort=year"): "iso/year: date",
    ("address", "town zip house street"): "address/street+house+zip+town: address",
    ("position", "lon lat"): "position/lat+lon: coordinates",
    ("Breite=lat Länge=lon",) * 2: "lat+lon: coordinates",
    ("tel=phone mail", "mail mobile=abroad"): "phone/abroad: phone, mail: email",
    ("ssn=national Alter=age", "tax=national age=age"): "national: code, age: number",
    ("firm price", "euros firm"): "firm: organisation, firm: legal_form, price/euros: number",
    ("tags", "tags"): "tags: list",
    ("last sex=sex", "last sex=sex_code"): "last: name",
    ("last created_at=time",) * 2: "last: name",
    ("Vorname=first note=remark",) * 2: "first: given_name, remark: text",
}


@pytest.mark.parametrize("count", [60, 5000])
@pytest.mark.parametrize("layouts", CASES, ids=" | ".join)
def test_fields_are_found(layouts, count):
    assert inferred(layouts, count) == set(CASES[layouts].split(", "))


def test_a_date_of_birth_is_not_paired_with_a_date_of_entry():
    assert inferred(["last entered=time", "last born=iso"], 300) == {"last: name"}


def test_files_with_no_header_in_common_link():
    a, _ = laid_out("Name=inverted Anschrift=address geboren=serial", 300, 0)
    b, _ = laid_out("zip first day month year town street house last", 300, 1)
    a, b = numbered(a, "a"), numbered(b, "b")
    assert f1(pairs(linkage.link(a, b).links), truth(a, b)) > 0.99


@pytest.mark.parametrize("count", [15, 300, 30_000])
def test_irrelevant_columns_do_no_harm(count):
    a, b = (laid_out("first last iso", count, n)[0] for n in range(2))
    random = np.random.default_rng(0)
    for frame in (a, b):
        frame["weight"] = random.random(len(frame))
        frame["ticket"] = random.integers(10**6, size=len(frame))
        frame["seen"] = np.datetime64("2024-01-01") + random.integers(365, size=len(frame))
        frame["note"] = [" ".join(random.choice(REMARKS.split(), 4)) for _ in frame.index]
    a, b = numbered(a, "a"), numbered(b, "b")
    links = linkage.link(a, b).links
    assert f1(pairs(links) | pairs(links, "possible"), truth(a, b)) > 0.95


@pytest.mark.parametrize("seed", range(12))
def test_any_layout_is_inferred_whatever_its_order_and_case(seed):
    random = np.random.default_rng(seed)
    count = random.choice([2, 5, 60, 1500])
    frames = []
    for file in range(random.integers(1, 4)):
        forms = random.choice(everyone(count).columns, 7, replace=False)
        frame = laid_out(" ".join(["last=last", *forms]), count, file)[0].astype(str)
        frame.iloc[1:, 1] = ""
        frames.append(frame.reset_index(drop=True))
    changed = [frame.iloc[::-1, ::-1].map(str.lower) for frame in frames]
    first, second = (fields_of(f) for f in (frames, changed))
    assert first == second
