#!/usr/bin/env python3
"""Writes the files that a resource list names as a C array: see embedded_files.h."""

import sys
from pathlib import Path
from xml.etree import ElementTree


def literal(content: bytes) -> str:
    return '"' + "".join(f"\\{byte:03o}" for byte in content) + '"'


def main(listing: Path, symbol: str, output: Path, depfile: Path) -> None:
    names = sorted(file.text or "" for file in ElementTree.parse(listing).iter("file"))
    lines = ['#include "sim/io/embedded_files.h"', f"const EmbeddedFile {symbol}[] = {{"]
    for name in names:
        content = (listing.parent / name).read_bytes()
        lines.append(f"{{{literal(name.encode())}, {literal(content)}, {len(content)}}},")
    output.write_text("\n".join([*lines, "{0}};", ""]))
    sources = (str(listing.parent / name).replace(" ", "\\ ") for name in names)
    depfile.write_text(f"{output}: {' '.join(sources)}\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]), Path(sys.argv[4]))
