"""Writes the lines of a recording. docs/pytorch.md specifies them."""

from __future__ import annotations

import gzip
import json
import os
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

_FORMAT = {"format": "umsim-tensors", "version": 1}


def _encode(line: Mapping[str, object]) -> bytes:
    return json.dumps(line, separators=(",", ":"), allow_nan=False).encode() + b"\n"


class TraceFile:
    """The file appears whole or not at all."""

    def __init__(self, path: Path) -> None:
        if path.is_dir():
            raise IsADirectoryError(f"{path} is a folder")
        self._path = path.absolute()
        self._first_lines: list[bytes] = []
        self._lines = tempfile.TemporaryFile(dir=self._path.parent)  # noqa: SIM115

    def add(self, line: Mapping[str, object]) -> None:
        self._lines.write(_encode(line))

    def add_before_all(self, line: Mapping[str, object]) -> None:
        """For a storage that was there from the start, though it is only met later."""
        self._first_lines.append(_encode(line))

    def commit(self, header: Mapping[str, object]) -> None:
        self.add({"end": True})
        self._lines.seek(0)
        partial = self._path.with_name(f".{self._path.name}.{os.getpid()}")
        try:
            # With no name or time in it, the same program gives the same bytes.
            with partial.open("wb") as raw, gzip.GzipFile("", "wb", 6, raw, mtime=0) as packed:
                packed.writelines([_encode({**_FORMAT, **header}), *self._first_lines])
                shutil.copyfileobj(self._lines, packed)
            partial.replace(self._path)
        finally:
            partial.unlink(missing_ok=True)

    def close(self) -> None:
        self._lines.close()
