"""The recorder, on real PyTorch."""

import copy
import gzip
import json
import shutil
import sys
import tempfile
import unittest
from importlib.util import find_spec
from pathlib import Path

import umsim

if not find_spec("torch"):
    print("SKIPPED, since PyTorch is absent: umsim.torch.record")
    sys.exit(77)

import torch
import torch.utils.checkpoint
from torch import nn
from torch.nn import functional

ROOT = Path(__file__).resolve().parents[2]
MIB = 1 << 20


def lines_of(path):
    return [json.loads(line) for line in gzip.decompress(Path(path).read_bytes()).splitlines()]


def operators_of(path):
    return [line["op"].split(".")[1] for line in lines_of(path) if "op" in line]


def peak_bytes_of(path):
    return int(umsim.run(path, policy="ideal")["trace"]["meta"]["peak_tensor_bytes"])


def small_model():
    return nn.Sequential(
        nn.ConvTranspose2d(3, 8, 3),
        nn.BatchNorm2d(8),
        nn.Dropout(),
        nn.Flatten(),
        nn.Linear(800, 10),
    )


def step(model, optimiser, batch):
    optimiser.zero_grad()
    model(batch).sum().backward()
    optimiser.step()


class RecorderTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        self.path = self.folder / "step.umt"

    def record_steps(self, model, optimiser):
        batch = torch.ones(2, 3, 8, 8)
        with umsim.torch.record(self.path) as recording:
            for _ in range(2):
                step(model, optimiser, batch)
                recording.mark()

    def test_a_real_model_is_left_as_it_was_and_trains_on(self):
        model = small_model()
        optimiser = torch.optim.AdamW(model.parameters())
        for _ in "cold", "warm":
            before = copy.deepcopy((model.state_dict(), optimiser.state_dict()["state"]))
            self.record_steps(model, optimiser)
            torch.testing.assert_close(
                (model.state_dict(), optimiser.state_dict()["state"]), before
            )
            self.assertEqual({parameter.grad for parameter in model.parameters()}, {None})
            self.assertIsNone(optimiser.param_groups[0]["foreach"])
            step(model, optimiser, torch.randn(2, 3, 8, 8))
        self.assertEqual(len(umsim.run(self.path, check=True)["marks"]), 2)

    def test_a_model_on_the_meta_device_records_as_a_real_one(self):
        results = []
        for device in "cpu", "meta":
            with torch.device(device):
                model = small_model()
            self.record_steps(model, torch.optim.SGD(model.parameters(), momentum=0.9))
            self.assertIn("native_dropout", operators_of(self.path))
            self.assertIn("_foreach_add_", operators_of(self.path))
            result = umsim.run(self.path, policy="ideal")
            results.append((result["trace"]["kernels"], result["accesses"]))
        self.assertEqual(*results)

    def test_training_holds_weights_gradients_two_moments_and_their_root(self):
        model = nn.Linear(1024, 1024, bias=False, device="meta")
        with umsim.torch.record(self.path):
            step(model, torch.optim.Adam(model.parameters()), torch.ones(1, 1024))
        self.assertAlmostEqual(peak_bytes_of(self.path) / MIB, 5 * 4, delta=0.1)

    def test_only_data_from_before_starts_on_the_host(self):
        weight = torch.ones(512, 512)
        with umsim.torch.record(self.path):
            (torch.zeros(8, 512, device="cuda") @ weight.t().cuda()).to("cuda:0").relu()
            weight.mul_(2)[:256].add_(1)
        self.assertEqual(operators_of(self.path), ["zeros", "mm", "relu", "mul_", "add_"])
        self.assertEqual(umsim.run(self.path)["moved"]["compulsory_bytes"], MIB)
        self.assertEqual(weight.max(), 1)

    def test_attention_never_holds_its_scores(self):
        heads = torch.empty(1, 2, 2048, 16, device="meta", requires_grad=True)
        with umsim.torch.record(self.path):
            functional.scaled_dot_product_attention(
                heads, heads, heads, dropout_p=0.1, is_causal=True
            ).sum().backward()
        self.assertLess(peak_bytes_of(self.path), 2 * 2048 * 2048)
        names = {kernel["name"] for kernel in umsim.run(self.path)["kernels"]}
        self.assertLessEqual({"attention", "attention_backward"}, names)

    def test_attention_is_fused_within_modules_checkpoints_and_inference(self):
        layer = nn.TransformerEncoderLayer(64, 4, batch_first=True, device="meta")
        batch = torch.empty(2, 32, 64, device="meta", requires_grad=True)
        with umsim.torch.record(self.path):
            torch.utils.checkpoint.checkpoint(layer, batch, use_reentrant=False).sum().backward()
            with torch.inference_mode():
                layer.eval()(batch)
        operators = operators_of(self.path)
        self.assertEqual(operators.count("_scaled_dot_product_flash_attention_for_cpu"), 3)
        self.assertFalse({"linear", "dropout", "_safe_softmax"} & set(operators))

    def test_a_value_is_made_up_with_a_warning(self):
        with self.assertWarnsRegex(umsim.UmsimWarning, "value"), umsim.torch.record(self.path):
            self.assertEqual(torch.rand(4).sum().item(), 1)
        with self.assertWarnsRegex(umsim.UmsimWarning, "value"):
            umsim.run(self.path)

    def test_a_failure_keeps_the_earlier_file(self):
        self.path.write_text("earlier")
        with self.assertRaisesRegex(umsim.InputError, "nonzero"), umsim.torch.record(self.path):
            torch.rand(4).nonzero()
        with self.assertRaisesRegex(umsim.InputError, "no operator"), umsim.torch.record(self.path):
            pass
        self.assertEqual([file.read_text() for file in self.folder.iterdir()], ["earlier"])
        self.assertEqual(torch.ones(2).sum().item(), 2)

    @unittest.skipUnless(find_spec("transformers") and find_spec("torchvision"), "needs both")
    def test_the_bundled_recordings_come_from_the_examples(self):
        sys.path.insert(0, str(ROOT / "examples/pytorch"))
        import models

        for name in "gpt2-decode", "resnet18-train":
            models.PROGRAMS[name](self.path)
            bundled = umsim.trace_info(ROOT / f"traces/suites/ai/{name}.umt")
            ratio = umsim.trace_info(self.path)["accesses"] / bundled["accesses"]
            self.assertAlmostEqual(ratio, 1, delta=0.02)

    @unittest.skipUnless(find_spec("transformers"), "needs transformers")
    def test_gen_llm_counts_parameters_as_transformers_does(self):
        import transformers

        shape = {"hidden_size": 128, "num_hidden_layers": 2, "num_attention_heads": 4}
        gated = {"intermediate_size": 96, "num_key_value_heads": 2, "pad_token_id": 0}
        families = "llama gemma mistral mixtral phi3 qwen2 qwen3 qwen3_moe"
        for family, fields in [*((name, gated) for name in families.split()), ("opt", {})]:
            config = transformers.AutoConfig.for_model(family, dtype="float16", **shape, **fields)
            config.save_pretrained(self.folder)
            with torch.device("meta"):
                model = transformers.AutoModelForCausalLM.from_config(config)
            info = umsim.trace_info(f"gen:llm,config={self.folder}/config.json,prompt=1,tokens=0")
            self.assertEqual(int(info["meta"]["parameters"]), model.num_parameters(), family)


if __name__ == "__main__":
    unittest.main()
