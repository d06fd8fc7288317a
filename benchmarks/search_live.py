"""The default search beside TPE with ASHA, on real trials with the same `search.hours`. It needs a quiet machine.

`python benchmarks/search_live.py --data MULTI30K_DIR`
"""

import argparse
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from sweeps.ledger import Ledger
from sweeps.planner.clock import seconds_covered
from sweeps.planner.ranking import ranked
from sweeps.tables import describe

SPEC = Path(__file__).with_suffix(".yaml")
SIDES = {"semnmt": [], "TPE with ASHA": ["search.sampler=tpe", "search.stop=asha"]}


def outcome(folder: Path) -> str:
    with closing(Ledger(folder / "ledger.db")) as ledger:
        trials, seconds = list(ledger.trials.values()), seconds_covered(ledger.search_spans())
    best, complete = ranked(trials, "bleu")[0], sum(trial.state == "complete" for trial in trials)
    scores = f"{best.scores['dev']['bleu']:.2f} dev BLEU"
    return f"{scores} in {seconds:.0f} s; {len(trials)} tried, {complete} finished; {describe(best.values)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True, metavar="DIR", help="Multi30k, as `semnmt fetch multi30k` gives it")
    parser.add_argument("--minutes", type=float, default=3, help="the budget of each side")
    parser.add_argument("--seeds", type=int, default=1, help="how many times both sides search, with other draws")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="changes both sides' spec")
    args = parser.parse_args()
    for seed in range(args.seeds):
        for side, choices in SIDES.items():
            sets = [f"search.hours={args.minutes / 60}", f"search.seed={seed}", *args.set, *choices]
            with tempfile.TemporaryDirectory() as out:
                command = ["-m", "sweeps.run", SPEC, "--data", args.data, "--out", out, *(f"--set={s}" for s in sets)]
                subprocess.run([sys.executable, *command], stdout=sys.stderr, check=True)
                print(f"seed {seed}, {side}: {outcome(Path(out))}", flush=True)


if __name__ == "__main__":
    main()
