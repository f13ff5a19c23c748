#!/usr/bin/env python3
"""Prints each generator's plain form with its time, and under it the improved forms' speed-ups."""

import csv
import re
from collections import defaultdict
from pathlib import Path

SWEEPS = {"local": "Local", "one-gpu": "150%", "four-gpus": "4 GPUs"}


def read_times_ns() -> dict[str, dict[str, float]]:
    times_ns: dict[str, dict[str, float]] = defaultdict(dict)
    for sweep, setting in SWEEPS.items():
        with Path(__file__).with_name(f"{sweep}.csv").open(newline="") as file:
            for row in csv.DictReader(file):
                program = re.sub(r"^gen:|,ctas=\d+|,cache=\w+", "", row["trace"])
                column = f"{setting}, `{row['policy']}`"
                times_ns[program][column] = float(row["job_time_ns"] or "nan")
    return times_ns


def main() -> None:
    times_ns = read_times_ns()
    columns = list(next(iter(times_ns.values())))
    print("| Program | " + " | ".join(columns) + " |\n|---|" + "--:|" * len(columns))
    plain = ""
    for program, own_ns in times_ns.items():
        if plain and program.startswith(plain):
            cells = [f"{times_ns[plain][column] / own_ns[column]:.2f}×" for column in columns]
            print(f"| `{program.removeprefix(plain)}` | " + " | ".join(cells) + " |")
        else:
            plain = program
            cells = [f"{own_ns[column] / 1e3:,.0f} µs" for column in columns]
            print(f"| `{program}` | " + " | ".join(cells) + " |")


if __name__ == "__main__":
    main()
