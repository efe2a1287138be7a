"""The `review` command."""

import getpass
import signal
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from linkage.errors import InputError

if TYPE_CHECKING:
    from linkage.api import Run
    from linkage.review.desk import Desk


class Queue(StrEnum):
    all = "all"
    sample = "sample"
    possible = "possible"
    teach = "teach"
    unsure = "unsure"


def review(
    folder: Annotated[Path, Argument(help="A run's folder.")],
    queue: Annotated[
        Queue,
        Option(help="Which pairs: all is the sample and the possibles, teach the most doubtful."),
    ] = Queue.all,
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free one.")] = 0,
    export: Annotated[
        Path | None, Option(help="Write the queue, with record values, to a CSV file.")
    ] = None,
    sheet: Annotated[Path | None, Option("--import", help="Take a sheet's verdicts.")] = None,
    reviewer: Annotated[str | None, Option(help="Signs imported rows that name nobody.")] = None,
    apply: Annotated[bool, Option("--apply", help="Only update links and entities.")] = False,
    inputs: Annotated[
        list[str] | None, Option("--input", help="Each input in turn, if they have moved.")
    ] = None,
) -> None:
    """Review pairs by hand, on a local page or in a spreadsheet."""
    if bool(export) + bool(sheet) + apply > 1:
        raise InputError("Give only one of --export, --import and --apply.")
    if reviewer and not sheet:
        raise InputError("--reviewer goes with --import. The page asks each clerk for a name.")
    from linkage.api import Run
    from linkage.review.apply import apply_verdicts
    from linkage.review.desk import Desk
    from linkage.review.sheet import export_queue, import_verdicts
    from linkage.store.output import locate, sole_use
    from linkage.store.verdict_log import LOG

    if export:
        count = export_queue(Desk(Run.load(folder, inputs), folder, queue), export)
        typer.echo(f"{count:,} pairs are in {export}, with their values. Fill in `verdict`.")
        return
    with sole_use(folder):
        if sheet:
            signer = reviewer or getpass.getuser()
            count = import_verdicts(folder, Run.load(folder, inputs), sheet, signer)
            typer.echo(f"{count:,} verdicts were recorded.")
        elif not apply:
            _serve(Desk(Run.load(folder, inputs), folder, queue), port)
        if not (locate(folder) / LOG).exists():
            Run.load(folder)  # What is no run's folder, or a damaged one, is an error.
            typer.echo("There are no verdicts, so nothing has changed.")
            return
        run = apply_verdicts(folder, inputs)
    summarise_verdicts(run, folder)
    counts = run.counts()
    typer.echo(
        f"{folder} now has {counts['match']:,} matches, {counts['possible']:,} possibles "
        f"and {counts['entities']:,} entities."
    )


def _serve(desk: "Desk", port: int) -> None:
    from linkage.review.server import ReviewServer

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ReviewServer(desk, port) as server, suppress(KeyboardInterrupt):
        typer.echo(
            f"{desk.waiting().sum():,} pairs are waiting at {server.url}\n"
            "Press Ctrl+C to stop, and to update the links and entities."
        )
        server.serve_forever()


def summarise_verdicts(run: "Run", folder: Path) -> None:
    verdicts = run.info["review"]
    typer.echo(
        f"Verdicts: {verdicts['match']:,} match, {verdicts['nonmatch']:,} nonmatch, "
        f"{verdicts['unsure']:,} unsure."
    )
    if verdicts["set_aside"]:
        typer.echo(
            f"Note: {verdicts['set_aside']:,} verdicts are set aside, as the inputs no longer have "
            "their records as they were judged. They count again if those records return.",
            err=True,
        )
    if verdicts["conflicts"]:
        typer.echo(
            f"Note: {verdicts['conflicts']:,} match verdicts give a record two partners, so their "
            f"pairs are left possible. Settle them with: linkage review {folder} --queue unsure",
            err=True,
        )
    if verdicts["contradicted"]:
        typer.echo(
            f"Note: {verdicts['contradicted']:,} verdicts set their pair's class but not its "
            "entities, as other verdicts or labels contradict them.",
            err=True,
        )
