"""The container recipes of docs/ci.md."""

import re
from dataclasses import dataclass
from pathlib import Path

from support import ROOT, call
from test_readme import pattern_of

PAGE = (ROOT / "docs/ci.md").read_text()


def blocks(language: str) -> list[str]:
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.M | re.S)


@dataclass
class Recipe:
    typed: str
    shown: list[str]

    def check(self, engine: str, folder: Path) -> None:
        """Runs the commands with that engine, and compares what they print with the manual."""
        script = re.sub(r"^docker ", f"{engine} ", self.typed, flags=re.M)
        printed = call("sh", "-ec", script, cwd=folder).stdout
        assert re.fullmatch(pattern_of(self.shown), printed), printed


def parse(block: str) -> Recipe:
    lines = block.splitlines()
    typed = [line[2:] for line in lines if line[:2] in ("$ ", "> ")]
    return Recipe("\n".join(typed), [line for line in lines if line[:2] not in ("$ ", "> ")])


(DOCKERFILE,) = blocks("dockerfile")
RECIPES = [parse(block) for block in blocks("shell-session")]
BUILDS = [recipe for recipe in RECIPES if recipe.typed.startswith("docker build")]
RUNS = [recipe for recipe in RECIPES if recipe not in BUILDS]
