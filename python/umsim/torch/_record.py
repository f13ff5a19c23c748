"""Joins the parts of the recorder for the length of a `with` block."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import torch
from torch._guards import active_fake_mode
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.nn.modules.module import register_module_forward_pre_hook
from torch.optim.optimizer import (
    register_optimizer_step_post_hook,
    register_optimizer_step_pre_hook,
)

from .._errors import InputError, UmsimWarning
from .._program import PathLike
from ._as_on_gpu import as_on_gpu
from ._operators import OperatorMode
from ._originals import Originals
from ._storages import Storages
from ._trace_file import TraceFile


class Recording:
    """What `record` gives to its `with` block."""

    def __init__(self, file: TraceFile, storages: Storages) -> None:
        self._file = file
        self._storages = storages

    def mark(self, name: str = "step") -> None:
        """Waits for the GPU, and has the result give the time and the counts so far."""
        if not name:
            raise InputError("a mark needs a name")
        self._storages.write_frees()
        self._file.add({"mark": str(name)})


def _watch_modules(stack: ExitStack, storages: Storages, originals: Originals) -> None:
    def before_forward(module: Any, _: object) -> None:
        storages.add_module(module)
        originals.keep_module(module)

    stack.enter_context(register_module_forward_pre_hook(before_forward))
    stack.enter_context(register_optimizer_step_pre_hook(originals.begin_step))
    stack.enter_context(register_optimizer_step_post_hook(originals.end_step))


def _header(advised: bool, operators: OperatorMode) -> dict[str, object]:
    cuda, cudnn = torch.backends.cuda, torch.backends.cudnn
    try:
        matmul_tf32, conv_tf32 = cuda.matmul.allow_tf32, cudnn.allow_tf32
    except RuntimeError:  # The program used fp32_precision, and the two may not be mixed.
        matmul_tf32 = cuda.matmul.fp32_precision == "tf32"
        conv_tf32 = cudnn.conv.fp32_precision == "tf32"
    return {
        "torch": str(torch.__version__),
        "advised": bool(advised),
        "matmul_tf32": matmul_tf32,
        "conv_tf32": conv_tf32,
        "warnings": operators.warnings,
    }


@contextmanager
def record(path: PathLike, *, advised: bool = False) -> Iterator[Recording]:
    """Writes the operators that the block calls to `path`, as a trace. None of them is computed.

    The model may be on the CPU or on the meta device, and is as it was afterwards. With `advised`,
    its managed memory prefers the GPU and is mapped for it. A block that raises writes nothing.
    """
    with closing(TraceFile(Path(path))) as file:
        with ExitStack() as stack:
            storages = stack.enter_context(closing(Storages(file)))
            originals = Originals(stack.enter_context(ExitStack()))
            _watch_modules(stack, storages, originals)
            fakes = active_fake_mode() or stack.enter_context(
                FakeTensorMode(allow_non_fake_inputs=True)
            )
            operators = OperatorMode(file, storages, originals, fakes)
            with operators, as_on_gpu():
                yield Recording(file, storages)
        if not operators.operators:
            raise InputError(f"the block called no operator, so {path} was not written")
        file.commit(_header(advised, operators))
    for warning in operators.warnings:
        warnings.warn(warning, UmsimWarning, stacklevel=3)
