"""Records a PyTorch program as a trace, with no GPU and no memory for its tensors."""

from ._record import Recording, record

__all__ = ["Recording", "record"]
