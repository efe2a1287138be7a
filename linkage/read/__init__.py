"""Turn files, frames and databases into tables of text."""

from linkage.read.columns import find_column, find_id, find_id_column, find_ids, read_ids
from linkage.read.layout import Layout
from linkage.read.pairs import read_pairs
from linkage.read.places import Source, address_of, files_of, held, source_name
from linkage.read.table import (
    file_digest,
    header_was_guessed,
    is_one_file,
    read_from,
    read_table,
    reading_notes,
    source_digest,
    table_digest,
)

__all__ = [
    "Layout",
    "Source",
    "address_of",
    "file_digest",
    "files_of",
    "find_column",
    "find_id",
    "find_id_column",
    "find_ids",
    "header_was_guessed",
    "held",
    "is_one_file",
    "read_from",
    "read_ids",
    "read_pairs",
    "read_table",
    "reading_notes",
    "source_digest",
    "source_name",
    "table_digest",
]
