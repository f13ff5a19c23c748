"""Keeps what a training step replaces by fake tensors, and puts it back afterwards."""

from __future__ import annotations

from contextlib import ExitStack
from typing import Any

from torch._subclasses.fake_tensor import FakeTensor


class Originals:
    def __init__(self, exit_stack: ExitStack) -> None:
        self._exit_stack = exit_stack
        self._kept: set[int] = set()
        self.is_in_step = False

    def _is_new(self, thing: object) -> bool:
        """What is kept stays alive, so its id is not reused."""
        is_new = id(thing) not in self._kept
        self._kept.add(id(thing))
        return is_new

    def keep_gradient(self, tensor: Any) -> None:
        is_parameter = tensor.requires_grad and tensor.is_leaf
        if is_parameter and not isinstance(tensor, FakeTensor) and self._is_new(tensor):
            self._exit_stack.callback(setattr, tensor, "grad", tensor.grad)

    def keep_module(self, module: Any) -> None:
        """A forward pass may replace a buffer, or cache a tensor in an attribute."""
        if self._is_new(module):
            self._exit_stack.callback(_drop_fakes, module, dict(vars(module)), {**module._buffers})

    def begin_step(self, optimiser: Any, *_: object) -> None:
        """On a GPU, an optimiser takes all its parameters in a few kernels unless told not to."""
        self.is_in_step = True
        if not self._is_new(optimiser):
            return
        state = {parameter: dict(values) for parameter, values in optimiser.state.items()}
        self._exit_stack.callback(optimiser.state.update, state)
        self._exit_stack.callback(optimiser.state.clear)
        for group in optimiser.param_groups:
            has_choice = group.get("fused") or group.get("differentiable")
            if group.get("foreach", False) is None and not has_choice:
                group["foreach"] = True
                self._exit_stack.callback(group.update, foreach=None)

    def end_step(self, *_: object) -> None:
        self.is_in_step = False


def _drop_fakes(module: Any, attributes: dict[str, Any], buffers: dict[str, Any]) -> None:
    for now, before in (vars(module), attributes), (module._buffers, buffers):
        for name in [name for name, value in now.items() if isinstance(value, FakeTensor)]:
            if name in before:
                now[name] = before[name]
            else:
                del now[name]
