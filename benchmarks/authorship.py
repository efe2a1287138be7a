"""Accuracy and speed of authorship attribution on the public sets in LINKAGE_DATA.

Usage: python benchmarks/authorship.py [official|federalist|strangers|experiments|speed]...
"""

import os
import sys
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.base import clone
from sklearn.metrics import f1_score, roc_auc_score

from linkage.authorship import PPMClassifier, attribute, run_experiments
from linkage.authorship.experiments import METHODS
from linkage.clean.column import Column
from linkage.compare.ppm import ppm

DATA = Path(os.environ["LINKAGE_DATA"])
PPM_OPTIONS = {
    **{f"ppm, {n} normalisation": PPMClassifier(normalisation=n) for n in ("batch", "none")},
    **{f"ppm, {v}": PPMClassifier(variant=v) for v in ("lowercase", "letters", "words")},
}


def reuters(authors: int = 50) -> pd.DataFrame:
    """The texts of the first authors in alphabetical order."""
    folder = DATA / "text_reuters_c50"
    texts = pd.read_csv(folder / "texts.csv").merge(pd.read_csv(folder / "split.csv"))
    return texts[texts["author"].isin(np.unique(texts["author"])[:authors])]


def halves(texts: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    return texts[texts["split"] == "train"], texts[texts["split"] == "test"]


def openings(texts: pd.DataFrame, words: int) -> pd.DataFrame:
    return texts.assign(text=texts["text"].str.split().str[:words].str.join(" "))


def official() -> None:
    train, test = halves(reuters())
    for name, method in (METHODS | PPM_OPTIONS).items():
        named = clone(method).fit(train["text"], train["author"]).predict(test["text"])
        print(f"{name:28} macro F {f1_score(test['author'], named, average='macro'):.4f}")


def federalist() -> None:
    papers = pd.read_csv(DATA / "text_federalist" / "texts.csv")
    known = papers[papers["author"].isin(["Hamilton", "Madison", "Jay"])]
    disputed = papers[papers["author"] == "disputed"]
    for name, method in (METHODS | PPM_OPTIONS).items():
        named = clone(method).fit(known["text"], known["author"]).predict(disputed["text"])
        print(f"{name:28} {(named == 'Madison').sum()} of {len(named)} to Madison")
    jay = known["author"] == "Jay"
    for name, unknown in {"disputed papers": disputed, "Jay's papers": known[jay]}.items():
        print(f"Jay unknown, {name}:", attribute(known[~jay], unknown).run["counts"]["verdicts"])


def strangers() -> None:
    """Each half of the authors is known in turn, and the test texts come from all."""
    train, test = halves(reuters())
    first_half = train["author"].isin(reuters(25)["author"])
    for name, unknown in {"whole texts": test, "100 words": openings(test, 100)}.items():
        table = pd.concat(
            attribute(known, unknown).table.assign(
                stranger=~test["author"].isin(known["author"]).to_numpy()
            )
            for known in (train[first_half], train[~first_half])
        )
        print(f"{name}: AUC {roc_auc_score(~table['stranger'], table['fit']):.3f}")
        for min_fit in (0.05, 0.2):
            known, strange = (table["fit"] < min_fit).groupby(table["stranger"].to_numpy()).mean()
            print(
                f"  fit below {min_fit}: {strange:.1%} of strangers' texts, {known:.1%} of others"
            )


def experiments() -> None:
    """Thirty authors, with every text cut to its first 100 words, like the paper's posts."""
    result = run_experiments(openings(reuters(30), 100), authors=(10,), words=(25, 300))
    table = result.table.pivot_table(["macro_f", "error"], ["factor", "value"], "method")
    print(table.round(4).to_string(), result.summary(), sep="\n")


def speed() -> None:
    train, test = halves(reuters())
    PPMClassifier().fit(["compile"], [0]).predict(["first"])
    start = process_time()
    model = PPMClassifier().fit(train["text"], train["author"])
    report("PPM training, characters", train["text"].str.len().sum(), start)
    start = process_time()
    model.score_authors(test["text"])
    report("PPM scoring against 50 authors, characters", test["text"].str.len().sum(), start)
    for words in (8, 100):
        column = Column.of(pa.array(openings(test, words)["text"].tolist()))
        left, right = np.random.default_rng(0).choice(column.codes, (2, 100_000))
        score = ppm(column)
        score(left[:1], right[:1])
        start = process_time()
        score(left, right)
        report(f"Comparator on {words} words, pairs", len(left), start)
    start = process_time()
    attribute(train, test)
    print(f"attribute: {process_time() - start:.0f} s")


def report(name: str, amount: int, start: float) -> None:
    print(f"{name} a second: {amount / (process_time() - start):,.0f}")


if __name__ == "__main__":
    parts = {f.__name__: f for f in (official, federalist, strangers, experiments, speed)}
    for part in sys.argv[1:] or parts:
        print(f"== {part}")
        parts[part]()
