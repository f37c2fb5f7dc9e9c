#!/usr/bin/env python3
"""Build YAML files into the program: embed.py OUTPUT TABLE FILE..."""

import sys
from pathlib import Path


def literal(line: bytes) -> str:
    """One line as a C string, with all but plain characters in octal."""
    return '"' + "".join(
        chr(byte) if 32 <= byte < 127 and byte not in b'"\\?' else f"\\{byte:03o}" for byte in line
    ) + '"'


def row(path: Path) -> str:
    lines = "\n\t  ".join(map(literal, path.read_bytes().splitlines(keepends=True)))
    return f'\t{{ "{path.stem}", "{path.parent.name}/{path.name}",\n\t  {lines} }},\n'


def main(output: str, table: str, *files: str) -> None:
    Path(output).write_text(
        '#include "hostfile/hostfile.h"\n\n'
        f"const struct builtin {table}[] = {{\n"
        + "".join(row(Path(name)) for name in files)
        + "\t{ 0 },\n};\n"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
