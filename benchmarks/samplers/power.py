"""What the default check finds: python benchmarks/samplers/power.py faults|right [seeds]"""

import sys
import time
from pathlib import Path

from jumpforest.engine import ChangePointSampler, check_sampler

sys.path.append(str(Path(__file__).parents[1]))
from planted import FAULTS, FaultyChangePoints, GibbsScan


def faults(n_seeds=5):
    for fault, kernel in FAULTS.items():
        reports = [
            check_sampler(FaultyChangePoints(fault), seed=seed, kernels=[kernel], progress=False)
            for seed in range(n_seeds)
        ]
        caught = [report.failures[0] for report in reports if not report]
        print(f"{fault}: {len(caught)} of {n_seeds}.", *(f.problem for f in caught[:1]), flush=True)


def right(n_seeds=100):
    for kind in (GibbsScan, ChangePointSampler):
        start = time.process_time()
        n_alarms = sum(not check_sampler(kind, seed=s, progress=False) for s in range(n_seeds))
        seconds = (time.process_time() - start) / n_seeds
        print(f"{kind.__name__}: {n_alarms} alarms in {n_seeds}, at {seconds:.1f} s", flush=True)


if __name__ == "__main__":
    {"faults": faults, "right": right}[sys.argv[1]](*map(int, sys.argv[2:]))
