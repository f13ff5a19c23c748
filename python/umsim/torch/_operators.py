"""Sees each operator below autograd, and writes its line."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch._subclasses import fake_tensor
from torch.utils import _pytree as pytree
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.flop_counter import flop_registry

from .._errors import InputError
from ._as_on_gpu import expand
from ._originals import Originals
from ._storages import Storages
from ._trace_file import TraceFile

_aten = torch.ops.aten
_FROM_HOST = (_aten.lift_fresh.default, _aten.lift_fresh_copy.default)
_UNDECLARED_VIEWS = (_aten._unsafe_view, _aten.unsafe_split, _aten.unsafe_split_with_sizes)
_OPTIONS = {"accumulate", "groups", "is_causal", "output_mask", "training", "transposed"}
_VALUE_WARNING = (
    "the program read a tensor's value, which a recording does not have, and was given 1; "
    "a branch on it may have gone the wrong way"
)


def _tensors_in(value: object) -> list[Any]:
    if isinstance(value, (list, tuple)):
        return [tensor for each in value for tensor in _tensors_in(each)]
    return [value] if isinstance(value, torch.Tensor) else []


def _is_fake(tensor: Any) -> bool:
    return isinstance(tensor, fake_tensor.FakeTensor)


def _is_view(operator: Any) -> bool:
    if operator.is_view or operator.overloadpacket in _UNDECLARED_VIEWS:
        return True
    changes_storage = operator.overloadpacket in (_aten.resize_, _aten.resize_as_, _aten.set_)
    return torch.Tag.inplace_view in operator.tags and not changes_storage


class OperatorMode(TorchDispatchMode):
    def __init__(
        self, file: TraceFile, storages: Storages, originals: Originals, fakes: Any
    ) -> None:
        super().__init__()
        self._file = file
        self._storages = storages
        self._originals = originals
        self._fakes = fakes
        self.warnings: list[str] = []
        self.operators = 0

    def __torch_dispatch__(
        self,
        operator: Any,
        types: object,
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
    ) -> Any:
        kwargs = kwargs or {}
        if operator.namespace in ("prim", "profiler"):
            return operator(*args, **kwargs)
        # Under inference_mode, autograd has not taken composite operators apart.
        with self:
            result = expand(operator, *args, **kwargs)
        if result is not NotImplemented:
            return result
        self._storages.write_frees()
        inputs = _tensors_in([args, list(kwargs.values())])
        for tensor in [] if operator in _FROM_HOST else inputs:
            self._storages.add_existing(tensor)
            self._originals.keep_gradient(tensor)
        result = self._compute(operator, args, kwargs, inputs)
        outputs = _tensors_in(result)
        if inputs and operator not in _FROM_HOST and _is_view(operator):
            for tensor in outputs:
                self._storages.add_alias(tensor, inputs[0])
            return result
        # An optimiser's step counts stay on the CPU, even when its parameters are on a GPU.
        is_on_cpu = self._originals.is_in_step and not any(t.dim() for t in inputs + outputs)
        self._add_results(operator, args, kwargs, outputs, is_on_cpu)
        if operator not in _FROM_HOST and not is_on_cpu:
            self._write_call(operator, args, kwargs, result)
        return result

    def _compute(
        self, operator: Any, args: Sequence[Any], kwargs: Mapping[str, Any], inputs: Sequence[Any]
    ) -> Any:
        if operator not in _FROM_HOST and not all(map(_is_fake, inputs)):
            # Given a real tensor and a number, the fake mode would really compute, even in place.
            args, kwargs = pytree.tree_map_only(
                torch.Tensor,
                lambda t: t if _is_fake(t) else self._fakes.from_tensor(t, static_shapes=True),
                (args, kwargs),
            )
        if any(tensor.is_meta for tensor in inputs) and operator is not _aten.copy_.default:
            # A model on the meta device may be given a batch, or make a mask, on the CPU.
            args, kwargs = pytree.tree_map_only(
                torch.Tensor, lambda t: t if t.is_meta else t.to("meta"), (args, kwargs)
            )
        try:
            return operator(*args, **kwargs)
        except fake_tensor.DataDependentOutputException:
            if not self._originals.is_in_step and _VALUE_WARNING not in self.warnings:
                self.warnings.append(_VALUE_WARNING)
            is_truth = inputs[0].dtype == torch.bool or len(inputs) > 1
            return True if is_truth else 1.0 if inputs[0].is_floating_point() else 1
        except fake_tensor.DynamicOutputShapeException:
            raise InputError(
                f"the shape that {operator} gives depends on values, which a recording does not "
                "have; use a form with fixed shapes, such as torch.where(condition, a, b)"
            ) from None

    def _add_results(
        self,
        operator: Any,
        args: Sequence[Any],
        kwargs: Mapping[str, Any],
        outputs: Sequence[Any],
        is_on_cpu: bool,
    ) -> None:
        changed = [
            tensor
            for argument, value in _bind(operator, args, kwargs)
            if _is_written(argument)
            for tensor in _tensors_in(value)
        ]
        for tensor, original in zip(outputs, changed):
            if not _is_fake(original):
                self._storages.add_alias(tensor, original)
        for tensor in [*outputs, *changed]:
            self._storages.add_result(tensor, operator in _FROM_HOST and not is_on_cpu)

    def _write_call(
        self, operator: Any, args: Sequence[Any], kwargs: Mapping[str, Any], result: Any
    ) -> None:
        bound = _bind(operator, args, kwargs)
        tensors = {argument.name: _tensors_in(value) for argument, value in bound}
        line: dict[str, object] = {
            "op": str(operator),
            "in": {name: self._describe(each) for name, each in tensors.items() if each},
            "out": self._describe(_tensors_in(result)),
        }
        if writes := [a.name for a, _ in bound if _is_written(a) and tensors[a.name]]:
            line["writes"] = writes
        if options := {a.name: v for a, v in bound if a.name in _OPTIONS and not tensors[a.name]}:
            line["args"] = options
        if count_flops := flop_registry.get(operator.overloadpacket):
            line["flops"] = int(count_flops(*args, **kwargs, out_val=result))
        self._file.add(line)
        self.operators += 1

    def _describe(self, tensors: Sequence[Any]) -> list[object]:
        return [self._storages.describe(tensor) for tensor in tensors]


def _bind(operator: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[tuple[Any, Any]]:
    """Each argument of the schema that was given, with its value."""
    schema = operator._schema.arguments
    return [*zip(schema, args), *((a, kwargs[a.name]) for a in schema if a.name in kwargs)]


def _is_written(argument: Any) -> bool:
    return bool(argument.alias_info and argument.alias_info.is_write)
