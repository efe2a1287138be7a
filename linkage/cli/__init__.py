"""The `linkage` command. Commands import their work when called, so that help is quick."""

import atexit
import gc
import io
import os
import sys

import typer

from linkage.cli import align, attribute, linking, quality, review, search, spine
from linkage.errors import InputError

# Tracebacks must not show locals: they hold record values.
app = typer.Typer(
    help="Link records with Electre Tri, beside Fellegi-Sunter.",
    epilog="New here? Try `linkage demo`, and then `linkage link a.csv b.csv --out out`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
# In the order of the work. A first sentence must be short, or the list of commands cuts it.
app.command()(linking.demo)
app.command(help="Link the records of two or more files.")(linking.link)
app.command("dedupe", help="Find the duplicates in one file.")(linking.link)
app.command()(linking.explain)
app.command()(review.review)
app.command()(quality.sample)
app.command()(quality.evaluate)
app.command()(linking.reproduce)
app.command()(linking.export)
app.command()(search.search)
app.add_typer(spine.app, name="spine")
app.command()(align.align)
app.command()(attribute.attribute)


def main() -> None:
    # Our matrices are small, and idle BLAS threads would spin on the cores that we need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Nearly every object here comes from an import, and lives as long as the process.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    # Redirected output may be in a code page that lacks some letter of a file's name.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")
