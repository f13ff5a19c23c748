"""Times the advice on a 70B model, and sets the advice on smaller ones beside whole replays.

Usage: llm_advice.py [FIDELITY MODEL PROMPT GPU_MEMORY SYSTEM...]
"""

from __future__ import annotations

import os
import statistics
import sys
import warnings

import umsim

MOST_SECONDS = 120
MOST_MEDIAN_ERROR = 0.05
WARM_PASSES = 3


def time_the_advice() -> bool:
    before = os.times().children_user
    umsim.advise(
        "gen:llm,config=llama3-70b,prompt=4096,tokens=256", system=["dgx-h100", "gh200", "gb200"]
    )
    seconds = os.times().children_user - before
    print(f"Llama-3-70B on three machines: {seconds:.0f} s (target: {MOST_SECONDS})", flush=True)
    return seconds < MOST_SECONDS


def replay_whole(trace: str, system: str, keys: dict[str, str]) -> tuple[float, float]:
    """The time to the first token, and the mean of the last two tokens."""
    result = umsim.run(f"{trace},warmup={WARM_PASSES}", system=system, set=keys)
    ends = [k["start_ns"] + k["time_ns"] for k in result["kernels"] if k["name"] == "sample"]
    return ends[WARM_PASSES] - result["marks"][0]["time_ns"], (ends[-1] - ends[-3]) / 2


def check_the_scaling(fidelity: str, model: str, prompt: str, memory: str, *systems: str) -> bool:
    keys = {"gpu.memory": memory}
    errors: list[float] = []
    advice = umsim.advise(
        f"gen:llm,config={model},prompt={prompt},tokens=3", system=systems, set=keys
    )
    for machine in advice["machines"]:
        for method in machine["methods"]:
            if "problem" in method:
                continue
            first_ns, token_ns = replay_whole(
                method["trace"], machine["system"], {**keys, "run.fidelity": fidelity}
            )
            errors += [method["first_token_ns"] / first_ns - 1, method["token_ns"] / token_ns - 1]
            print(
                f"{machine['system']:10} {method['method']:8} first token {first_ns / 1e6:8.1f} ms "
                f"{errors[-2]:+7.1%}, token {token_ns / 1e6:8.1f} ms {errors[-1]:+7.1%}",
                flush=True,
            )
    median = statistics.median(abs(error) for error in errors)
    print(f"Median error of the scaling: {median:.1%} (target: {MOST_MEDIAN_ERROR:.0%})")
    return median < MOST_MEDIAN_ERROR


if __name__ == "__main__":
    warnings.simplefilter("ignore", umsim.UmsimWarning)
    is_quick = len(sys.argv) > 1 or time_the_advice()
    is_near = check_the_scaling(
        *sys.argv[1:] or ["detailed", "llama3-8b", "1024", "10GiB", "dgx-h100", "gh200"]
    )
    sys.exit(not (is_quick and is_near))
