"""Turn files and frames into tables of text."""

from linkage.read.columns import find_column, read_ids
from linkage.read.layout import Layout
from linkage.read.pairs import read_pairs
from linkage.read.table import Source, read_table, reading_notes, source_name

__all__ = [
    "Layout",
    "Source",
    "find_column",
    "read_ids",
    "read_pairs",
    "read_table",
    "reading_notes",
    "source_name",
]
