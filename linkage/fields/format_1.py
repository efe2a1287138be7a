"""The standard forms of format 1. Its search indexes hold them, so a query must be given them."""

from collections.abc import Callable

from linkage.fields import spelling
from linkage.fields.addresses import abbreviated
from linkage.fields.base import FieldType
from linkage.fields.dates import as_written
from linkage.fields.spelling import Texts
from linkage.read.layout import Layout

# Signs, masks, titles, flats and eras were not yet understood.
_CLEANING: dict[str, Callable[[Texts], Texts]] = {
    "address": abbreviated,
    **dict.fromkeys(("code", "category"), spelling.code),
    **dict.fromkeys(("given_name", "surname", "full_name"), spelling.name),
}


def clean(kind: FieldType, values: Texts, layout: Layout) -> Texts:
    if kind.name == "date":
        return as_written(values, layout)
    return _CLEANING[kind.name](values) if kind.name in _CLEANING else kind.clean(values, layout)
