"""`linkage align`."""

from pathlib import Path
from typing import Annotated, Literal

import typer


def align(
    edges: Annotated[
        list[Path], typer.Argument(help="Two or more edge lists: source, target and any weight.")
    ],
    out: Annotated[Path, typer.Option(help="The folder for the results.")],
    nodes: Annotated[
        list[Path] | None, typer.Option(help="Ids and attributes. Give it once for each network.")
    ] = None,
    seeds: Annotated[Path | None, typer.Option(help="Known links: id_a, id_b.")] = None,
    truth: Annotated[Path | None, typer.Option(help="True links, for Precision@K.")] = None,
    directed: Annotated[bool, typer.Option("--directed", help="Edges have a direction.")] = False,
    method: Annotated[
        Literal["refine", "mc2"], typer.Option(help="Soft refinement, or the MC² factorisation.")
    ] = "refine",
    top: Annotated[int, typer.Option(help="How many candidates to keep for each node.")] = 10,
    id: Annotated[str | None, typer.Option(help="The id column of the node tables.")] = None,
    job: Annotated[Path | None, typer.Option(help="How to compare the attributes.")] = None,
) -> None:
    """Link the nodes of two or more networks."""
    from linkage.store.output import Output, check_folder

    check_folder(out, Output.ALIGNMENT, [*edges, *(nodes or []), seeds, truth, job])

    from linkage.align import align
    from linkage.read import read_table

    if truth:
        read_table(truth)  # A file that cannot be read is refused before the work.
    result = align(
        *edges,
        nodes=nodes or [],
        seeds=seeds,
        directed=directed,
        method=method,
        top=top,
        id=id,
        job=job,
    )
    result.save(out)
    for warning in result.warnings:
        typer.echo(f"Note: {warning}", err=True)
    for name, count in result.counts().items():
        typer.echo(f"{count:>9,}  {name}")
    typer.echo(f"Wrote candidates.csv, links.csv and entities.csv in {out}")
    for k in sorted({1, min(5, top), top}) if truth else []:
        typer.echo(f"Precision@{k}: {result.precision(truth, k):.1%}")
