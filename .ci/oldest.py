"""Prints pip constraints that pin each dependency to its declared lower bound."""

import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
extras = project["optional-dependencies"]
for requirement in project["dependencies"] + extras["heic"] + extras["video"]:
    print(requirement.replace(">=", "=="))
