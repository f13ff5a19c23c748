"""Sweeps, from keywords or from a file, as a list of flat rows."""

from __future__ import annotations

import csv
import re
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ._errors import InputError, RunError, SweepError
from ._program import PathLike, arguments_of, as_list, call, operand_of, text_of

_TEXT_COLUMNS = {"trace", "system", "policy", "config", "kernels", "status", "run", "trace.name"}
_CELL_TYPES: list[tuple[str, Callable[[str], object]]] = [
    (r"-?\d+", int),
    (r"-?\d+(\.\d*)?([eE][-+]?\d+)?", float),
    (r"true|false", "true".__eq__),
]


def _entry(name: str, values: object) -> str:
    texts = [text_of(value) for value in as_list(values)]
    if not texts or any(re.search(r"[\r\n]", text) for text in [name, *texts]):
        raise InputError(f"{name!r} needs at least one value, and none with a line break")
    return f"{name} = " + ", ".join('"' + text.replace('"', '""') + '"' for text in texts)


def _sweep_file(axes: Mapping[str, object], keys: Mapping[str, object]) -> str:
    lines = ["[sweep]"]
    lines += [_entry(name, values) for name, values in axes.items() if values is not None]
    for key, values in keys.items():
        section, _, name = key.rpartition(".")
        if not section:
            raise InputError(f"{key!r} is not of the form section.key")
        lines += [f"[{section}]", _entry(name, values)]
    return "\n".join(lines) + "\n"


def _unescape(cell: str) -> str:
    """The table puts an apostrophe before text that a spreadsheet would take for a formula."""
    return cell.removeprefix("'")


def _type_of_column(name: str, cells: Sequence[str]) -> Callable[[str], object]:
    for pattern, convert in [] if name in _TEXT_COLUMNS else _CELL_TYPES:
        if all(re.fullmatch(pattern, cell) for cell in cells if cell):
            return convert
    return _unescape


def _read_rows(path: Path) -> list[dict[str, Any]]:
    with path.open(newline="", encoding="utf-8", errors="replace") as file:
        reader = csv.DictReader(file)
        rows = list(reader)
        names = reader.fieldnames or []
    types = {name: _type_of_column(name, [row[name] for row in rows]) for name in names}
    return [{name: types[name](row[name]) if row[name] else None for name in names} for row in rows]


def _identity_of(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_ino, path.stat().st_mtime_ns) if path.exists() else None


def sweep(
    trace: PathLike | Sequence[PathLike] | None = None,
    *,
    file: PathLike | None = None,
    set: Mapping[str, object] | None = None,
    output: PathLike | None = None,
    jobs: int | None = None,
    **axes: object,
) -> list[dict[str, Any]]:
    """Replays every combination, and returns the rows of results.csv for `pandas.DataFrame`.

    The keywords are the entries of a sweep file, each with a value or a list, as in
    `policy=["nvidia-uvm", "ideal"], gpus=[1, 4]`; `set` has those outside [sweep], as in
    `{"host.page_size": ["4KiB", "64KiB"]}`. Or `file` names a sweep file. With `output`, results
    stay in that folder, and another call runs only what it lacks.
    """
    if file is None and isinstance(trace, (str, Path)) and str(trace).endswith(".ini"):
        file, trace = trace, None
    if (file is None) == (trace is None):
        raise InputError("sweep takes either a trace or a sweep file")
    with tempfile.TemporaryDirectory(prefix="umsim-") as scratch:
        table = Path(output or scratch, "results.csv")
        options: dict[str, object] = {"output": table.parent, "jobs": jobs}
        if file is None:
            operand, given = "-", _sweep_file({"trace": trace, **axes}, set or {})
        else:
            operand, given = operand_of(file), ""
            options.update(axes, set=set)
        earlier = _identity_of(table)
        try:
            call(["sweep", operand, *arguments_of(options)], given)
        except RunError as error:
            if _identity_of(table) == earlier:
                raise
            raise SweepError(str(error), _read_rows(table)) from None
        return _read_rows(table)
