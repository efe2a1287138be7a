"""Look records up in a register, one dict at a time.

    python benchmarks/search.py [--people 1111112] [--queries 2000] [--examples 20000]
    python benchmarks/search.py febrl4 dblp_acm --queries 300

The register is a.csv: of the named sets in LINKAGE_DATA, or else of a fictitious population, where
it has 90% of the people. The queries come from b.csv, and none of them is among the examples.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from populations import population

from linkage.search import Register


def measure(register, queries, truth):
    seconds, cpu, firsts = [], [], []
    register.search(queries[0])
    for query in queries:
        start, start_cpu = time.perf_counter(), time.process_time()
        found = register.search(query)
        seconds.append(time.perf_counter() - start)
        cpu.append(time.process_time() - start_cpu)
        firsts.append(found.iloc[0])
    first = pd.DataFrame(firsts)
    right = first.set_index(["register_id", "query_id"]).index.isin(truth)
    present, match = first.query_id.isin(truth.unique("id_b")), first["class"] == "match"
    for name, times in (("wall", seconds), ("CPU", cpu)):
        median, high = 1000 * np.quantile(times, [0.5, 0.99])
        print(f"    {name}: median {median:.1f} ms, 99th percentile {high:.1f} ms")
    print(
        f"    partner first {right[present].mean():.2%} of {present.sum():,}, "
        f"and a match {(right & match)[present].mean():.2%}; "
        f"{(match & ~right).sum()} false of {match.sum():,} matches"
    )


def benchmark(folder, options, partial=()):
    others = pd.read_csv(folder / "b.csv", dtype=str).sample(frac=1, random_state=0)
    queries, examples = others[: options.queries], others[options.queries :][: options.examples]
    truth = pd.MultiIndex.from_frame(pd.read_csv(folder / "truth.csv", dtype=str)[["id_a", "id_b"]])
    for given in (None, examples):
        with tempfile.TemporaryDirectory() as scratch:
            start = time.process_time()
            Register.build(folder / "a.csv", given).save(Path(scratch, "index"))
            built = time.process_time()
            register = Register.load(Path(scratch, "index"))
            size = sum(file.stat().st_size for file in Path(scratch, "index").iterdir())
        print(
            f"{len(register.ids):,} records, model {register.info['model']}: {size / 1e6:.0f} MB, "
            f"built in {built - start:.1f} CPU s, loaded in {time.process_time() - built:.1f}"
        )
        columns_used = {h for f in register.job.fields.values() for h in f.columns_in(-1)}
        for columns in ([h for h in queries if h == "id" or h in columns_used], *partial):
            print(f"  {', '.join(columns[1:])}")
            measure(register, queries[columns].to_dict("records"), truth)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*")
    parser.add_argument("--people", type=int, default=1_111_112)
    parser.add_argument("--queries", type=int, default=2000)
    parser.add_argument("--examples", type=int, default=20_000)
    options = parser.parse_args()
    for name in options.sets:
        print(name)
        benchmark(Path(os.environ["LINKAGE_DATA"], name), options)
    if not options.sets:
        benchmark(population(options.people), options, [["id", "first_name", "surname", "dob"]])


if __name__ == "__main__":
    main()
