"""A file's bytes, wherever they are: on disk, in an archive, or taken from a pipe."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import BinaryIO

import pyarrow as pa

from linkage.errors import InputError


@dataclass(frozen=True)
class File:
    name: str
    content: Path | bytes = field(repr=False)

    @property
    def suffix(self) -> str:
        return PurePath(self.name).suffix.lower()

    @property
    def start(self) -> bytes:
        """Enough to tell its format by."""
        with self.open() as stream:
            return stream.read(128)

    def open(self) -> BinaryIO:
        return (
            self.content.open("rb") if isinstance(self.content, Path) else io.BytesIO(self.content)
        )

    def open_arrow(self) -> pa.NativeFile:
        if isinstance(self.content, Path):
            return pa.OSFile(str(self.content))
        return pa.BufferReader(arrow_copy(self.content))

    def read(self) -> bytes:
        return self.content.read_bytes() if isinstance(self.content, Path) else self.content


def arrow_copy(data: bytes | memoryview) -> pa.Buffer:
    """Arrow's threads get no Python object: one let go of while Python exits aborts the process."""
    buffer = pa.allocate_buffer(len(data))
    pa.FixedSizeBufferWriter(buffer).write(data)
    return buffer


@contextmanager
def damage(kind: str, remedy: str = "Save it again.") -> Iterator[None]:
    """Each library has errors of its own for what it cannot parse."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(f"it is not a readable {kind} ({error}). {remedy}") from None
