"""Output folders. Each appears whole or not at all, and its run.json lists its files' hashes."""

import hashlib
import json
import logging
import os
import shutil
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from enum import Enum
from itertools import count
from pathlib import Path
from typing import Any

from linkage.engine import on_threads
from linkage.errors import InputError
from linkage.passwords import is_url
from linkage.read import file_digest, files_of
from linkage.store.atomic import StrPath, draft_beside, replace, replacing, writing

RUN_FILE = "run.json"
SPINE_FILE = "spine.sqlite"
VERDICT_FILES = "verdicts.csv", "sample.csv"
INCOMING = ".incoming"  # A finished draft, inside the folder whose files it is to replace.

_held: set[tuple[Path, int]] = set()  # The folders that each thread has to itself.


class Output(Enum):
    """What a folder can hold, and the files that would show it."""

    LINKAGE = "a linkage", "state/pairs.arrow"
    INDEX = "a search index", "blocks.npy"
    SEARCH = "a search's results", "results.csv"
    ALIGNMENT = "an alignment", "candidates.csv"
    SPINE = "a spine's export", "changes.csv", "changes.parquet"
    ATTRIBUTION = "attributions", "attributions.csv"


def is_spine(folder: StrPath) -> bool:
    return (Path(folder).expanduser() / SPINE_FILE).is_file()


def locate(folder: StrPath) -> Path:
    """The folder's path, once any replacement of its files that was cut short is finished."""
    path = Path(folder).expanduser()
    if not path.exists() and _unfinished(path.resolve()).exists():
        with sole_use(path):
            pass
    return path


@contextmanager
def sole_use(folder: StrPath) -> Iterator[None]:
    """Keep other writers out of a folder. The system lifts the lock if the process dies."""
    whole = Path(folder).expanduser().resolve()
    holder = whole, threading.get_ident()
    if holder in _held or not (whole.is_dir() or _unfinished(whole).exists()):
        yield
        return
    import filelock

    # The lock lies outside, as the folder is renamed while its files are replaced.
    path = whole.with_name(f".{whole.name}.lock")
    try:
        lock = filelock.FileLock(path).acquire(timeout=0)
    except filelock.Timeout:
        raise InputError(
            f"{folder} is being reviewed, or another command is writing to it, and verdicts could "
            "be lost or misplaced. Stop that first. To join a review, open its address."
        ) from None
    with lock:
        _held.add(holder)
        try:
            if not whole.exists():
                _finish_update(whole)
            yield
        finally:
            _held.remove(holder)
            # Safe only while it is held: filelock refuses a lock on a file that has been removed.
            with suppress(OSError):
                path.unlink()


def check_folder(out: StrPath, kind: Output, inputs: Iterable[Any] = ()) -> None:
    """Refuse, before any work, an `out` that cannot be written or whose files would be lost."""
    if is_url(os.fspath(out)):
        raise InputError("Results go to a folder. `linkage export` then writes them to a database.")
    with writing(out):
        folder = locate(out).resolve()
        parent = next(parent for parent in (*folder.parents, folder) if parent.exists())
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{out} is a file. Name a new or empty folder for the results.")
        if os.path.ismount(folder):
            raise InputError(f"{out} is a whole volume. Name a folder inside it for the results.")
        if not parent.is_dir() or not os.access(parent, os.W_OK):
            raise InputError(f"{out} cannot be made, as {parent} is not a folder open to writing.")
        if _unfinished(folder).exists():
            raise InputError(
                f"{_unfinished(folder)} is in the way. Move it, or name another folder."
            )
        outputs = output_hashes(folder)
        others = (o.value for o in Output if o != kind)
        other = next((title for title, *signs in others if outputs.keys() & signs), None)
        if not outputs and any(path.name != INCOMING for path in folder.glob("*")):
            other = "other files, and no earlier results"
        if other:
            raise InputError(f"{out} holds {other}. Name a new or empty folder.")
        for path in (file.resolve() for source in inputs for file in files_of(source) or ()):
            if path in {folder / name for name in outputs}:
                raise InputError(f"{path} is an input, and would be replaced. Name another folder.")
            if folder.is_relative_to(path):
                raise InputError(f"{out} lies in the input {path}. Name a folder outside it.")


