"""`linkage search`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from linkage.errors import InputError

if TYPE_CHECKING:
    import pyarrow as pa

Results = tuple["pa.Table", dict[str, Any]]


def search(
    register: Annotated[str, Argument(help="Records or a spine; with --connections, people.")],
    queries: Annotated[str, Argument(help="Records; or with --connections, query and searcher.")],
    out: Annotated[Path, Option(help="The folder for the results.")],
    top: Annotated[int, Option(help="How many results to keep for each query.")] = 5,
    id: Annotated[str | None, Option(help="The column of record ids.")] = None,
    job: Annotated[Path | None, Option(help="A job.toml, with the register as first file.")] = None,
    model: Annotated[Path | None, Option(help="A model.json, to use without training.")] = None,
    index: Annotated[
        Path | None, Option(help="Keep the index here, for next time. It holds record values.")
    ] = None,
    rebuild: Annotated[bool, Option("--rebuild", help="Replace the kept index.")] = False,
    expected: Annotated[
        float | None, Option(help="The share of queries that are in the register; else 0.5.")
    ] = None,
    connections: Annotated[
        Path | None, Option(help="An edge list: search people by topic, not records.")
    ] = None,
    weights: Annotated[
        tuple[float, float, float] | None,
        Option(help="Of content, connections in common, and PageRank."),
    ] = None,
    directed: Annotated[bool, Option("--directed", help="Connections have a direction.")] = False,
) -> None:
    """Look records up in a register, or search people by topic."""
    if connections and (id or job or model or index or rebuild or expected is not None):
        raise InputError("With --connections, the options are --top, --weights and --directed.")
    if not connections and (weights or directed):
        raise InputError("--weights and --directed are for a search by topic. Add --connections.")
    if index and (_within(index, out) or _within(out, index)):
        raise InputError("The index holds record values. Give it a folder apart from --out.")
    from linkage.store.output import Output, check_folder, is_spine, new_folder
    from linkage.store.tables import write_table

    check_folder(out, Output.SEARCH, [register, queries, job, model, connections])
    share = 0.5 if expected is None else expected
    if connections:
        table, info = _by_topic(register, queries, connections, directed, top, weights or ())
    elif is_spine(register):
        if model or index or rebuild:
            raise InputError("A spine has its own model and index. Leave those options out.")
        table, info = _in_spine(register, queries, top, share, id, job)
    else:
        options = {"id": id, "job": job, "model": model}
        table, info = _look_up(register, queries, index, rebuild, top, share, options)
    with new_folder(out, Output.SEARCH, info) as draft:
        write_table(table, draft / "results.csv")
    counts = ", ".join(f"{count:,} {name}" for name, count in info["counts"].items())
    typer.echo(f"{counts}. The results are in {out / 'results.csv'}.")


def _look_up(
    path: str,
    queries: Any,
    index: Path | None,
    rebuild: bool,
    top: int,
    expected: float,
    options: dict[str, Any],
) -> Results:
    from linkage.read import file_digest, held
    from linkage.search.register import Register, check_options
    from linkage.store.output import Output, check_folder

    check_options(top, expected)
    queries = held(queries)  # They are read for the model, and again for the search.
    given = {n: file_digest(o) if isinstance(o, Path) else o for n, o in options.items() if o}
    if index:
        check_folder(index, Output.INDEX)
    if index and index.exists() and any(index.iterdir()) and not rebuild:
        try:
            register = Register.load(index, path)
        except InputError as error:
            raise InputError(f"{error} To do so, add --rebuild.") from None
        if not given.items() <= register.info.get("options", {}).items():
            raise InputError(f"{index} was built with another id, job or model. Add --rebuild.")
    else:
        register = Register.build(path, queries, **options)
        register.info["options"] = given
        for warning in register.info["warnings"]:
            typer.echo(f"Note: {warning}", err=True)
        if index:
            register.save(index)
    typer.echo(f"{register}. The model was {register.info['model']}.")
    table = register.search_table(queries, top, expected)
    return table, {"register": register.info, "expected": expected, "counts": _counts(table)}


def _in_spine(
    folder: str, queries: str, top: int, expected: float, id: str | None, job: Path | None
) -> Results:
    from linkage.job import Job
    from linkage.spine import Spine

    with Spine(folder) as spine:
        table = spine.search_table(queries, top, expected, job=Job.load(job, id=id))
    return table, {"spine": folder, "expected": expected, "counts": _counts(table)}


def _counts(results: "pa.Table") -> dict[str, int]:
    from linkage.classify.known import CLASSES

    best = results["class"].filter(results["rank"].to_numpy() == 1).to_pylist()
    return {"queries": len(best)} | {name: best.count(name) for name in reversed(CLASSES)}


def _by_topic(
    people: str, queries: str, edges: Path, directed: bool, top: int, weights: tuple[float, ...]
) -> Results:
    from linkage.search.topics import search_topics

    table, count = search_topics(people, edges, queries, directed, top, weights)
    return table, {"counts": {"queries": count, "people found": len(table)}}


def _within(path: Path, folder: Path) -> bool:
    return path.resolve().is_relative_to(folder.resolve())
