"""The one way to write a file: whole or not at all, and no more open than it should be."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import reduce
from operator import and_
from pathlib import Path
from secrets import token_hex
from typing import Any

from linkage.errors import InputError
from linkage.read import files_of

StrPath = str | os.PathLike[str]


@contextmanager
def replacing(path: Path, private_as: Iterable[Any] = ()) -> Iterator[Path]:
    """Yield an empty draft that takes the place of `path` if the block succeeds.

    It is no more open than any of the files in `private_as`, or than the file that it replaces.
    """
    draft = draft_beside(path)
    try:
        with writing(path):
            draft.touch()
            default = _mode(draft)
            restrict(draft, private_as)
            yield draft
            replace(draft, path, default)
    finally:
        draft.unlink(missing_ok=True)


def replace(draft: Path, path: Path, default_mode: int) -> None:
    """Move a draft into place. The permissions stay the user's, unless the draft's are stricter."""
    if path.exists():
        allowed = 0o777 if _mode(draft) == default_mode else _mode(draft)
        with suppress(OSError, AttributeError):  # Not every system or user can set the group.
            os.chown(draft, -1, (path if allowed == 0o777 else draft).stat().st_gid)
        draft.chmod(allowed & _mode_for(draft, path))
    draft.replace(path)


def restrict(path: Path, inputs: Iterable[Any]) -> None:
    """Close a file to everyone to whom one of the inputs is closed.

    A frame is closed to nobody, and a server or a pipe to everybody else.
    """
    for files in map(files_of, inputs):
        allowed = [0] if files is None else [_mode_for(path, file) for file in files]
        path.chmod(_mode(path) & (reduce(and_, allowed, 0o777) | stat.S_IRWXU))


def draft_beside(path: Path) -> Path:
    return path.parent / f".{path.name}.{token_hex(4)}.partial"


@contextmanager
def writing(path: StrPath) -> Iterator[None]:
    """Turn a failure to write into a message."""
    try:
        yield
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        raise InputError(f"{path} could not be written: {reason}.") from None


def _mode(path: Path) -> int:
    return stat.S_IMODE(path.stat().st_mode)


def _mode_for(path: Path, model: Path) -> int:
    """The permissions of `model`. If `path` has another group, that gets what others get."""
    mode = _mode(model)
    if path.stat().st_gid == model.stat().st_gid:
        return mode
    return mode & ~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3
