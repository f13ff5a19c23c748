"""What goes wrong, with the program's own message."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any


class Error(Exception):
    """The base of this package's exceptions."""


class NotInstalledError(Error):
    """The umsim program was not found."""


class InputError(Error, ValueError):
    """An option, a configuration or a trace is wrong: the program's exit status 2."""


class RunError(Error, RuntimeError):
    """The work failed, or its output could not be written: the program's exit status 3."""


class SweepError(RunError):
    """Some runs of a sweep failed. `rows` has all of them, each with its `status`."""

    def __init__(self, message: str, rows: Sequence[dict[str, Any]] = ()) -> None:
        super().__init__(message)
        self.rows = list(rows)


class UmsimWarning(UserWarning):
    """A run may not be the experiment that was meant."""
