"""The package against the program itself."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from importlib.util import find_spec
from pathlib import Path
from unittest import mock

import umsim

ROOT = Path(__file__).resolve().parents[2]
TRIAD = "gen:triad,bytes=2MiB,passes=2"
NO_ROOM = {"gpu.memory": "4MiB", "trace.device_memory": "keep"}
PROGRAM = umsim.find_program()


class PackageTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)

    def test_run_gives_what_the_command_writes(self):
        options = "--policy first-touch --gpus 2 --check --set host.page_size=64KiB --json -"
        expected = json.loads(subprocess.check_output([PROGRAM, "run", TRIAD, *options.split()]))
        keys = {"host.page_size": "64KiB"}
        self.assertEqual(
            umsim.run(TRIAD, policy="first-touch", gpus=2, check=True, set=keys), expected
        )
        self.assertEqual(umsim.__version__, expected["version"])

    def test_a_file_name_stays_a_file_name(self):
        name = '=a, "b" $(c); #d.umt'
        subprocess.check_call([PROGRAM, "trace", "convert", TRIAD, name])
        shutil.copy(name, "--gpus.umt")
        self.assertEqual(umsim.run(Path("--gpus.umt"))["trace"]["kernels"], 2)
        self.assertEqual(umsim.trace_info(name)["kernels"], 2)
        self.assertEqual(umsim.sweep([name])[0]["trace"], name)

    def test_errors_are_exceptions_and_warnings_are_warnings(self):
        with self.assertRaisesRegex(umsim.InputError, "did you mean 'ideal'"):
            umsim.run(TRIAD, policy="idael")
        with self.assertRaisesRegex(umsim.InputError, "gpsu"):
            umsim.run(TRIAD, gpsu=2)
        with self.assertRaisesRegex(umsim.InputError, "one policy"):
            umsim.run(TRIAD, policy=["ideal", "accord"])
        with self.assertRaises(umsim.RunError):
            umsim.run(TRIAD, timeline="/dev/full")
        with self.assertWarnsRegex(umsim.UmsimWarning, "no effect") as caught:
            umsim.run(TRIAD, set={"deepum.lookahead": 3})
        self.assertEqual(caught.filename, __file__)
        with (
            mock.patch.dict(os.environ, UMSIM="absent"),
            self.assertRaises(umsim.NotInstalledError),
        ):
            umsim.run(TRIAD)

    def test_a_sweep_gives_typed_rows(self):
        sizes = {"host.page_size": ["4KiB", "64KiB"]}
        rows = umsim.sweep(TRIAD, policy=["nvidia-uvm", "ideal"], gpus=range(1, 3), set=sizes)
        self.assertEqual([row["gpus"] for row in rows], [1, 1, 2, 2] * 2)
        single = umsim.run(TRIAD, gpus=2, set={"host.page_size": "64KiB"})
        self.assertEqual(rows[3]["job_time_ns"], single["job_time_ns"])
        self.assertIs(rows[3]["oversubscribed"], False)
        self.assertEqual(os.listdir(), [])

    def test_a_sweep_file_keeps_its_results(self):
        Path("study.ini").write_text(f'[sweep]\ntrace = "{TRIAD}"\npolicy = ideal, accord\n')
        rows = umsim.sweep("study.ini", output="study", gpus=2)
        self.assertEqual([row["policy"] for row in rows], ["ideal", "accord"])
        self.assertEqual(len(list(Path("study/runs").glob("*.json"))), 2)

    def test_a_sweep_with_a_failed_run_keeps_the_others(self):
        traces = ["gen:scan,bytes=1MiB,memory=device", "gen:scan,bytes=8MiB,memory=device"]
        with self.assertRaises(umsim.SweepError) as caught, self.assertWarns(umsim.UmsimWarning):
            umsim.sweep(traces, set=NO_ROOM)
        self.assertEqual([row["status"] for row in caught.exception.rows], ["ok", "failed"])
        self.assertIsNone(caught.exception.rows[1]["job_time_ns"])

    def test_advise_takes_a_list_of_systems(self):
        advice = umsim.advise("gen:triad,bytes=256KiB", system=["t4", "gh200"])
        self.assertEqual([machine["system"] for machine in advice["machines"]], ["t4", "gh200"])

    def test_an_interrupt_of_python_alone_ends_the_program(self):
        Path("umsim").write_text(
            f'#!/bin/sh\necho $$ >pid.new; mv pid.new pid; exec "{PROGRAM}" "$@"'
        )
        Path("umsim").chmod(0o755)
        script = (
            "import signal, umsim; signal.signal(signal.SIGINT, signal.default_int_handler); "
            "umsim.run('gen:triad,bytes=64GiB')"
        )
        environment = {**os.environ, "UMSIM": "./umsim"}
        with subprocess.Popen(
            [sys.executable, "-c", script], env=environment, stderr=subprocess.PIPE, text=True
        ) as python:
            while not Path("pid").exists() and python.poll() is None:
                time.sleep(0.05)
            time.sleep(0.2)
            python.send_signal(signal.SIGINT)
            self.assertIn("KeyboardInterrupt", python.communicate(timeout=60)[1])
        self.assertFalse(Path("/proc", Path("pid").read_text().strip()).exists())

    def test_a_copy_from_pip_finds_the_program_in_its_checkout(self):
        if not find_spec("pip"):
            print("SKIPPED, since pip is absent: installing with pip")
            return
        shutil.copytree(ROOT / "python", "checkout/python")
        shutil.copy(ROOT / "pyproject.toml", "checkout")
        Path("checkout/build").mkdir()
        Path("checkout/build/umsim").symlink_to(PROGRAM)
        pip = "-m pip install -q --no-index --target site ./checkout"
        subprocess.run([sys.executable, *pip.split()], check=True, capture_output=True)
        self.assertTrue(Path("site/umsim/py.typed").exists() and Path("site/umsim/torch").is_dir())
        self.assertEqual(os.listdir("checkout/build"), ["umsim"])
        found = subprocess.check_output(
            [sys.executable, "-c", "import umsim; print(umsim.find_program(), end='')"],
            env={**os.environ, "PYTHONPATH": "site", "PATH": "", "UMSIM": ""},
            text=True,
        )
        self.assertEqual(Path(found), self.folder / "checkout/build/umsim")


if __name__ == "__main__":
    unittest.main()
