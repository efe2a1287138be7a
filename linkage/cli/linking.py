"""The commands that link: `link`, `dedupe`, `demo`, `explain`, `reproduce` and `export`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

import linkage
from linkage.cli.review import summarise_verdicts
from linkage.errors import InputError
from linkage.passwords import without_password

if TYPE_CHECKING:
    from linkage.api import Run


class Method(StrEnum):
    electre = "electre"
    two_stage = "two-stage"
    fellegi_sunter = "fellegi-sunter"


class Format(StrEnum):
    csv = "csv"
    parquet = "parquet"


def link(
    context: typer.Context,
    files: Annotated[
        list[str], Argument(help="Files, folders, quoted globs or databases, perhaps with #TABLE.")
    ],
    out: Annotated[Path, Option(help="The folder for the results.")],
    id: Annotated[str | None, Option(help="The column of record ids.")] = None,
    job: Annotated[Path | None, Option(help="A job.toml. What it leaves out is inferred.")] = None,
    labels: Annotated[str | None, Option(help="Known pairs: id_a,id_b and perhaps class.")] = None,
    model: Annotated[Path | None, Option(help="A model.json, to use without training.")] = None,
    method: Annotated[Method | None, Option(help="Who decides; electre by default.")] = None,
    many: Annotated[bool, Option("--many", help="Let a record have several partners.")] = False,
    one_to_one: Annotated[
        bool, Option("--one-to-one", help="Allow one partner. Without either, the data tells.")
    ] = False,
    precision: Annotated[
        float | None, Option(help="To reach once the possibles are reviewed; 0.999 by default.")
    ] = None,
    recall: Annotated[float | None, Option(help="Likewise; 0.9975 by default.")] = None,
    clerical_budget: Annotated[
        int | None, Option(help="In place of those targets, how many pairs to leave for review.")
    ] = None,
    report: Annotated[bool, Option(help="Write report.html.")] = True,
    format: Annotated[Format, Option(help="Of the links and entities.")] = Format.csv,
    nonmatches: Annotated[bool, Option("--nonmatches", help="Write near misses too.")] = False,
    joined: Annotated[bool, Option("--joined", help="Write the records side by side.")] = False,
    households: Annotated[bool, Option("--households", help="Write linked households.")] = False,
    scheduler: Annotated[str | None, Option(help="A Dask scheduler's address.")] = None,
) -> None:
    if (context.info_name == "dedupe") != (len(files) == 1):
        raise InputError("`link` takes two or more files, and `dedupe` takes one.")
    from linkage.rerun import run_for_folder
    from linkage.store.output import Output, check_folder, sole_use

    options: Any = {
        "id": id,
        "job": job,
        "labels": labels,
        "model": model,
        "method": method and method.value,
        "many": many or None,
        "one_to_one": one_to_one,
        "precision": precision,
        "recall": recall,
        "clerical_budget": clerical_budget,
        "scheduler": scheduler,
        "progress": True,
    }
    written = {"nonmatches": nonmatches, "joined": joined, "households": households}
    check_folder(out, Output.LINKAGE, files)
    with sole_use(out):
        run = run_for_folder(files, out, options)
        _finish(run, out, report=report, format=format.value, **written)


def demo(out: Annotated[Path, Option(help="The folder for the results.")] = Path("demo")) -> None:
    """Link two files of fictitious people, and score the result."""
    from linkage.demo import demo_data
    from linkage.rerun import run_for_folder
    from linkage.store.output import Output, check_folder

    check_folder(out, Output.LINKAGE)
    files, truth = demo_data(Path(f"{out.expanduser().resolve()}-inputs"))
    run = run_for_folder(files, out, {"progress": True})
    _finish(run, out)
    matches = run.links[run.links["class"] == "match"]
    right = len(matches.merge(truth))
    wrong = len(matches) - right
    typer.echo(f"Of {len(truth):,} true links, {right:,} are matches; {wrong} matches are false.")
    first = run.links.nsmallest(1, "probability").iloc[0]
    typer.echo(f"Next, try: linkage explain {out} {first.id_a} {first.id_b}")


def explain(
    folder: Annotated[Path, Argument(help="A run's folder, or a spine.")],
    id_a: Annotated[str, Argument(help="A record of the first file.")],
    id_b: Annotated[str, Argument(help="Of the second. Among more files, write source:id.")],
    plot: Annotated[Path | None, Option(help="Also draw it, to a PNG, SVG or PDF file.")] = None,
    values: Annotated[bool, Option("--values", help="Show the two records' values.")] = False,
    input: Annotated[list[str] | None, Option(help="Each input, if they have moved.")] = None,
) -> None:
    """Show why a pair has its class, criterion by criterion."""
    if plot and plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"{plot} must end in .png, .svg or .pdf.")
    if plot and not plot.parent.is_dir():
        raise InputError(f"{plot} cannot be written, as there is no folder {plot.parent}.")
    from linkage.api import Run
    from linkage.store.output import is_spine

    opened = linkage.Spine(folder) if is_spine(folder) else Run.load(folder, input)
    explanation = opened.explain(id_a, id_b, values=values)
    typer.echo(explanation)
    if plot:
        explanation.plot().savefig(plot)


def reproduce(
    folder: Annotated[Path, Argument(help="A run's folder.")],
    input: Annotated[list[str] | None, Option(help="Each input, if they have moved.")] = None,
) -> None:
    """Repeat a run, and check that its links are identical."""
    from linkage.rerun import other_release, reproduce

    if not reproduce(folder, input):
        raise InputError("The results differ. Were they edited? run.json lists the versions used.")
    typer.echo("The inputs are unchanged, and the links and entities are identical.")
    if release := other_release(folder):
        typer.echo(
            f"The folder was made by electre-linkage {release}, so its stored model was applied "
            f"and not fitted again. To check the fit too, install electre-linkage=={release}."
        )


def export(
    folder: Annotated[Path, Argument(help="A run's folder.")],
    database: Annotated[str, Argument(help="A PostgreSQL URL, or an SQLite or DuckDB file.")],
    links: Annotated[str, Option(help="The table for the links; '' for none.")] = "links",
    entities: Annotated[str, Option(help="The table for the entities; '' for none.")] = "entities",
    replace: Annotated[bool, Option("--replace", help="Replace an earlier export.")] = False,
) -> None:
    """Write a run's links and entities to a database."""
    from linkage.api import Run

    Run.load(folder).export(database, links=links, entities=entities, replace=replace)
    written = " and ".join(filter(None, (links, entities)))
    typer.echo(f"Wrote {written} to {without_password(database)}.")


def _finish(run: "Run", out: Path, **options: Any) -> None:
    run.save(out, **options)
    counts = run.counts()
    for warning in run.info["warnings"]:
        typer.echo(f"Note: {warning}", err=True)
    if "review" in run.info:
        summarise_verdicts(run, out)
    fields = ", ".join(f"{name} ({field.kind})" for name, field in run.job.fields.items())
    typer.echo(
        f"Fields: {fields}\n"
        f"{counts['records']:,} records, {counts['compared']:,} pairs compared: "
        f"{counts['match']:,} match, {counts['possible']:,} possible, "
        f"{counts['nonmatch']:,} nonmatch.\n"
        f"{counts['entities']:,} entities. The results are in {out}."
    )
