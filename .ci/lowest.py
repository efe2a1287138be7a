"""Print pip constraints that hold each of the project's dependencies at its lower bound."""

import re
import tomllib
from itertools import chain
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
extras = (project["optional-dependencies"][name] for name in ("excel", "postgres", "stats"))
for requirement in chain(project["dependencies"], *extras):
    bound = re.match(r"([\w-]+)>=([\d.]+)", requirement)
    assert bound, f"{requirement} has no lower bound"
    print(f"{bound[1]}=={bound[2]}")
