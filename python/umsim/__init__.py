"""Runs the umsim program, and returns its results as dictionaries.

`umsim.torch` records PyTorch programs. It is imported when it is first used.
"""

from importlib import import_module
from types import ModuleType

from ._commands import advise, run, trace_info
from ._errors import Error, InputError, NotInstalledError, RunError, SweepError, UmsimWarning
from ._program import find_program
from ._sweep import sweep
from ._version import __version__

__all__ = [
    "Error",
    "InputError",
    "NotInstalledError",
    "RunError",
    "SweepError",
    "UmsimWarning",
    "__version__",
    "advise",
    "find_program",
    "run",
    "sweep",
    "trace_info",
]


def __getattr__(name: str) -> ModuleType:
    if name == "torch":
        return import_module(".torch", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
