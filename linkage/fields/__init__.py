"""Field types: all that is known about each kind of value. The stages ask a type, by `base.py`."""

from typing import TypeVar

from linkage.fields.addresses import Address
from linkage.fields.base import FieldType, Sign
from linkage.fields.codes import Category, Code, Hash
from linkage.fields.contacts import Email, Phone
from linkage.fields.dates import Date, OtherDate
from linkage.fields.names import (
    FullName,
    Generation,
    GivenName,
    MiddleName,
    Name,
    OtherName,
    Surname,
)
from linkage.fields.numbers import BirthYear, Coordinates, Number
from linkage.fields.organisations import LegalForm, Organisation, TaxNumber
from linkage.fields.sample import Sample
from linkage.fields.text import List, Text

__all__ = ["DEFAULT_TYPE", "FIELD_TYPES", "FieldType", "Sample", "Sign", "recognise", "register"]

NewType = TypeVar("NewType", bound=type[FieldType])

# Of two types that recognise a column on equal grounds, the earlier takes it.
FIELD_TYPES: dict[str, FieldType] = {
    field_type.name: field_type()
    for field_type in (
        *(Hash, Email, Phone, TaxNumber, Generation, Coordinates, Date, BirthYear, Number),
        *(Category, Code, Address, Organisation, List, MiddleName, GivenName, Surname),
        *(FullName, Text, Name, OtherName, OtherDate, LegalForm),
    )
}
DEFAULT_TYPE = FIELD_TYPES[Name.name]


def register(field_type: NewType) -> NewType:
    """Decorate a field type, so that jobs can name it. It takes a column before the others do."""
    others = {name: other for name, other in FIELD_TYPES.items() if name != field_type.name}
    FIELD_TYPES.clear()
    FIELD_TYPES.update({field_type.name: field_type()} | others)
    return field_type


def recognise(sample: Sample) -> FieldType:
    """The type of a column, judged from values that are not missing. A header only settles doubt.

    >>> import pyarrow as pa
    >>> recognise(Sample(("v1",), pa.array(["7 Mar 1984", "25/12/1990"]))).name
    'date'
    >>> recognise(Sample(("Vorname",), pa.array(["Uwe"]))).name
    'given_name'
    """
    best, grounds = DEFAULT_TYPE, Sign.NONE
    for field_type in FIELD_TYPES.values():
        if grounds < Sign.SYNTAX and (sign := field_type.recognise(sample)) > grounds:
            best, grounds = field_type, sign
    return best
