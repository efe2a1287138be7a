"""The 27 features of "Matching Entities Across Online Social Networks", as a job."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from linkage.errors import InputError
from linkage.job import Field, Job

Columns = str | Sequence[str]
Features = dict[str, tuple[str, dict[str, Any]]]  # A comparator and its options, by suffix.

SPELLING: Features = {
    "edit": ("edit", {}),
    "jaro_winkler": ("jaro_winkler", {}),
    "3grams": ("ngrams", {"size": 3}),
}
NAME: Features = SPELLING | {
    "2grams": ("ngrams", {"size": 2}),
    "soundex": ("soundex", {}),
    "difference": ("soundex_difference", {}),
    "lcs": ("lcs", {}),
    "compression": ("compression", {}),
    "vmn": ("vmn", {}),
}
WORDS: Features = {"jaccard": ("jaccard", {}), "tf_cosine": ("tf_cosine", {})}
WHOLE: Features = WORDS | {"tfidf": ("tfidf", {}), "tfidf_ngrams": ("tfidf_ngrams", {})}


def profile_job(
    *,
    name: Columns = (),
    hometown: Columns = (),
    city: Columns = (),
    employer: Columns = (),
    experience: Columns = (),
    education: Columns = (),
    details: Columns = (),
    friends: Columns = (),
    friends_of_friends: Columns = (),
    gazetteer: str | Path | None = None,
    name_counts: str | Path | None = None,
) -> Job:
    """Name the column or columns that hold each part of a profile. Parts left out give no feature.

    Places are coordinates, or names in a `gazetteer` file (`name,latitude,longitude`).
    `name_counts` is a file of `name,count`; without it, names are counted in the records.

    >>> list(profile_job(friends="contacts").fields)
    ['friends_mutual']
    """
    place: Features = {"distance": ("distance", {})}
    if gazetteer:
        place = {"distance": ("place_distance", {"gazetteer": str(gazetteer)})}
    place_kind = "name" if gazetteer else "coordinates"
    counts = {"table": str(name_counts)} if name_counts else {}
    information = _listed(details, employer, *((hometown, city) if gazetteer else ()))
    parts: dict[str, tuple[Columns, str, Features]] = {
        "name": (name, "full_name", NAME | {"frequency": ("name_frequency", counts)}),
        "hometown": (hometown, place_kind, place),
        "city": (city, place_kind, place),
        "employer": (employer, "name", SPELLING),
        "experience": (experience, "text", WORDS),
        "education": (education, "text", WORDS),
        "information": (information, "text", WORDS),
        "profile": (_listed(information, experience, education), "text", WHOLE),
        "friends": (friends, "list", {"mutual": ("mutual_friends", {})}),
        "friends_of_friends": (
            friends_of_friends,
            "list",
            {"mutual": ("mutual_friends", {"most": 100_000})},
        ),
    }
    fields = {
        f"{part}_{suffix}": Field(
            columns=_listed(columns), kind=kind, comparator=comparator, options=options
        )
        for part, (columns, kind, features) in parts.items()
        for suffix, (comparator, options) in features.items()
        if _listed(columns)
    }
    if not fields:
        raise InputError("A profile job needs a column. Name one, as in profile_job(name='name').")
    # Fields that read one column are neither a household's nor swapped, so nothing is inferred.
    return Job.load(None, fields=fields, infer_fields=False, groups=[], swaps=[])


def _listed(*parts: Columns) -> list[str]:
    return [column for part in parts for column in ([part] if isinstance(part, str) else part)]
