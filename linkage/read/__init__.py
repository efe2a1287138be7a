"""Turn files and frames into tables of text."""

from linkage.read.columns import find_column, find_id, find_ids, read_ids
from linkage.read.layout import Layout
from linkage.read.pairs import read_pairs
from linkage.read.table import (
    Source,
    file_digest,
    read_table,
    reading_notes,
    source_name,
    table_digest,
)

__all__ = [
    "Layout",
    "Source",
    "file_digest",
    "find_column",
    "find_id",
    "find_ids",
    "read_ids",
    "read_pairs",
    "read_table",
    "reading_notes",
    "source_name",
    "table_digest",
]
