"""The `review` command."""

import getpass
import signal
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from linkage.errors import InputError

if TYPE_CHECKING:
    import pyarrow as pa

    from linkage.api import Run
    from linkage.review.desk import Desk
    from linkage.review.material import Material


class Queue(StrEnum):
    all = "all"
    sample = "sample"
    possible = "possible"
    teach = "teach"
    unsure = "unsure"


def review(
    folder: Annotated[Path, Argument(help="A run's folder, or a spine.")],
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
    from linkage.review.of_run import RunMaterial
    from linkage.store.output import is_spine, locate, sole_use
    from linkage.store.verdict_log import LOG

    session = Session(queue, port, export, sheet, reviewer)
    if is_spine(folder):
        if inputs or queue in (Queue.sample, Queue.teach):
            raise InputError("A spine holds its own records, and its queues are all and unsure.")
        return _review_spine(folder, None if apply else session)
    if export:
        return session.hold(lambda _: RunMaterial(Run.load(folder, inputs), folder))
    with sole_use(folder):
        if not apply:
            session.hold(lambda _: RunMaterial(Run.load(folder, inputs), folder))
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


@dataclass(frozen=True)
class Session:
    queue: Queue
    port: int
    export: Path | None
    sheet: Path | None
    reviewer: str | None

    def hold(self, material: Callable[["pa.Table | None"], "Material"]) -> None:
        """Export a sheet, import one, or serve the page. `material` is given any imported sheet."""
        from linkage.read import read_table
        from linkage.review.desk import Desk
        from linkage.review.sheet import export_queue, import_verdicts

        if self.export:
            count = export_queue(Desk(material(None), self.queue), self.export)
            typer.echo(
                f"{count:,} pairs are in {self.export}, with their values. Fill in `verdict`."
            )
        elif self.sheet:
            table = read_table(self.sheet)
            reviewed = material(table)
            try:
                count = import_verdicts(reviewed, table, self.reviewer or getpass.getuser())
            except InputError as error:
                raise InputError(f"{self.sheet}: {error}") from None
            typer.echo(f"{count:,} verdicts were recorded.")
        else:
            _serve(Desk(material(None), self.queue), self.port)


def _review_spine(folder: Path, session: Session | None) -> None:
    from linkage.review.sheet import named_records
    from linkage.spine import Spine
    from linkage.spine.review import SpineMaterial

    with Spine(folder) as spine:
        if session:
            session.hold(
                lambda sheet: SpineMaterial(spine.database, named_records(sheet) if sheet else ())
            )
        if not (session and session.export):
            step = spine.apply_verdicts()
            typer.echo(repr(step) if step else "There are no new verdicts, so nothing has changed.")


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
