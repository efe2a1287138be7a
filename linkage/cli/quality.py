"""The commands that measure a linkage: `sample` and `evaluate`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

Folder = Annotated[Path, Argument(help="A run's folder.")]


def sample(
    folder: Folder,
    size: Annotated[int | None, Option(help="Pairs to draw; 2,000 by default.")] = None,
    margin: Annotated[
        float | None, Option(help="In place of a size, the ± wanted on each rate, such as 0.001.")
    ] = None,
    seed: Annotated[int, Option(help="The same seed draws the same pairs.")] = 0,
    new: Annotated[bool, Option("--new", help="Set a reviewed sample aside.")] = False,
) -> None:
    """Draw pairs whose review measures precision and recall."""
    from linkage.quality import draw_sample

    drawn = draw_sample(folder, size, margin=margin, seed=seed, new=new)
    typer.echo(
        f"Drew {len(drawn):,} of {len(drawn.frame.strata):,} pairs into {folder / 'sample.csv'}.\n"
        f"Next: linkage review {folder}, and then linkage evaluate {folder}"
    )


def evaluate(
    folder: Folder,
    truth: Annotated[str | None, Option(help="True links: id_a,id_b or id,entity.")] = None,
    by: Annotated[
        list[str] | None,
        Option(help="A column to check for bias; repeat for more. dob:3 keeps 3 characters."),
    ] = None,
    small_cell: Annotated[int, Option(help="Suppress counts under this.")] = 10,
    inputs: Annotated[
        list[str] | None, Option("--input", help="Each input in turn, if they have moved.")
    ] = None,
) -> None:
    """Measure errors and bias, and update the report.

    Errors are measured on the reviewed sample, or against --truth.
    """
    from linkage import quality

    found = quality.evaluate(folder, truth, by=by or (), small_cell=small_cell, inputs=inputs)
    typer.echo(found)
    typer.echo(f"\nThe quality statement is {folder / 'report.html'}.")
