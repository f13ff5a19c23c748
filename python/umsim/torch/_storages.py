"""Numbers the storages of tensors, and notes when each begins and ends."""

from __future__ import annotations

import weakref
from collections.abc import Iterator
from typing import Any, NamedTuple

import torch

from .._errors import InputError
from ._trace_file import TraceFile


class _Storage(NamedTuple):
    number: int
    size_bytes: int
    watcher: Any  # a weak reference, whose callback lasts as long as it does


def _tensors_in_order_of_transfer(module: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    """`Module.to` takes the children first, and that order decides the addresses."""
    for name, child in module.named_children():
        yield from _tensors_in_order_of_transfer(child, f"{prefix}{name}.")
    yield from module.named_parameters(prefix[:-1], recurse=False)
    yield from module.named_buffers(prefix[:-1], recurse=False)


def _storage_of(tensor: Any) -> Any:
    if tensor.layout != torch.strided or tensor.is_nested:
        raise InputError("only dense tensors can be recorded, not sparse or nested ones")
    return tensor.untyped_storage()


class Storages:
    def __init__(self, file: TraceFile) -> None:
        self._file = file
        self._live: dict[int, _Storage] = {}
        self._count = 0
        self._ended: list[int] = []
        self._modules: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()

    def _note_end(self, key: int) -> None:
        """The collector may call this at any moment, so it writes nothing itself."""
        if key in self._live:
            self._ended.append(self._live.pop(key).number)

    def _add(self, storage: Any) -> dict[str, object]:
        key = storage._cdata
        self._count += 1
        watcher = weakref.ref(storage, lambda _: self._note_end(key))
        self._live[key] = _Storage(self._count, storage.nbytes(), watcher)
        return {"alloc": self._count, "bytes": storage.nbytes()}

    def write_frees(self) -> None:
        while self._ended:
            self._file.add({"free": self._ended.pop(0)})

    def knows(self, tensor: Any) -> bool:
        return _storage_of(tensor)._cdata in self._live

    def add_existing(self, tensor: Any, name: str = "") -> None:
        """For a tensor from before the recording, whose data starts on the host."""
        if not self.knows(tensor):
            line = self._add(_storage_of(tensor))
            line["host"] = True
            if name:
                line["name"] = name
            self._file.add_before_all(line)

    def add_module(self, module: Any) -> None:
        if id(module) not in self._modules:
            self._modules.update({id(part): part for part in module.modules()})
            for name, tensor in _tensors_in_order_of_transfer(module, ""):
                if not torch.nn.parameter.is_lazy(tensor):
                    self.add_existing(tensor, name)

    def add_result(self, tensor: Any, is_from_host: bool = False) -> None:
        """A storage that has grown counts as a new one."""
        storage = _storage_of(tensor)
        known = self._live.get(storage._cdata)
        if known and known.size_bytes >= storage.nbytes():
            return
        self._note_end(storage._cdata)
        line = self._add(storage)
        self._file.add({**line, "host": True} if is_from_host else line)

    def add_alias(self, tensor: Any, original: Any) -> None:
        """For a fake view of a real tensor, which has a storage of its own in name only."""
        if not self.knows(tensor):
            storage, known = _storage_of(tensor), self._live[_storage_of(original)._cdata]
            key = storage._cdata
            watcher = weakref.ref(storage, lambda _: self._live.pop(key, None))
            self._live[key] = known._replace(watcher=(watcher, _storage_of(original)))

    def describe(self, tensor: Any) -> list[object]:
        number = self._live[_storage_of(tensor)._cdata].number
        return [
            number,
            tensor.storage_offset(),
            tensor.element_size(),
            tuple(tensor.shape),
            tensor.stride(),
        ]

    def close(self) -> None:
        self._live.clear()
