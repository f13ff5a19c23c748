"""The commands that give one result."""

from __future__ import annotations

import json
from typing import Any

from ._errors import InputError
from ._program import PathLike, arguments_of, as_list, call, operand_of, text_of


def _arguments(trace: PathLike, options: dict[str, Any]) -> list[str]:
    return [operand_of(trace), *arguments_of(options), "--json=-"]


def _parse(output: bytes) -> dict[str, Any]:
    return dict(json.loads(output))


def run(trace: PathLike, *, policy: PathLike | None = None, **options: Any) -> dict[str, Any]:
    """Replays a trace, and returns the result that `umsim run --json` writes.

    The keywords are that command's options, as in `gpus=4, oversub=1.5, check=True` and
    `set={"gpu.memory": "1GiB"}`.
    """
    if len(as_list(policy)) > 1 or (isinstance(policy, str) and "," in policy):
        raise InputError("run takes one policy; sweep(trace, policy=[...]) compares several")
    return _parse(call(["run", *_arguments(trace, {"policy": policy, **options})]))


def advise(trace: PathLike, *, system: object = None, **options: Any) -> dict[str, Any]:
    """Returns what `umsim advise --json` writes. `system` may be a list."""
    systems = None if system is None else ",".join(map(text_of, as_list(system)))
    return _parse(call(["advise", *_arguments(trace, {"system": systems, **options})]))


def trace_info(trace: PathLike, **options: Any) -> dict[str, Any]:
    """Returns what `umsim trace info --json` writes."""
    return _parse(call(["trace", "info", *_arguments(trace, options)]))
