"""Write spine1/, a spine of format 1 with what it gave. Run it only to add a new format's folder.

python -m tests.released.make_spine1
"""

from pathlib import Path

from benchmarks.deliveries import deliveries
from linkage import Spine
from tests.spine.support import BRIDGE, MARRIED, OSWIN, ZELDA, records

STORED = Path(__file__).parent / "spine1"


def main():
    first, second, third = deliveries(120, 3, seed=5)
    with Spine(STORED / "spine") as spine:
        spine.add(first, "y1")
        spine.add(second.assign(sex=second.sex.map({"M": "1", "F": "2"})), "y2")
        spine.add(records(maiden=ZELDA, oswin=OSWIN, erased=OSWIN | {"first_name": "ADA"}), "a")
        spine.add(records(married=MARRIED, twin=OSWIN | {"first_name": "PERCY"}), "b")
        spine.add(records(married=BRIDGE), "b")
        spine.judge("y1-0", "y1-1", "match", reviewer="Ada")
        spine.remove("a", ["erased"])
        spine.export(STORED / "export", best="latest")
        third.to_csv(STORED / "y3.csv", index=False)
        spine.search(STORED / "y3.csv", k=1).to_csv(STORED / "found.csv", index=False)


if __name__ == "__main__":
    main()
