"""Field types: all that is known about each kind of value. The stages ask a type, by `base.py`."""

from linkage.fields.addresses import Address
from linkage.fields.base import FieldType
from linkage.fields.codes import Category, Code
from linkage.fields.dates import Date
from linkage.fields.names import FullName, GivenName, Name, Surname
from linkage.fields.numbers import Coordinates, Number
from linkage.fields.sample import Sample
from linkage.fields.text import List, Text

# Of two types that recognise a column on equal grounds, the earlier takes it.
FIELD_TYPES: dict[str, FieldType] = {
    field_type.name: field_type
    for field_type in (
        *(Coordinates(), Date(), Number(), Category(), Code(), Address(), List()),
        *(GivenName(), Surname(), FullName(), Text(), Name()),
    )
}
DEFAULT_TYPE = FIELD_TYPES[Name.name]


def recognise(sample: Sample) -> FieldType:
    """The type of a column, judged from values that are not missing. A header only settles doubt.

    >>> import pyarrow as pa
    >>> recognise(Sample(("v1",), pa.array(["7 Mar 1984", "25/12/1990"]))).name
    'date'
    >>> recognise(Sample(("Vorname",), pa.array(["Uwe"]))).name
    'given_name'
    """
    return max(FIELD_TYPES.values(), key=lambda field_type: field_type.recognise(sample))
