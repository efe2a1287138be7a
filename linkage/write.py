"""Write tables, and folders that appear whole or not at all."""

import codecs
import hashlib
import json
import logging
import os
import shutil
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from secrets import token_hex

import pyarrow as pa
import pyarrow.csv

from linkage.engine import on_threads
from linkage.errors import InputError
from linkage.read.formulas import to_spreadsheet

StrPath = str | os.PathLike[str]

RUN_FILE = "run.json"
_BATCH_ROWS = 16_384


def write_table(table: pa.Table, path: StrPath, *, for_spreadsheet: bool = False) -> None:
    """Write Parquet or CSV, by the suffix. The file appears whole or not at all.

    A CSV file `for_spreadsheet` is marked as UTF-8, and nothing in it can run as a formula.
    """
    path = Path(path)
    if path.suffix.lower() not in (".csv", ".parquet"):
        raise InputError(f"{path}: give a file name that ends in .csv or .parquet.")
    draft = _draft_beside(path)
    try:
        with _writing(path):
            if path.suffix.lower() == ".parquet":
                import pyarrow.parquet as pq

                pq.write_table(table, draft)
            elif for_spreadsheet:
                _write_spreadsheet_csv(table, draft)
            else:
                _write_csv(table, draft)
            draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _write_csv(table: pa.Table, path: Path) -> None:
    batches = (table.slice(start, _BATCH_ROWS) for start in range(0, len(table), _BATCH_ROWS))
    with path.open("wb") as file, ThreadPoolExecutor(min(pa.cpu_count(), 4)) as pool:
        file.write(_as_csv(table.slice(0, 0), header=True))
        file.writelines(pool.map(_as_csv, batches))


def _as_csv(rows: pa.Table, header: bool = False) -> pa.Buffer:
    """Arrow quotes all text or none, so only a batch that needs quotes gets them."""
    sink = pa.BufferOutputStream()
    try:
        bare = pa.csv.WriteOptions(
            include_header=header, quoting_style="none", quoting_header="none"
        )
        pa.csv.write_csv(rows, sink, bare)
    except pa.ArrowInvalid:
        sink = pa.BufferOutputStream()
        pa.csv.write_csv(rows, sink, pa.csv.WriteOptions(include_header=header))
    return sink.getvalue()


def _write_spreadsheet_csv(table: pa.Table, path: Path) -> None:
    columns = [
        column if pa.types.is_primitive(column.type) else to_spreadsheet(column.cast(pa.string()))
        for column in table.columns
    ]
    names = to_spreadsheet(pa.array(table.column_names, pa.string())).to_pylist()
    with path.open("wb") as file:
        file.write(codecs.BOM_UTF8)
        pa.csv.write_csv(pa.table(columns, names), file)


def check_folder(out: StrPath, inputs: Iterable[StrPath] = ()) -> None:
    """Refuse, before any work, an `out` that cannot be written or whose files are not ours.

    Also refused is an `out` whose earlier results are among the `inputs`.
    """
    with _writing(out):
        folder = Path(out).expanduser().resolve()
        parent = next(parent for parent in (*folder.parents, folder) if parent.exists())
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{out} is a file. Name a new or empty folder for the results.")
        if os.path.ismount(folder):
            raise InputError(f"{out} is a whole volume. Name a folder inside it for the results.")
        if not parent.is_dir() or not os.access(parent, os.W_OK):
            raise InputError(f"{out} cannot be made, as {parent} is not a folder open to writing.")
        if folder.exists() and _updating(folder).exists():
            raise InputError(f"{_updating(folder)} is in the way. Move it, or name another folder.")
        folder = folder if folder.exists() else _updating(folder)
        outputs = _outputs(folder)
        if folder.exists() and not outputs and any(folder.iterdir()):
            raise InputError(
                f"{folder} holds other files, and no earlier results. "
                "Name a new or empty folder for the results."
            )
        for path in inputs:
            if Path(path).expanduser().resolve() in {folder / name for name in outputs}:
                raise InputError(f"{path} is an input, and would be replaced. Name another folder.")


@contextmanager
def new_folder(
    out: StrPath, keep: Iterable[str] = (), inputs: Iterable[StrPath] = ()
) -> Iterator[Path]:
    """Yield a draft folder that becomes `out` if the block succeeds.

    Of an earlier output, only the files that we wrote and that are unchanged since are removed,
    unless `keep` names them. To tell which these are, run.json gains their hashes as "outputs".
    """
    check_folder(out, inputs)
    folder = Path(out).expanduser().resolve()
    draft = _draft_beside(folder)
    try:
        with _writing(out):
            draft.mkdir(parents=True)
            yield draft
            _record_outputs(draft)
            check_folder(out)
            if folder.exists() or _updating(folder).exists():
                _update(folder, draft, set(keep))
            else:
                draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _update(folder: Path, draft: Path, keep: set[str]) -> None:
    """Swap the files while the folder bears another name, so that it is never seen half done.

    The folder itself stays, with its permissions and the user's files. If this is cut short, the
    next run finds the folder under that name and goes on.
    """
    updating = _updating(folder)
    earlier = folder if folder.exists() else updating
    stale = [
        name
        for name, digest in _outputs(earlier).items()
        if name not in keep | {RUN_FILE} and _digest(earlier / name) == digest
    ]
    earlier.rename(updating)
    for name in stale:
        (updating / name).unlink()
    for name, digest in _outputs(draft).items():
        target = updating / name
        if name != RUN_FILE and target.exists() and _digest(target) != digest:
            _set_aside(target)
        target.parent.mkdir(parents=True, exist_ok=True)
        (draft / name).replace(target)
    updating.rename(folder)


def _set_aside(path: Path) -> None:
    names = (path.with_stem(f"{path.stem}.kept-{number}") for number in count(1))
    kept = path.rename(next(name for name in names if not name.exists()))
    logging.getLogger(__name__).warning("Your own %s is kept as %s.", path.name, kept.name)


def _record_outputs(draft: Path) -> None:
    run_file = draft / RUN_FILE
    run = json.loads(run_file.read_bytes()) if run_file.exists() else {}
    files = sorted(path for path in draft.rglob("*") if path.is_file() and path != run_file)
    names = (path.relative_to(draft).as_posix() for path in files)
    run["outputs"] = dict(zip(names, on_threads(_digest, files), strict=True))
    run_file.write_text(json.dumps(run, indent=2) + "\n")


def _outputs(folder: Path) -> dict[str, str | None]:
    """The files that we wrote in a folder, with their hashes and run.json last; else nothing."""
    try:
        outputs = {**json.loads((folder / RUN_FILE).read_bytes())["outputs"], RUN_FILE: None}
    except (OSError, ValueError, LookupError, TypeError):
        return {}
    inside = (name for name in outputs if (folder / name).resolve().is_relative_to(folder))
    return {name: outputs[name] for name in inside}


def _digest(path: Path) -> str:
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _draft_beside(path: Path) -> Path:
    return path.with_name(f".{path.name}.{token_hex(4)}.partial")


def _updating(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.unfinished")


@contextmanager
def _writing(path: StrPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        raise InputError(f"{path} could not be written: {reason}.") from None
