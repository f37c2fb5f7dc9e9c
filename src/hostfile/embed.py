#!/usr/bin/env python3
"""Build a directory of YAML files into the program, as a C table of `struct builtin`.

    embed.py DIRECTORY TABLE OUTPUT DEPFILE

The name of each file, without .yaml, is the name of its model or host. Its first line is a comment
that says what it is. Its last line may be a comment such as "# List position: 30", which is not
built in. Files are listed by that position, and the files without one follow in order of name.

DEPFILE names the directory as well as the files, so ninja runs this again when a file comes or goes.
"""

import re
import sys
from pathlib import Path
from typing import NamedTuple

POSITION_LINE = re.compile(rb"^# List position: (\d+)\s*\Z", re.M)


class Builtin(NamedTuple):
    position: float
    path: Path
    text: bytes


def read(path: Path) -> Builtin:
    text = path.read_bytes().removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]*", path.stem):
        sys.exit(f"{path}: the name may have only letters, digits, '-' and '_'")
    if not text.startswith(b"# "):
        sys.exit(f"{path}:1: the first line must be a comment that says what the file describes")
    position = POSITION_LINE.search(text)
    if position:
        return Builtin(int(position[1]), path, text[: position.start()])
    return Builtin(float("inf"), path, text)


def check_names_differ(builtins: list[Builtin]) -> None:
    """The program ignores letter case, '-' and '_' when it looks a name up."""
    seen: dict[str, Path] = {}
    for builtin in builtins:
        word = re.sub("[-_]", "", builtin.path.stem).lower()
        if word in seen:
            sys.exit(f"{builtin.path}: the name cannot be told apart from that of {seen[word].name}")
        seen[word] = builtin.path


def c_character(byte: int) -> str:
    if ord(" ") <= byte <= ord("~") and byte not in b'"\\?':
        return chr(byte)
    return f"\\{byte:03o}"


def c_row(builtin: Builtin) -> str:
    path = builtin.path
    lines = ("".join(map(c_character, line)) for line in builtin.text.splitlines(keepends=True))
    text = "".join(f'\n\t\t"{line}"' for line in lines)
    return f'\t{{ .name = "{path.stem}", .file = "{path.parent.name}/{path.name}", .text ={text} }},\n'


def depfile_word(path: Path) -> str:
    return re.sub("([ #])", r"\\\1", str(path)).replace("$", "$$")


def main(directory: Path, table: str, output: Path, depfile: Path) -> None:
    # Editors leave hidden files, such as .#efa.yaml, beside the ones that they have open.
    paths = [path for path in directory.glob("*.yaml") if not path.name.startswith(".")]
    builtins = sorted(map(read, paths), key=lambda builtin: (builtin.position, builtin.path.stem))
    check_names_differ(builtins)
    rows = "".join(map(c_row, builtins))
    output.write_text(f'#include "hostfile/hostfile.h"\n\nconst struct builtin {table}[] = {{\n{rows}\t{{ 0 }},\n}};\n')
    depfile.write_text(f"{depfile_word(output)}: {' '.join(map(depfile_word, [directory, *sorted(paths)]))}\n")


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]), Path(sys.argv[4]))
