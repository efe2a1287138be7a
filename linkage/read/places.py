"""Where a source's records are: what to call it, which files it has, and how to find it again."""

import os
import re
import sys
from pathlib import Path
from typing import Any

import pyarrow as pa

from linkage.databases import find_database
from linkage.passwords import is_url, without_password
from linkage.read.files import File
from linkage.read.parts import is_part

Source = str | os.PathLike[str] | Any
"""A file, folder, glob or database URL; or a frame, or anything else that offers Arrow."""


def address_of(source: Source) -> str | None:
    """The path, glob or URL, if the source is named by one."""
    return os.fspath(source) if isinstance(source, str | os.PathLike) else None


def source_name(source: Source) -> str:
    """What messages call the source."""
    if isinstance(source, File):
        return source.name
    return (
        "The data frame" if (address := address_of(source)) is None else without_password(address)
    )


def short_name(source: Source, table: str | None = None) -> str:
    """What results call the source: its table, file or folder. Empty if it has no such name."""
    if (address := address_of(source)) is None:
        return ""
    if database := find_database(address):
        return database.table or table or ("" if is_url(address) else _stem(database.place))
    return "" if re.search(r"[*?]", Path(address).name) else _stem(address)


def held(source: Source) -> Source:
    """What can be read only once, as a pipe can, is taken into memory. The rest stays as it is."""
    if isinstance(source, pa.RecordBatchReader):
        return source.read_all()
    if (address := address_of(source)) == "-":
        return File("standard input", sys.stdin.buffer.read())
    if address and not is_url(address) and (path := Path(address).expanduser()).exists():
        return source if path.is_file() or path.is_dir() else File(address, path.read_bytes())
    return source


def parts_of(address: str) -> dict[str, Path] | None:
    """The files in a folder or that fit a glob, by their names within it. None for all else."""
    path = Path(address).expanduser()
    if path.is_dir():
        root, found = path, [path]
    elif re.search(r"[*?[]", address) and not path.exists() and not is_url(address):
        root = next(parent for parent in path.parents if parent.is_dir())
        found = list(root.glob(str(path.relative_to(root))))
    else:
        return None
    for folder in [folder for folder in found if folder.is_dir()]:
        found += [
            Path(at, name) for at, _, names in os.walk(folder, followlinks=True) for name in names
        ]
    files = [f for f in found if f.is_file() and f.stat().st_size and is_part(f.relative_to(root))]
    # Links may lead to one file by several ways.
    once = {file.resolve(): file for file in sorted(files, reverse=True)}
    return {file.relative_to(root).as_posix(): file for file in once.values()}


def files_of(source: Source) -> list[Path] | None:
    """The files that hold its records: none for a frame, and unknown for a server or a pipe."""
    address = address_of(source) or _folder_of_dataset(source)
    if isinstance(source, File) or is_url(address or ""):
        return None
    if address is None:
        return []
    if database := find_database(address):
        return [Path(database.place)]
    path = Path(address).expanduser()
    return [path] * path.exists() + list((parts_of(address) or {}).values())


def lasting_address(source: Source) -> str | None:
    """Where a later command, in any directory, finds files again."""
    address = address_of(source) or _folder_of_dataset(source)
    return address and str(Path(address).expanduser().resolve())


def _stem(path: str) -> str:
    return Path(path).name.split(".")[0]


def _folder_of_dataset(source: Any) -> str | None:
    """Where an Arrow dataset's local files are, above any folders such as `region=north`."""
    on_disk = (
        type(source).__name__ == "FileSystemDataset" and source.filesystem.type_name == "local"
    )
    if not (on_disk and source.files):
        return None
    place = Path(os.path.commonpath(source.files))
    return next(str(p) for p in (place, *place.parents) if "=" not in p.name + p.parent.name)
