"""Replays the planner on recorded sweeps, beside stock methods: `python benchmarks/search.py --tables DIR`.

The cost is the training spent until a run within 0.5 BLEU of the table's best is fully trained, in units of the
table's mean run. A search that has spent 100 units, or tried 300 configurations, has missed, and costs 100.
"""

import argparse
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from itertools import product
from pathlib import Path
from statistics import fmean, geometric_mean

from search_replay.ours import Ours
from search_replay.stock import Random, Tpe
from search_replay.table import find_tables, read_table
from search_replay.workers import MOST_COST, cost_to_find

OURS, STOCK = "semnmt", ("TPE", "TPE with ASHA")
METHODS = {
    "Random": Random,
    STOCK[0]: Tpe,
    STOCK[1]: partial(Tpe, asha=True),
    "TPE with ASHA, no repeats": partial(Tpe, asha=True, repeats=False),
    OURS: Ours,
}
_read = cache(read_table)


def replay(workers: int, task: tuple[tuple[Path, str], str, int]) -> float | None:
    source, method, seed = task
    return cost_to_find(table := _read(*source), METHODS[method](table, seed), workers)


def count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("should be 1 or more")
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=Path, required=True, metavar="DIR", help="holds PAIR.csv and PAIR.curves.csv")
    parser.add_argument("--workers", type=count, default=1, help="trials that train at once, for every method")
    parser.add_argument("--seeds", type=count, default=30)
    parser.add_argument("--processes", type=count, default=os.cpu_count(), help="that share the replays")
    args, sources = parser.parse_args(), []
    for path in find_tables(args.tables):
        try:
            _read(*(source := (path, str(path.relative_to(args.tables).with_suffix("")))))
            sources.append(source)
        except (ValueError, KeyError) as error:
            print(f"{path} is skipped: {error}", file=sys.stderr)
    if not sources:
        parser.error(f"there is no table under {args.tables}")
    print(f"{args.seeds} seeds, {args.workers} at a time. Cost is in full runs.")
    ratios, misses = [], []
    with ProcessPoolExecutor(args.processes) as pool:
        outcomes = pool.map(partial(replay, args.workers), product(sources, METHODS, range(args.seeds)))
        for table in (_read(*source) for source in sources):
            good, means = sum(run.bleu >= table.goal for run in table.runs), {}
            left_out = f", {table.left_out} left out for want of a curve or score" * bool(table.left_out)
            print(f"\n{table.name}: {len(table.runs)} runs, {good} good{left_out}\n  {'':26}{'cost':>7}{'missed':>8}")
            for method in METHODS:
                costs = [next(outcomes) for _ in range(args.seeds)]
                means[method] = fmean(MOST_COST if cost is None else cost for cost in costs)
                missed = costs.count(None) / args.seeds
                misses += [missed] * (method == OURS)
                print(f"  {method:26}{means[method]:7.1f}{missed:8.0%}", flush=True)
            ratios.append(min(map(means.get, STOCK)) / means[OURS])
            print(f"  the cheaper stock method costs {ratios[-1]:.2f} times as much")
    print(f"\nmissed {fmean(misses):.1%}\nratio {geometric_mean(ratios):.2f}")


if __name__ == "__main__":
    main()
