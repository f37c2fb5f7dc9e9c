#!/usr/bin/python3
"""Runs rdma-core's own test suite, unmodified, and notes the outcome of each test."""

import argparse
import gzip
import importlib
import random
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
RECORDING = HERE / "rxe.txt"
PACKAGE = "python3-pyverbs"
INSTALLED = Path("usr/share/doc/rdma-core/tests")


class Outcome(NamedTuple):
    verdict: str  # pass, fail or skip
    reason: str


def installed_version() -> str:
    """Is empty if the package is not installed."""
    query = ["dpkg-query", "--show", "--showformat=${Version}", PACKAGE]
    return subprocess.run(query, capture_output=True, text=True, check=False).stdout


def unpack(folder: Path) -> None:
    """Puts the suite in @folder. A minimal system has no /usr/share/doc, so it may be downloaded."""
    with tempfile.TemporaryDirectory() as work:
        source = Path("/") / INSTALLED
        if not (source / "run_tests.py").exists():
            download = ["apt-get", "download", "-qq", f"{PACKAGE}={installed_version()}"]
            subprocess.run(download, cwd=work, check=True)
            [package] = Path(work).glob("*.deb")
            subprocess.run(["dpkg", "--extract", package, work], check=True)
            source = Path(work) / INSTALLED
        (folder / "tests").mkdir(parents=True)
        for file in source.glob("*.py"):
            (folder / "tests" / file.name).write_bytes(file.read_bytes())
        for file in source.glob("*.py.gz"):
            (folder / "tests" / file.stem).write_bytes(gzip.decompress(file.read_bytes()))


def flatten(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for member in suite:
        if isinstance(member, unittest.TestSuite):
            yield from flatten(member)
        else:
            yield member


def run_one(test: unittest.TestCase) -> Outcome:
    result = unittest.TestResult()
    random.seed(test.id())  # Many tests choose their sizes and flags at random.
    unittest.TestSuite([test]).run(result)
    for _, trace in result.errors + result.failures:
        print(f"{test.id()}\n{trace}", file=sys.stderr)
        return Outcome("fail", trace.strip().splitlines()[-1])
    for _, reason in result.skipped:
        return Outcome("skip", " ".join(reason.split()))
    return Outcome("pass", "")


def run(folder: Path, outcomes: Path, only: str, suite_options: list[str]) -> None:
    """Does what the suite's run_tests.py does, but writes a line for each test to @outcomes."""
    sys.dont_write_bytecode = True
    sys.path[:0] = [str(folder), str(folder / "tests")]
    sys.argv[1:] = suite_options
    package = importlib.import_module("tests")
    package.parser.parse_args()
    waiting = list(flatten(unittest.defaultTestLoader.loadTestsFromModule(package)))
    with outcomes.open("w", buffering=1) as out:
        while waiting:
            # A test holds its QPs and contexts for as long as it is referred to.
            test = waiting.pop(0)
            name = test.id().removeprefix("tests.")
            if only in name:
                outcome = run_one(test)
                print(f"{outcome.verdict} {name} {outcome.reason}".rstrip(), file=out)


def read(outcomes: Path) -> dict[str, Outcome]:
    found = {}
    for line in outcomes.read_text().splitlines():
        if not line.startswith("#"):
            verdict, name, *reason = line.split(" ", 2)
            found[name] = Outcome(verdict, "".join(reason))
    return found


def record() -> None:
    in_guest = f"""
        . {HERE.parent}/oracle/soft-roce
        /usr/bin/python3 {HERE}/suite.py run "$OUT" "$OUT/outcomes" -- --dev rxe0 --gid 1
        uname -r >"$OUT/release"
    """
    with tempfile.TemporaryDirectory() as work:
        unpack(Path(work))
        ask = [f"{HERE.parent}/oracle/ask", "-n", "-t", "3600", "-w", work]
        subprocess.run([*ask, "-c", in_guest], check=True)
        release = (Path(work) / "release").read_text().strip()
        head = f"# The tests of {PACKAGE} {installed_version()} on Soft-RoCE in Linux {release}.\n"
        RECORDING.write_text(head + (Path(work) / "outcomes").read_text())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("record", help=f"write {RECORDING.name}, from the real kernel")
    unpacker = commands.add_parser("unpack", help="put the suite in a folder")
    unpacker.add_argument("folder", type=Path)
    runner = commands.add_parser("run", help="run an unpacked suite on the devices that are here")
    runner.add_argument("--only", default="", help="run the tests that have this in their names")
    runner.add_argument("folder", type=Path)
    runner.add_argument("outcomes", type=Path)
    runner.add_argument("suite_options", nargs="*", help="after --, as for run_tests.py")
    options = parser.parse_args()
    if options.command == "record":
        record()
    elif options.command == "unpack":
        unpack(options.folder)
    else:
        run(options.folder.resolve(), options.outcomes, options.only, options.suite_options)


if __name__ == "__main__":
    main()
