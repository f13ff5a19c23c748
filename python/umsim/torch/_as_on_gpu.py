"""Makes PyTorch choose, without a GPU, the operators that it would choose on one."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch.nn import functional
from torch.overrides import TorchFunctionMode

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
        return functional.scaled_dot_product_attention(
            query, key, value, attn_mask, dropout_p, is_causal, **options
        )
    if torch.is_autocast_enabled("cpu"):
        query, key, value = (t.to(torch.get_autocast_dtype("cpu")) for t in (query, key, value))
    if attn_mask is not None:
        attn_mask = attn_mask.to(query.dtype)
    return torch.ops.aten._scaled_dot_product_flash_attention_for_cpu(
        query, key, value, 0.0, is_causal, attn_mask=attn_mask, scale=options.get("scale")
    )[0]


def _dropout(input: Any, p: float = 0.5, training: bool = True, inplace: bool = False) -> Any:
    """On the CPU it is three kernels, and its mask is as wide as the input."""
    if training and not inplace and 0 < p < 1:
        return torch.native_dropout(input, p, True)[0]
    return functional.dropout(input, p, training, inplace)


def _without_cuda(value: object) -> object:
    is_cuda = isinstance(value, (str, torch.device)) and str(value).split(":")[0] == "cuda"
    return "cpu" if is_cuda else value


class AsOnGpuMode(TorchFunctionMode):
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
        if function is functional.scaled_dot_product_attention:
            return _attention(*args, **kwargs)
        if function is functional.dropout:
            return _dropout(*args, **kwargs)
        if not self._has_cuda:
            if function is torch.Tensor.cuda:
                return args[0]
            if function is torch.Tensor.to:
                args = [_without_cuda(each) for each in args]
            if "device" in kwargs:
                kwargs = {**kwargs, "device": _without_cuda(kwargs["device"])}
        return function(*args, **kwargs)
