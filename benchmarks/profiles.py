"""Match the authors of dblp_acm's two sides as profiles, in the paper's three scenarios.

LINKAGE_DATA=... python benchmarks/profiles.py [shared | disjoint] [--features] [--link]

The truth is derived, not labelled: the authors of two linked papers are paired by name.
With `shared`, both sides keep their papers, so true partners mostly have the same titles.
With `disjoint`, each linked paper is kept on one side only, which is far harder.
"""

import argparse
import html
import os
import time
from pathlib import Path

import numpy as np
import pandas as pd
from rapidfuzz import fuzz, process, utils
from scipy.optimize import linear_sum_assignment

import linkage
from linkage.profiles import compare_methods, profile_job, with_friends_of_friends

PAPER_AUC = {"all features": 0.982, "similar names": 0.88, "no names": 0.86}
LEAST_LIKENESS = 60  # Percent. Below it, two authors of one paper are taken to be different people.
NETWORK = {"friends": "friends", "friends_of_friends": "friends_of_friends"}
AUTHOR_JOB = profile_job(
    name="name", experience="titles", education="venues", details="years", **NETWORK
)
INVENTED_PARTS = ("name", "hometown", "city", "employer", "experience", "education", *NETWORK)
INVENTED_JOB = profile_job(**{part: part for part in INVENTED_PARTS})


def read_papers(path):
    papers = pd.read_csv(path, dtype=str, index_col="id").fillna("").map(html.unescape)
    lists = papers["authors"].str.replace(r",\s*(Jr\.?|II+)(?=,|$)", r" \1", regex=True)
    authors = [[n.strip() for n in names.split(",") if n.strip(" ?")] for names in lists]
    return papers.assign(authors=authors)


def derived_truth(a, b, linked):
    pairs = set()
    for ours, theirs in zip(a["authors"][linked.id_a], b["authors"][linked.id_b], strict=True):
        likeness = process.cdist(
            ours, theirs, scorer=fuzz.token_sort_ratio, processor=utils.default_process
        )
        for i, j in zip(*linear_sum_assignment(likeness, maximize=True), strict=True):
            if likeness[i, j] >= LEAST_LIKENESS:
                pairs.add((ours[i], theirs[j]))
    return pd.DataFrame(sorted(pairs), columns=["id_a", "id_b"])


def profiles_of(papers):
    """A profile for each distinct author name."""
    groups = papers.assign(name=papers["authors"]).explode("name").groupby("name")
    profiles = groups[["title", "venue", "year"]].agg(" ".join).add_suffix("s")
    profiles["friends"] = [
        "; ".join(sorted(set().union(*lists) - {name})) for name, lists in groups["authors"]
    ]
    return with_friends_of_friends(profiles.reset_index().assign(id=profiles.index))


def author_profiles(folder, disjoint=False):
    """Two tables of profiles, and their derived truth."""
    a, b = read_papers(folder / "a.csv"), read_papers(folder / "b.csv")
    linked = pd.read_csv(folder / "truth.csv")
    truth = derived_truth(a, b, linked)
    if disjoint:
        to_a = np.random.default_rng(0).random(len(linked)) < 0.5
        a, b = a.drop(linked.id_a[~to_a]), b.drop(linked.id_b[to_a])
    a, b = profiles_of(a), profiles_of(b)
    return a, b, truth[truth.id_a.isin(a["id"].to_pylist()) & truth.id_b.isin(b["id"].to_pylist())]


def invented_profiles(people=200, seed=0):
    """Two noisy views of invented people, with every part of a profile, and their truth."""
    random = np.random.default_rng(seed)
    syllables = [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]

    def words(count, length):
        return np.array(["".join(random.choice(syllables, length)) for _ in range(count)])

    def pick(choices, *shape):
        return random.choice(choices, (people, *shape))

    def some(rows, share, separator=" "):
        return [separator.join(row[random.random(len(row)) < share]) for row in rows]

    given, surnames = pick(words(12, 3)), pick(words(people, 3))
    names = given + " " + surnames
    towns = [f"{lat:.3f} {lon:.3f}" for lat, lon in random.uniform(40, 55, (15, 2))]
    single = {"hometown": towns, "city": towns, "employer": words(30, 4)}
    lists = {"experience": pick(words(150, 3), 8), "education": pick(words(40, 3), 4)}
    truths, friends = {part: pick(c) for part, c in single.items()}, pick(names, 8)

    def view(prefix):
        frame = pd.DataFrame({"id": [f"{prefix}{n}" for n in range(people)]})
        short = random.random(people) < 0.15
        frame["name"] = np.where(short, given.astype("U1") + " " + surnames, names)
        for part, choices in single.items():
            told = np.where(random.random(people) < 0.7, truths[part], pick(choices))
            frame[part] = np.where(random.random(people) < 0.2, "", told)
        frame = frame.assign(**{part: some(rows, 0.5) for part, rows in lists.items()})
        frame["friends"] = some(friends, 0.4, "; ")
        return with_friends_of_friends(frame.sample(frac=0.85, random_state=random))

    a, b = view("a"), view("b")
    both = sorted(set.intersection(*({id[1:] for id in t["id"].to_pylist()} for t in (a, b))))
    return a, b, pd.DataFrame({f"id_{side}": [side + n for n in both] for side in "ab"})


def link_figures(a, b, truth):
    links = linkage.link(a, b, job=AUTHOR_JOB).links
    found = links.merge(truth, how="left", on=["id_a", "id_b"], indicator=True)
    return pd.crosstab(found["class"], (found["_merge"] == "both").rename("true link"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("papers", nargs="?", choices=["shared", "disjoint"], default="shared")
    parser.add_argument("--features", action="store_true", help="all-but-x and only-x")
    parser.add_argument("--link", action="store_true", help="only link the files, without labels")
    options = parser.parse_args()
    folder = Path(os.environ["LINKAGE_DATA"]) / "dblp_acm"
    a, b, truth = author_profiles(folder, options.papers == "disjoint")
    print(f"{len(a):,} x {len(b):,} profiles, {len(truth):,} derived matches", flush=True)
    if options.link:
        print(link_figures(a, b, truth))
    else:
        study = compare_methods(a, b, truth, job=AUTHOR_JOB)
        print(pd.crosstab(study.pairs["similar_names"], study.pairs["match"]))
        paper = study.table.index.get_level_values("scenario").map(PAPER_AUC)
        print(study.table.assign(paper_auc=paper).round(4).to_string())
        print(study.anova().to_string(), *study.warnings, sep="\n", flush=True)
        if options.features:
            print(study.feature_analysis("logitboost").round(4).to_string())
    print(f"{time.process_time():.0f} s of CPU")


if __name__ == "__main__":
    main()
