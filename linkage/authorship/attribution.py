"""Name the likeliest known author of each text, and say when none fits well."""

from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from linkage.authorship.classifiers import AuthorClassifier, Normalisation, PPMClassifier
from linkage.authorship.fit import goodness_of_fit
from linkage.authorship.texts import read_known, read_unknown
from linkage.compare.text_grams import Variant, spell
from linkage.errors import InputError, suggest
from linkage.read import Source
from linkage.store.atomic import StrPath
from linkage.store.output import Output, new_folder
from linkage.store.tables import write_table

METHODS = {"combined": AuthorClassifier, "ppm": PPMClassifier}
FITS, NO_FIT = "fits", "no known author fits"
NO_TEXT, UNTESTED = "no text", "too little known text to tell"


@dataclass(frozen=True)
class Attributions:
    """`table` has a row for each unknown text: `id,author,verdict,fit,runner_up,margin`."""

    table: pd.DataFrame
    run: dict[str, Any]  # Settings, counts and warnings, but no text and no name.

    def save(self, out: StrPath) -> None:
        """Write attributions.csv."""
        with new_folder(out, Output.ATTRIBUTION, self.run) as folder:
            table = pa.Table.from_pandas(self.table, preserve_index=False)
            write_table(table, folder / "attributions.csv")


def attribute(
    known: Source,
    unknown: Source,
    *,
    method: str = "combined",
    variant: Variant = "characters",
    normalisation: Normalisation = "reference",
    min_fit: float = 0.05,
) -> Attributions:
    """Attribute the texts of `unknown` (`id,text`) to the authors of `known` (`author,text`).

    Parameters
    ----------
    known, unknown
        Paths or frames.
    method
        'combined', or 'ppm' for the paper's method alone.
    variant
        How texts are spelt for the PPM models.
    normalisation
        How the authors' scores are made comparable.
    min_fit
        `author` is always the best of the known authors. If the text's `fit` is below this, the
        `verdict` says that even this one does not fit.
    """
    if method not in METHODS:
        raise InputError(f"There is no method {method!r}. {suggest(method, METHODS)}")
    if not 0 <= min_fit <= 1:
        raise InputError(f"The least fit is {min_fit}. Give a share from 0 to 1, such as 0.05.")
    examples, known_warnings = read_known(known)
    texts, unknown_warnings = read_unknown(unknown)
    written = texts["text"][np.array(spell(texts["text"], variant), object) != ""]

    classifier = METHODS[method](variant=variant, normalisation=normalisation)
    scores = classifier.fit(examples["text"], examples["author"]).score_authors(written)
    fit = goodness_of_fit(classifier, examples, scores, written.map(len).to_numpy(int))
    answers = _rank(scores, classifier.classes_).set_axis(written.index)
    answers.insert(1, "fit", fit.round(4))
    answers.insert(
        1, "verdict", np.select([fit >= min_fit, fit < min_fit], [FITS, NO_FIT], UNTESTED)
    )
    table = texts[["id"]].join(answers).fillna({"verdict": NO_TEXT})
    run = {
        "command": "attribute",
        "version": version("electre-linkage"),
        "settings": {"method": method, **classifier.get_params(), "min_fit": min_fit},
        "counts": {
            "authors": len(classifier.classes_),
            "known_texts": len(examples),
            "unknown_texts": len(table),
            "verdicts": table["verdict"].value_counts().to_dict(),
        },
        "warnings": known_warnings + unknown_warnings,
    }
    return Attributions(table, run)


def _rank(scores: np.ndarray, authors: np.ndarray) -> pd.DataFrame:
    """The two best authors and the gap between them. A lone author has no runner-up."""
    scores = np.column_stack([scores, np.full(len(scores), np.nan)])
    best = np.argsort(-scores, axis=1, kind="stable")[:, :2]
    first, second = np.take_along_axis(scores, best, axis=1).T
    author, runner_up = np.array([*authors, None], object)[best].T
    return pd.DataFrame(
        {"author": author, "runner_up": runner_up, "margin": (first - second).round(4)}
    )