@contextmanager
def new_folder(
    out: StrPath,
    kind: Output,
    info: Mapping[str, Any],
    keep: Iterable[str] = (),
    inputs: Iterable[Any] = (),
    private_as: Iterable[Any] = (),
) -> Iterator[Path]:
    """Yield a draft folder that becomes `out`, with `info` as run.json, if the block succeeds.

    Of an earlier output, only the files that we wrote and that are unchanged since are removed.
    Those named in `keep` stay, with their first hashes, which tell whether the user edited them.
    run.json is as private as the files in `private_as`.
    """
    check_folder(out, kind, inputs)
    folder = Path(out).expanduser().resolve()
    scratch = draft_beside(folder)
    draft = scratch / folder.name
    try:
        with sole_use(out), writing(out):
            scratch.mkdir(mode=0o700, parents=True)  # Nobody else can open what is half written.
            draft.mkdir()
            yield draft
            kept = {name: digest for name, digest in output_hashes(folder).items() if name in keep}
            for name in keep:
                (draft / name).unlink(missing_ok=True)
            files = sorted(path for path in draft.rglob("*") if path.is_file())
            names = (path.relative_to(draft).as_posix() for path in files)
            hashes = dict(zip(names, on_threads(file_digest, files), strict=True))
            write_run_file(draft, info, hashes | kept, private_as)
            if not folder.exists():
                draft.rename(folder)
                return
            with sole_use(out):
                check_folder(out, kind)
                shutil.rmtree(folder / INCOMING, ignore_errors=True)
                draft.rename(folder / INCOMING)
                try:
                    folder.rename(_unfinished(folder))
                except PermissionError:  # On Windows, while any file in it is open.
                    raise _kept_beside(folder) from None
                _finish_update(folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def write_run_file(
    folder: Path, info: Mapping[str, Any], hashes: Mapping[str, str], private_as: Iterable[Any] = ()
) -> None:
    outputs = {name: hashes[name] for name in sorted(hashes) if name != RUN_FILE}
    with replacing(folder / RUN_FILE, private_as) as draft:
        draft.write_text(json.dumps({**info, "outputs": outputs}, indent=2) + "\n")


def read_run_file(folder: Path) -> dict[str, Any]:
    """What run.json says, or nothing if the folder is not one of ours."""
    try:
        info = json.loads((folder / RUN_FILE).read_bytes())
        return info if isinstance(info["outputs"], dict) else {}
    except (OSError, ValueError, LookupError, TypeError):
        return {}


def output_hashes(folder: Path) -> dict[str, str]:
    """The files that we wrote in a folder, with their hashes and run.json last; else nothing."""
    if not (info := read_run_file(folder)):
        return {}
    hashes, whole = info["outputs"] | {RUN_FILE: ""}, folder.resolve()
    return {name: hashes[name] for name in hashes if (whole / name).resolve().is_relative_to(whole)}


def read_output(folder: Path, name: str, hashes: Mapping[str, str]) -> bytes:
    """A file's content, provided that it is what we wrote."""
    try:
        content = (folder / name).read_bytes()
    except OSError as error:
        raise InputError(f"{folder / name} cannot be read: {error.strerror}.") from None
    if hashlib.sha256(content).hexdigest() != hashes.get(name):
        raise InputError(
            f"{folder / name} has changed since it was written: its hash is not that in "
            f"{RUN_FILE}. Restore it from a copy, or make the folder again."
        )
    return content


def _finish_update(folder: Path) -> None:
    """Move the incoming files into place, and give the folder its name back.

    The folder itself stays, with its permissions and the user's files. Every step can be repeated,
    and run.json moves last, so whoever next opens the folder can finish what a killed run began.
    """
    place = _unfinished(folder)
    try:
        _move_in(place)
        place.rename(folder)
    except PermissionError as error:
        raise InputError(
            f"{error.filename2 or error.filename} is open in another program. The results are kept "
            f"in {place}. Close it, and the next command that names {folder} puts them in place."
        ) from None


def _move_in(place: Path) -> None:
    old, new = output_hashes(place), output_hashes(place / INCOMING)
    for name in old.keys() - new.keys() if new else ():
        if (place / name).is_file() and file_digest(place / name) == old[name]:
            (place / name).unlink()
    for name, digest in new.items():
        draft, target = place / INCOMING / name, place / name
        if not draft.exists():
            continue
        ours = name == RUN_FILE or (
            target.is_file() and file_digest(target) in (old.get(name), digest)
        )
        if target.exists() and not ours:
            _set_aside(target)
        target.parent.mkdir(parents=True, exist_ok=True)
        replace(draft, target, (place / INCOMING).stat().st_mode & 0o666)
    shutil.rmtree(place / INCOMING, ignore_errors=True)


def _kept_beside(folder: Path) -> InputError:
    """Give the incoming results a folder of their own, with the verdicts that they may rest on."""
    names = (folder.with_name(f"{folder.name}.new-{number}") for number in count(1))
    incoming, kept = folder / INCOMING, next(name for name in names if not name.exists())
    shutil.copymode(folder, incoming)
    for name in (*output_hashes(incoming), *VERDICT_FILES):
        if (folder / name).is_file() and not (incoming / name).exists():
            with suppress(PermissionError):
                shutil.copy2(folder / name, incoming / name)
    incoming.rename(kept)
    held = [str(path) for path in sorted(folder.rglob("*")) if path.is_file() and _is_held(path)]
    return InputError(
        f"{folder} could not be replaced, as another program has it open. "
        f"Close {' and '.join(held) or 'its files, such as links.csv in a spreadsheet'}. "
        f"The new results are kept in {kept}, which you can use in its place."
    )


def _is_held(path: Path) -> bool:
    try:
        path.open("r+b").close()
    except PermissionError:
        return os.access(path, os.W_OK)
    return False


def _set_aside(path: Path) -> None:
    names = (path.with_stem(f"{path.stem}.kept-{number}") for number in count(1))
    kept = path.rename(next(name for name in names if not name.exists()))
    logging.getLogger(__name__).warning("Your own %s is kept as %s.", path.name, kept.name)


def _unfinished(folder: Path) -> Path:
    return folder.parent / f"{folder.name}.unfinished"
