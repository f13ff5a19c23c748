"""Finds the umsim program, and calls it."""

from __future__ import annotations

import json
import os
import shutil
import signal
import subprocess
import warnings
from collections.abc import Iterable, Iterator, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any, Union
from urllib.parse import unquote, urlsplit

from ._errors import InputError, NotInstalledError, RunError, UmsimWarning

PathLike = Union[str, "os.PathLike[str]"]

_INPUT_STATUS = 2
_WARNING = "warning: "
_GRACE_SECONDS = 5


def _checkout_of_pip() -> Path | None:
    """The folder from which pip installed the package, which it notes as PEP 610 says."""
    try:
        note = metadata.distribution("umsim").read_text("direct_url.json")
    except metadata.PackageNotFoundError:
        return None
    url = urlsplit(json.loads(note or "{}").get("url", ""))
    return Path(unquote(url.path)) if url.scheme == "file" else None


def _candidates() -> Iterator[PathLike]:
    folders = Path(__file__).resolve().parents
    if folders[1].name == "python":
        yield folders[2] / "build/umsim"
    for folder in folders:
        if folder.name in ("lib", "lib64"):
            yield folder.parent / "bin/umsim"
    yield "umsim"
    if checkout := _checkout_of_pip():
        yield checkout / "build/umsim"


def find_program() -> str:
    """The path of the program: $UMSIM, the one beside this package, or the one on $PATH."""
    chosen = os.environ.get("UMSIM")
    for candidate in [chosen] if chosen else _candidates():
        if path := shutil.which(candidate):
            return os.path.abspath(path)
    raise NotInstalledError(
        f"UMSIM is {chosen}, which is not a program"
        if chosen
        else "the umsim program is not on PATH; build it with './setup run', or name it in UMSIM"
    )


def text_of(value: object) -> str:
    """A value as the program's options and files spell it."""
    if isinstance(value, bool):
        return "on" if value else "off"
    return os.fsdecode(value) if isinstance(value, (bytes, os.PathLike)) else str(value)


def as_list(value: object) -> list[object]:
    """The values of a list, a range or an array; or else the one value."""
    if isinstance(value, Iterable) and not isinstance(value, (str, bytes)):
        return list(value)
    return [value]


def operand_of(path: PathLike) -> str:
    text = text_of(path)
    return os.path.join(".", text) if text.startswith("-") else text


def arguments_of(options: Mapping[str, Any]) -> list[str]:
    """`gpus=2` is --gpus=2, `check=True` is --check, and `set` maps keys to their values."""
    arguments = []
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if name == "json":
            raise InputError("the result is returned, so leave out json=")
        if isinstance(value, Mapping):
            arguments += [f"{flag}={key}={text_of(each)}" for key, each in value.items()]
        elif value is True:
            arguments.append(flag)
        elif value is not None and value is not False:
            arguments += [f"{flag}={text_of(each)}" for each in as_list(value)]
    return arguments


def _stop(process: subprocess.Popen[bytes]) -> None:
    """A notebook interrupts only Python, so the program must be told."""
    process.terminate()
    try:
        process.wait(_GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()


def call(arguments: Iterable[str], given: str = "") -> bytes:
    """Returns standard output. Its caller must be the function that the user called."""
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [find_program(), *arguments], stdin=pipe, stdout=pipe, stderr=pipe
    ) as process:
        try:
            output, said = process.communicate(os.fsencode(given))
        except BaseException:
            _stop(process)
            raise
    causes = []
    for line in said.decode(errors="replace").splitlines():
        if line.startswith(_WARNING):
            warnings.warn(line.removeprefix(_WARNING), UmsimWarning, stacklevel=3)
        else:
            causes.append(line.removeprefix("umsim: "))
    if process.returncode == -signal.SIGINT:
        raise KeyboardInterrupt
    if process.returncode < 0:
        causes.append(f"umsim was ended by a signal: {signal.strsignal(-process.returncode)}")
    if process.returncode:
        kind = InputError if process.returncode == _INPUT_STATUS else RunError
        raise kind("\n".join(causes))
    return output
