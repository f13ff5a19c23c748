"""Makes PyTorch choose, without a GPU, the operators that it would choose on one."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import _get_current_dispatch_mode

_aten = torch.ops.aten
_ATTENTION_DIMENSIONS = 4


def _attention(
    query: Any,
    key: Any,
    value: Any,
    attn_mask: Any = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    **options: Any,
) -> Any:
    """On the meta device, or with dropout, PyTorch would compute the whole matrix of scores."""
    is_fused = (
        query.dim() == key.dim() == _ATTENTION_DIMENSIONS
        and key.shape == value.shape
        and query.shape[0] == key.shape[0]
        and query.dtype != torch.float64
        and not query.is_cuda
        and not (attn_mask is not None and attn_mask.requires_grad)
    )
    if not is_fused:
        return NotImplemented
    if attn_mask is not None:
        attn_mask = attn_mask.to(query.dtype)
    return _aten._scaled_dot_product_flash_attention_for_cpu(
        query, key, value, 0.0, is_causal, attn_mask=attn_mask, scale=options.get("scale")
    )[0]


def _dropout(input: Any, p: float, train: bool) -> Any:
    """On the CPU it is three kernels, and its mask is as wide as the input."""
    return torch.native_dropout(input, p, True)[0] if train and 0 < p < 1 else NotImplemented


_GPU_FORMS: dict[Any, Callable[..., Any]] = {
    _aten.scaled_dot_product_attention.default: _attention,
    _aten.dropout.default: _dropout,
}


def expand(operator: Any, *args: Any, **kwargs: Any) -> Any:
    """Calls the operators that a composite one consists of. Any other gives NotImplemented."""
    # Another thread may be computing in earnest.
    if operator in _GPU_FORMS and _get_current_dispatch_mode():
        result = _GPU_FORMS[operator](*args, **kwargs)
        if result is not NotImplemented:
            return result
    has_kernel = partial(torch._C._dispatch_has_kernel_for_dispatch_key, operator.name())
    if not has_kernel("CompositeImplicitAutograd") or has_kernel("CPU"):
        return NotImplemented
    return operator._op_dk(torch._C.DispatchKey.CompositeImplicitAutograd, *args, **kwargs)


def _without_cuda(value: object) -> object:
    is_cuda = isinstance(value, (str, torch.device)) and str(value).split(":")[0] == "cuda"
    return "cpu" if is_cuda else value


class _AbsentGpuMode(TorchFunctionMode):
    """Lets a program name a GPU that is not there."""

    def __init__(self) -> None:
        super().__init__()
        self._has_cuda = torch.cuda.is_available()

    def __torch_function__(
        self,
        function: Callable[..., Any],
        types: object,
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
    ) -> Any:
        kwargs = kwargs or {}
        if not self._has_cuda:
            if function is torch.Tensor.cuda:
                return args[0]
            if function is torch.Tensor.to:
                args = [_without_cuda(each) for each in args]
            if "device" in kwargs:
                kwargs = {**kwargs, "device": _without_cuda(kwargs["device"])}
        return function(*args, **kwargs)


@contextmanager
def as_on_gpu() -> Iterator[None]:
    """The forms go into the dispatcher, which a checkpoint's second forward pass reaches too."""
    uses_mkldnn = torch.backends.mkldnn.enabled
    with torch.library._scoped_library("aten", "IMPL") as library, _AbsentGpuMode():
        for operator in _GPU_FORMS:
            for key in "AutogradCPU", "AutogradMeta":
                library.impl(operator, partial(expand, operator), key)
        torch.backends.mkldnn.enabled = False
        try:
            yield
        finally:
            torch.backends.mkldnn.enabled = uses_mkldnn
