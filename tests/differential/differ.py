#!/usr/bin/python3
"""Runs the same random sequences on the real kernel and under rdmasim, and compares them."""

import argparse
import difflib
import gzip
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from generate import Generator

HERE = Path(__file__).resolve().parent
CONFORMANCE = HERE.parent / "conformance"
ORACLE = HERE.parent / "oracle"
HOSTS = {"standard": CONFORMANCE / "host.yaml", "odd": CONFORMANCE / "odd/host.yaml"}
TABLES = {"standard": ORACLE / "devices.h", "odd": CONFORMANCE / "odd/devices.h"}
IN_GUEST = """
cp "$OUT/execute" /run
for file in "$OUT"/*.in; do
    fixture reload
    cp "$file" /run/in
    /run/execute </run/in >/run/out || exit
    cp /run/out "${file%.in}.out"
done"""


def build_executor(folder: Path) -> Path:
    compiler = [os.environ.get("CC", "cc"), "-O1"]
    objects = []
    for probe in "nlprobe", "fileprobe", "madprobe":
        objects.append(f"{folder}/{probe}.o")
        source = f"{CONFORMANCE}/{probe}.c"
        subprocess.run([*compiler, f"-Dmain={probe}", "-c", "-o", objects[-1], source], check=True)
    program = folder / "execute"
    subprocess.run([*compiler, "-o", str(program), f"{HERE}/execute.c", *objects], check=True)
    return program


def record(host: str, seeds: range, length: int, folder: Path) -> None:
    """Writes HOST-SEED.txt.gz for each seed: every operation, followed by the kernel's answer."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        build_executor(work)
        for seed in seeds:
            lines = Generator(HOSTS[host], seed).sequence(length)
            (work / f"{host}-{seed}.in").write_text("\n".join(lines) + "\n")
        ask = [f"{ORACLE}/ask", "-n", "-t", "7200", "-d", str(TABLES[host]), "-w", name]
        subprocess.run([*ask, "-c", IN_GUEST], check=True)
        for output in work.glob("*.out"):
            packed = gzip.compress(output.read_bytes(), mtime=0)
            (folder / f"{output.stem}.txt.gz").write_bytes(packed)


def operations(transcript: bytes) -> list[str]:
    """Each operation's line, with its answer."""
    return ("\n" + transcript.decode("latin-1").rstrip("\n")).split("\n$ ")[1:]


def replay(recording: Path, rdmasim: str, executor: Path) -> tuple[int, list[str]]:
    """Returns the number of operations, and a diff for each that rdmasim answers differently."""
    expected = operations(gzip.decompress(recording.read_bytes()))
    lines = [operation.partition("\n")[0] for operation in expected]
    host = HOSTS[recording.name.partition("-")[0]]
    with tempfile.TemporaryFile() as sequence:
        sequence.write("\n".join([*lines, ""]).encode())
        sequence.seek(0)
        command = [rdmasim, "run", "--host", str(host), "--", str(executor), rdmasim]
        done = subprocess.run(command, stdin=sequence, stdout=subprocess.PIPE, check=False)
    actual = operations(done.stdout)
    differences = [f"rdmasim exited with {done.returncode}"] if done.returncode else []
    if len(actual) != len(expected):
        differences.append(f"only {len(actual)} of {len(expected)} operations were run")
    for line, ours, theirs in zip(lines, actual, expected):
        if ours != theirs:
            diff = difflib.unified_diff(theirs.split("\n"), ours.split("\n"), lineterm="", n=1)
            differences.append("\n".join([f"$ {line}", *list(diff)[2:]]))
    return len(lines) - lines.count("tick"), differences


def compare(recordings: list[Path]) -> int:
    rdmasim = shutil.which(os.environ.get("RDMASIM", "rdmasim"))
    if not rdmasim:
        sys.exit("differ.py: set $RDMASIM to the program under test")
    total = different = 0
    with tempfile.TemporaryDirectory() as work:
        executor = build_executor(Path(work))
        for recording in recordings:
            count, differences = replay(recording, os.path.abspath(rdmasim), executor)
            for difference in differences:
                print(f"{recording.name}: {difference}")
            total += count
            different += len(differences)
    print(f"{total} operations, {different} differences")
    return 1 if different else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    recorder = commands.add_parser("record", help="ask the real kernel")
    recorder.add_argument("--host", choices=list(HOSTS), default="standard")
    recorder.add_argument("--seed", type=int, default=1, help="of the first sequence")
    recorder.add_argument("--sequences", type=int, default=10)
    recorder.add_argument("--length", type=int, default=1000, help="lines in each sequence")
    recorder.add_argument("folder", type=Path)
    comparer = commands.add_parser("compare", help="replay recordings under $RDMASIM")
    comparer.add_argument("recordings", type=Path, nargs="+")
    options = parser.parse_args()
    if options.command == "compare":
        return compare(options.recordings)
    seeds = range(options.seed, options.seed + options.sequences)
    record(options.host, seeds, options.length, options.folder)
    return 0


if __name__ == "__main__":
    sys.exit(main())
