"""`linkage spine`, and its commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from linkage.cli.linking import Format
from linkage.errors import InputError

if TYPE_CHECKING:
    from linkage.spine import Step

Folder = Annotated[Path, Argument(help="The spine's folder.")]

app = typer.Typer(
    help="Keep a population spine, with ids that last.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


@app.command()
def add(
    spine: Folder,
    file: Annotated[str, Argument(help="A file, folder, quoted glob or database.")],
    source: Annotated[str, Option(help="Where it comes from. A known source and id is corrected.")],
    id: Annotated[str | None, Option(help="The column of record ids.")] = None,
    job: Annotated[Path | None, Option(help="A job.toml, on how to read and pair it.")] = None,
    many: Annotated[bool, Option("--many", help="It may hold an entity several times.")] = False,
    one_to_one: Annotated[
        bool, Option("--one-to-one", help="It holds none twice. Without either, the data tells.")
    ] = False,
    again: Annotated[
        bool, Option("--again", help="Take a file once more, to undo later corrections.")
    ] = False,
) -> None:
    """Add a delivery. The first one starts the spine."""
    if many and one_to_one:
        raise InputError("Give only one of --many and --one-to-one.")
    from linkage.spine import Spine

    with Spine(spine) as opened:
        repeats = False if one_to_one else many or None
        step = opened.add(file, source, id=id, job=job, many=repeats, again=again)
    report(step)
    if step.possible:
        typer.echo(f"To settle the doubtful links, run: linkage review {spine}")


@app.command()
def remove(
    spine: Folder,
    source: Annotated[str, Option(help="The source whose records are to be erased.")],
    ids: Annotated[str | None, Option(help="A file of ids. Without it, all of them are.")] = None,
) -> None:
    """Erase records for good, and repair their entities."""
    from linkage.spine import Spine

    with Spine(spine) as opened:
        report(opened.remove(source, ids))


@app.command()
def export(
    spine: Folder,
    out: Annotated[Path, Option(help="The folder for the tables.")],
    as_of: Annotated[
        str | None, Option(help="A step's number, or a source, for its last delivery.")
    ] = None,
    best: Annotated[
        list[str] | None,
        Option(
            help="Write a best record for each entity, by RULE or COLUMN=RULE. The rules are "
            "latest, earliest, commonest and longest, and the name of a source to prefer."
        ),
    ] = None,
    format: Annotated[Format, Option(help="Of the tables.")] = Format.csv,
) -> None:
    """Write each record's entity, and the changes to the ids."""
    from linkage.spine import Spine

    rules = dict(rule.rpartition("=")[::2] for rule in best) if best else None
    with Spine(spine) as opened:
        opened.export(out, as_of=as_of, best=rules, format=format.value)
    typer.echo(f"The tables are in {out}.")


@app.command()
def refit(
    spine: Folder,
    apply: Annotated[bool, Option("--apply", help="Make the changes too.")] = False,
    job: Annotated[Path | None, Option(help="A job.toml, with new targets or vetoes.")] = None,
    changes: Annotated[Path | None, Option(help="List every change in this CSV file.")] = None,
) -> None:
    """Show what new models would change."""
    if changes and (
        changes.suffix.lower() != ".csv" or changes.exists() or not changes.parent.is_dir()
    ):
        raise InputError(f"{changes}: name a new .csv file, in a folder that exists.")
    from linkage.spine import Spine
    from linkage.store.tables import write_table

    with Spine(spine) as opened:
        found = opened.refit(apply=apply, job=job)
    typer.echo(repr(found))
    if changes:
        write_table(found.table, changes)
    if not apply:
        typer.echo("The spine is as it was. To make these changes, add --apply.")


@app.command()
def history(spine: Folder) -> None:
    """List the steps so far."""
    from linkage.spine import Spine

    with Spine(spine) as opened:
        typer.echo(opened.history().to_string(index=False))


def report(step: "Step") -> None:
    for note in step.notes:
        typer.echo(f"Note: {note}", err=True)
    for flag in step.flags:
        typer.echo(f"Flag: This delivery is unlike the earlier ones. {flag}", err=True)
    typer.echo(step)
