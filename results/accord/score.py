#!/usr/bin/env python3
"""Scores accord against its rivals: score.py rivals SWEEP... | score.py analyze SWEEP"""

import csv
import json
import math
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median

STUDY = Path(__file__).resolve().parent
RIVALS = ["nvidia-uvm", "zero-copy", "ariadne"]
Times = dict[str, float]


@dataclass(frozen=True)
class Case:
    trace: str
    system: str
    gpus: str
    oversub: str
    repeat: str

    def is_held_out(self) -> bool:
        return any(name in self.trace for name in (STUDY / "held-out.txt").read_text().split())


def read_cases(sweeps: list[str]) -> dict[Case, Times]:
    """A run that passed its timeout was thrashing, and counts as infinitely slow."""
    cases: dict[Case, Times] = defaultdict(dict)
    for sweep in sweeps:
        with (STUDY / f"{sweep}.csv").open(newline="") as file:
            for row in csv.DictReader(file):
                case = Case(row["trace"], row["system"], row["gpus"], row["oversub"], row["repeat"])
                cases[case][row["policy"]] = float(row["job_time_ns"] or math.inf)
    return cases


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |")


def print_rivals_row(name: str, group: list[Times]) -> None:
    whole = [times for times in group if math.inf not in times.values()]
    means = [geometric_mean(times[rival] / times["accord"] for times in whole) for rival in RIVALS]
    over_best = [min(times[rival] for rival in RIVALS) / times["accord"] for times in group]
    print_row(
        name,
        *(f"{mean:.2f}" for mean in means),
        f"{geometric_mean(over_best):.2f}",
        f"{sum(gain >= 1 / 1.15 for gain in over_best)} of {len(group)}",
        f"{min(over_best):.2f}",
    )


def score_rivals(cases: dict[Case, Times]) -> None:
    heads = [f"Over `{rival}`" for rival in RIVALS]
    print_row("Cases", *heads, "Over each case's best", "Within 15% of that", "At worst")
    print("|---|" + "--:|" * 6)
    groups: dict[str, list[Times]] = defaultdict(list)
    for case, times in cases.items():
        memory = "fitting" if case.oversub == "auto" else "150%"
        groups[f"{case.gpus} of `{case.system}`, {memory}"].append(times)
    groups["Used in development"] = [t for case, t in cases.items() if not case.is_held_out()]
    groups["**Held out**"] = [t for case, t in cases.items() if case.is_held_out()]
    groups["**All**"] = list(cases.values())
    for name, group in groups.items():
        print_rivals_row(name, group)


def predict(case: Case) -> Times:
    """The cost model's times, best first."""
    options = ["--system", case.system, "--gpus", case.gpus, "--repeat", case.repeat]
    if case.oversub != "auto":
        options += ["--oversub", case.oversub]
    printed = subprocess.check_output(
        ["umsim", "analyze", case.trace, *options, "--json", "-"], cwd=STUDY
    )
    return {entry["policy"]: entry["predicted_time_ns"] for entry in json.loads(printed)["ranking"]}


def print_analyze_row(name: str, group: list[tuple[Times, Times]]) -> None:
    good = sum(times[next(iter(guess))] <= 1.1 * min(times.values()) for times, guess in group)
    factors = [
        math.exp(abs(math.log(guess["nvidia-uvm"] / times["nvidia-uvm"])))
        for times, guess in group
        if 3 * min(times.values()) < times["nvidia-uvm"] < math.inf
    ]
    print_row(
        name,
        f"{good} of {len(group)}",
        f"{sum(factor <= 3 for factor in factors)} of {len(factors)}",
        f"{median(factors):.1f}",
        f"{max(factors):.1f}",
    )


def score_analyze(cases: dict[Case, Times]) -> None:
    scored = {case: (times, predict(case)) for case, times in cases.items()}
    print_row(
        "Cases",
        "First choice within 10% of the best",
        "Thrashing `nvidia-uvm` within a factor of 3",
        "Median factor",
        "Worst",
    )
    print("|---|" + "--:|" * 4)
    print_analyze_row("Not held out", [p for case, p in scored.items() if not case.is_held_out()])
    print_analyze_row("**Held out**", [p for case, p in scored.items() if case.is_held_out()])
    print_analyze_row("**All**", list(scored.values()))


if __name__ == "__main__":
    {"rivals": score_rivals, "analyze": score_analyze}[sys.argv[1]](read_cases(sys.argv[2:]))
