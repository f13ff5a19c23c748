"""Builds the package's wheel for pip, as PEP 517 and PEP 660 describe.

A backend from PyPI would have to be downloaded first, and clusters often cannot reach it.
"""

from __future__ import annotations

import base64
import hashlib
import runpy
import zipfile
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
VERSION = runpy.run_path(str(FOLDER / "umsim/_version.py"))["__version__"]
METADATA = f"""\
Metadata-Version: 2.1
Name: umsim
Version: {VERSION}
Summary: Runs the unified-memory simulator umsim, and records PyTorch programs for it
License: MIT
Requires-Python: >=3.9
Provides-Extra: torch
Requires-Dist: torch; extra == "torch"
"""
WHEEL = "Wheel-Version: 1.0\nGenerator: umsim\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def _record_line(path: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
    return f"{path},sha256={digest},{len(content)}\n"


def _write_wheel(directory: str, files: dict[str, bytes]) -> str:
    name, info = f"umsim-{VERSION}-py3-none-any.whl", f"umsim-{VERSION}.dist-info"
    files[f"{info}/METADATA"] = METADATA.encode()
    files[f"{info}/WHEEL"] = WHEEL.encode()
    record = "".join(_record_line(*file) for file in files.items()) + f"{info}/RECORD,,\n"
    files[f"{info}/RECORD"] = record.encode()
    with zipfile.ZipFile(Path(directory, name), "w", zipfile.ZIP_DEFLATED) as wheel:
        for path, content in files.items():
            wheel.writestr(path, content)
    return name


def build_wheel(wheel_directory: str, *_: object, **__: object) -> str:
    sources = [*sorted(FOLDER.glob("umsim/**/*.py")), FOLDER / "umsim/py.typed"]
    files = {path.relative_to(FOLDER).as_posix(): path.read_bytes() for path in sources}
    return _write_wheel(wheel_directory, files)


def build_editable(wheel_directory: str, *_: object, **__: object) -> str:
    return _write_wheel(wheel_directory, {"umsim.pth": bytes(FOLDER) + b"\n"})
