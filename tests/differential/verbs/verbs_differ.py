#!/usr/bin/python3
"""Runs the same random verbs on the real Soft-RoCE and under rdmasim, and compares the answers."""

import argparse
import difflib
import gzip
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from episodes import sequence

HERE = Path(__file__).resolve().parent
TESTS = HERE.parents[1]
HOST = TESTS / "verbs/host.yaml"
GID_INDEX = {"rxe0": 1, "mlx5_0": 0, "mlx5_1": 3}
IN_GUEST = f"""
. {TESTS}/oracle/soft-roce
cp "$OUT/executor" /run
for file in "$OUT"/*.in; do
    cp "$file" /run/in
    for try in first second; do
        /run/executor rxe0 {GID_INDEX["rxe0"]} 20000 2 </run/in >/run/out
        cp /run/out "${{file%.in}}.$try"
    done
done"""
DATA = re.compile(r"  (send work|recv work|checksum|a completion)")
# The faults that a ConnectX rightly treats otherwise. README.md has the reasons.
ONLY_FOR_RXE = [
    ("open Datagrams", "# too_long"),
    ("open Datagrams", "# short_receive"),
    ("open Reliable", "# wrong_opcode"),
]

# An operation's line, with its answer.
Episode = list[str]


def build_executor(folder: Path) -> Path:
    program = folder / "executor"
    compiler = [os.environ.get("CC", "cc"), "-O1", "-D_GNU_SOURCE"]
    subprocess.run([*compiler, "-o", str(program), *map(str, HERE.glob("*.c")), "-libverbs"], check=True)
    return program


def split(transcript: str) -> list[Episode]:
    episodes: list[Episode] = []
    for operation in ("\n" + transcript.rstrip("\n")).split("\n$ ")[1:]:
        if operation.startswith("open"):
            episodes.append([])
        episodes[-1].append(operation)
    return episodes


def record(seeds: range, length: int, folder: Path) -> None:
    """Writes SEED.txt.gz for each seed, without the episodes that two runs answer differently."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        build_executor(work)
        for seed in seeds:
            (work / f"{seed}.in").write_text("\n".join(sequence(seed, length)) + "\n")
        subprocess.run([f"{TESTS}/oracle/ask", "-n", "-t", "7200", "-w", name, "-c", IN_GUEST], check=True)
        for seed in seeds:
            first, second = (split((work / f"{seed}.{run}").read_text()) for run in ("first", "second"))
            steady = []
            for one, other in zip(first, second):
                if one == other:
                    steady += one
                else:
                    print(f"{seed}: left out, as the kernel has two answers\n{describe(one, other)}")
            text = "".join(f"$ {operation}\n" for operation in steady)
            (folder / f"{seed}.txt.gz").write_bytes(gzip.compress(text.encode(), mtime=0))


def line_of(operation: str) -> str:
    return operation.partition("\n")[0]


def describe(expected: Episode, actual: Episode) -> str:
    """The first difference, after the lines that led to it."""
    at = next(i for i, (one, other) in enumerate(zip(expected, actual)) if one != other)
    title = [expected[0], *(operation for operation in expected[:at] if operation.startswith("#"))]
    before = [f"$ {line_of(operation)}" for operation in expected[max(1, at - 3) : at + 1]]
    diff = difflib.unified_diff(expected[at].split("\n"), actual[at].split("\n"), lineterm="", n=0)
    changes = [line for line in list(diff)[2:] if not line.startswith("@@")]
    return "\n".join([" ".join(title), *before, *changes])


def data_only(episode: Episode) -> Episode:
    """What any adapter must agree on: which requests succeed, what they report, and the memory."""
    kept = []
    for operation in episode:
        line, *answer = operation.split("\n")
        if (episode[0], line) in ONLY_FOR_RXE:
            break
        rows = [row.removesuffix(" invalidated") for row in answer if DATA.match(row)]
        kept.append("\n".join([line, *(re.sub(r": (?!success).*", ": failure", row) for row in rows)]))
    return kept


def replay(recording: Path, rdmasim: str, executor: Path, device: str) -> list[tuple[Episode, Episode]]:
    """Returns each episode as the kernel answered it, and as @device does."""
    expected = split(gzip.decompress(recording.read_bytes()).decode())
    lines = "".join(f"{line_of(operation)}\n" for episode in expected for operation in episode)
    command = [rdmasim, "run", "--host", str(HOST), "--", str(executor), device, str(GID_INDEX[device])]
    command += ["0", os.environ.get("TEST_SECONDS", "20")]
    done = subprocess.run(command, input=lines, stdout=subprocess.PIPE, text=True, check=True)
    pairs = list(zip(expected, split(done.stdout), strict=True))
    return pairs if device == "rxe0" else [(data_only(theirs), data_only(ours)) for theirs, ours in pairs]


def compare(recordings: list[Path], device: str) -> int:
    rdmasim = shutil.which(os.environ.get("RDMASIM", "rdmasim"))
    if not rdmasim:
        sys.exit("verbs_differ.py: set $RDMASIM to the program under test")
    total = different = 0
    with tempfile.TemporaryDirectory() as work:
        executor = build_executor(Path(work))
        for recording in recordings:
            for expected, actual in replay(recording, os.path.abspath(rdmasim), executor, device):
                total += 1
                if expected != actual:
                    different += 1
                    print(f"{recording.name}: {describe(expected, actual)}\n")
    print(f"{total} episodes, {different} with differences")
    return 1 if different else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    recorder = commands.add_parser("record", help="ask the real kernel")
    recorder.add_argument("--seed", type=int, default=1, help="of the first sequence")
    recorder.add_argument("--sequences", type=int, default=4)
    recorder.add_argument("--length", type=int, default=100, help="episodes in each sequence")
    recorder.add_argument("folder", type=Path)
    comparer = commands.add_parser("compare", help="replay recordings under $RDMASIM")
    comparer.add_argument("--device", choices=list(GID_INDEX), default="rxe0")
    comparer.add_argument("recordings", type=Path, nargs="+")
    options = parser.parse_args()
    if options.command == "compare":
        return compare(options.recordings, options.device)
    record(range(options.seed, options.seed + options.sequences), options.length, options.folder)
    return 0


if __name__ == "__main__":
    sys.exit(main())
