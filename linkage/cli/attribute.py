"""`linkage attribute`."""

from pathlib import Path
from typing import Annotated, Literal

import typer


def attribute(
    known: Annotated[Path, typer.Argument(help="Texts of known authors: columns author, text.")],
    unknown: Annotated[Path, typer.Argument(help="Texts to attribute: columns id, text.")],
    out: Annotated[Path, typer.Option(help="The folder for attributions.csv.")],
    method: Annotated[
        Literal["combined", "ppm"], typer.Option(help="PPM with an n-gram SVM, or PPM alone.")
    ] = "combined",
    variant: Annotated[
        Literal["characters", "lowercase", "letters", "words"],
        typer.Option(help="The symbols that PPM reads."),
    ] = "characters",
    normalisation: Annotated[
        Literal["reference", "batch", "none"],
        typer.Option(help="With batch, as in the paper, each answer depends on the other texts."),
    ] = "reference",
    min_fit: Annotated[
        float, typer.Option(help="Below this fit, say that no known author fits.")
    ] = 0.05,
) -> None:
    """Name the likeliest author of each text, if any fits."""
    from linkage.store.output import Output, check_folder

    check_folder(out, Output.ATTRIBUTION, [known, unknown])

    from linkage import authorship

    result = authorship.attribute(
        known, unknown, method=method, variant=variant, normalisation=normalisation, min_fit=min_fit
    )
    result.save(out)
    for warning in result.run["warnings"]:
        typer.echo(f"Note: {warning}", err=True)
    for verdict, count in result.run["counts"]["verdicts"].items():
        typer.echo(f"{count:>9,}  {verdict}")
    typer.echo(f"Wrote {out / 'attributions.csv'}")
