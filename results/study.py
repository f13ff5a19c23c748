#!/usr/bin/env python3
"""Makes a study anew: results/study.py FOLDER [SWEEP...]

It runs each sweep file of the folder, or only those named, and keeps the main columns beside it.
In the folder's README.md, each `<!-- COMMAND -->` is then run, and what it prints replaces the
lines up to `<!-- end -->`. A command runs among the sweeps' folders, and $STUDY is the study's.
Finished runs are kept in scratch/studies, so an interrupted study goes on where it stopped.
"""

import csv
import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
UMSIM = Path(os.environ.get("UMSIM", ROOT / "build/umsim")).resolve()
FIGURES = ["job_time_ns", "spread.least_ns", "spread.most_ns", "moved.bytes", "oversubscribed"]
SOME_RUNS_FAILED = 3
# The pages say once what `umsim compare` says in each table, and name a program briefly.
NOISE = re.compile(r"Speed-up over policy=.*\n\n| over seeds|\.\./\.\./traces/suites/|\.umt|gen:")


def run_sweep(sweep: Path, work: Path) -> None:
    folder = work / sweep.stem
    status = subprocess.run([UMSIM, "sweep", sweep, "-o", folder], check=False).returncode
    # A run that passes its timeout is a result too, and the tables name it.
    if status not in (0, SOME_RUNS_FAILED):
        sys.exit(status)
    with (folder / "results.csv").open(newline="") as source:
        rows = csv.DictReader(source)
        names = list(rows.fieldnames or [])
        kept = names[: names.index("status") + 1] + [name for name in FIGURES if name in names]
        with sweep.with_suffix(".csv").open("w", newline="") as target:
            writer = csv.DictWriter(target, kept, extrasaction="ignore", lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)


def fill_page(study: Path, work: Path) -> None:
    environment = os.environ | {
        "STUDY": str(study),
        "PATH": f"{UMSIM.parent}{os.pathsep}{os.environ['PATH']}",
    }

    def filled(block: re.Match[str]) -> str:
        printed = subprocess.check_output(
            block[1], shell=True, cwd=work, env=environment, text=True
        )
        return f"<!-- {block[1]} -->\n{NOISE.sub('', printed)}<!-- end -->"

    page = study / "README.md"
    blocks = re.compile(r"<!-- ([^\n]*) -->\n.*?<!-- end -->", re.DOTALL)
    page.write_text(blocks.sub(filled, page.read_text()))


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    study = Path(sys.argv[1]).resolve()
    work = ROOT / "scratch/studies" / study.name
    work.mkdir(parents=True, exist_ok=True)
    chosen = sys.argv[2:]
    for sweep in sorted(study.glob("*.ini")):
        if not chosen or sweep.stem in chosen:
            run_sweep(sweep, work)
    fill_page(study, work)


if __name__ == "__main__":
    main()
