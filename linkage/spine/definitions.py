"""When two definitions of a field, each for one file's columns, give the same values."""

from linkage.fields import FIELD_TYPES
from linkage.fields.layout import FieldLayout
from linkage.job import Field


def read_like(stored: Field, own: Field) -> Field:
    """The spine's field, from this delivery's columns."""
    layout = own.layout(0)
    files = None if layout == FieldLayout() else [layout]
    return stored.model_copy(update={"columns": own.columns_in(0), "files": files})


def folded(headers: list[str]) -> list[str]:
    return [header.strip().casefold() for header in headers]


def folded_columns(one: Field) -> list[str]:
    return folded(one.columns_in(0))


def same_columns(a: Field, b: Field) -> bool:
    return (
        folded_columns(a) == folded_columns(b)
        and is_suffix(a) == is_suffix(b)
        and (not b.layout(0).form or (a.kind, a.layout(0).form) == (b.kind, b.layout(0).form))
    )


def same_values(a: Field, b: Field) -> bool:
    """Whether both take the same column in the same form, if perhaps in two scripts or kinds."""
    a_part, b_part = (
        (folded_columns(f)[0], f.layout(0).form, f.type.pieces, is_suffix(f)) for f in (a, b)
    )
    return a_part == b_part and (len(a.columns) == len(b.columns) or bool(b.alternatives))


def definition(one: Field) -> tuple[object, ...]:
    """Fields with one definition have the same cleaned values, but for an offset."""
    return folded_columns(one), one.kind, one.layout(0).form, one.script, bool(one.alternatives)


def interchangeable(stored: Field, theirs: Field, ours: Field) -> bool:
    """Whether only the kind was judged otherwise, as a code may be taken for a number."""
    plain = not any(
        one.layout(0).form or one.type.anchors_person != stored.type.anchors_person
        for one in (theirs, ours)
    )
    same = definition(stored.model_copy(update={"kind": theirs.kind})) == definition(theirs)
    return (
        plain
        and same
        and not (stored.type.pieces or theirs.type.pieces or is_suffix(stored) or is_suffix(theirs))
    )


def is_suffix(one: Field) -> bool:
    """Jr or Ltd, which is taken from the column of a name."""
    return any(one.kind == kind.suffix for kind in FIELD_TYPES.values())
