"""Prints constraints that hold each dependency to the lowest version that pyproject.toml allows."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
for requirement in project["dependencies"]:
    print("{}=={}".format(*re.match(r"([\w.-]+)>=([\w.]+)", requirement).groups()))
