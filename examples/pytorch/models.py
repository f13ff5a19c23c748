"""Records models with no GPU and no memory for their weights. Usage: models.py NAME OUT.umt"""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

import torch
import torchvision
import transformers

import umsim.torch


def decode(model: Any, prompt: int, passes: int, path: str) -> None:
    """`generate` branches on values, so the loop is written out."""
    tokens, cache = torch.zeros(1, prompt, dtype=torch.long, device="meta"), None
    with torch.no_grad(), umsim.torch.record(path):
        for _ in range(passes):
            result = model(tokens, past_key_values=cache, use_cache=True, logits_to_keep=1)
            tokens, cache = result.logits[:, -1].argmax(-1, keepdim=True), result.past_key_values


def train(optimiser: Any, loss_of_batch: Callable[[], Any], steps: int, path: str) -> None:
    with umsim.torch.record(path):
        for _ in range(steps):
            optimiser.zero_grad()
            loss_of_batch().backward()
            optimiser.step()


def train_classifier(model: Any, batch: int, side: int, steps: int, path: str) -> None:
    images = torch.empty(batch, 3, side, side, device="meta")
    labels = torch.empty(batch, dtype=torch.long, device="meta")
    optimiser = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
    train(optimiser, lambda: torch.nn.functional.cross_entropy(model(images), labels), steps, path)


def gpt2_decode(path: str) -> None:
    with torch.device("meta"):
        model = transformers.GPT2LMHeadModel(transformers.GPT2Config()).eval()
    decode(model, 1, 3, path)


def llama3_70b_decode(path: str) -> None:
    config = transformers.LlamaConfig(
        vocab_size=128256,
        hidden_size=8192,
        intermediate_size=28672,
        num_hidden_layers=80,
        num_attention_heads=64,
        num_key_value_heads=8,
    )
    with torch.device("meta"):
        model = transformers.LlamaForCausalLM(config).to(torch.bfloat16).eval()
    decode(model, 512, 2, path)


def resnet18_train(path: str) -> None:
    torch.backends.cudnn.allow_tf32 = False
    with torch.device("meta"):
        model = torchvision.models.resnet18()
    train_classifier(model, 2, 64, 1, path)


def resnet50_train(path: str) -> None:
    with torch.device("meta"):
        model = torchvision.models.resnet50()
    train_classifier(model, 8, 224, 2, path)


def vit_train(path: str) -> None:
    with torch.device("meta"):
        model = torchvision.models.vit_b_32()
    train_classifier(model, 16, 224, 2, path)


def bert_train(path: str) -> None:
    with torch.device("meta"):
        model = transformers.BertForMaskedLM(transformers.BertConfig()).to(torch.bfloat16).train()
        tokens = torch.empty(8, 128, dtype=torch.long)
    optimiser = torch.optim.AdamW(model.parameters())
    train(optimiser, lambda: model(tokens, labels=tokens).loss, 2, path)


PROGRAMS = {
    "bert-train": bert_train,
    "gpt2-decode": gpt2_decode,
    "llama3-70b-decode": llama3_70b_decode,
    "resnet18-train": resnet18_train,
    "resnet50-train": resnet50_train,
    "vit-train": vit_train,
}

if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in PROGRAMS:
        sys.exit(f"Usage: {sys.argv[0]} {'|'.join(PROGRAMS)} OUT.umt")
    PROGRAMS[sys.argv[1]](sys.argv[2])
