"""How often the verdict, and the papers' single-run bootstrap, call a difference significant.

    python -m benchmarks.significance

Each draw is a new test set and new seeds for two systems, given to the tests as per-sentence BLEU statistics. All
sentences have one length and one precision at every order, so a run's BLEU is exactly the mean of its sentences'.
"""

import math
from dataclasses import dataclass

import numpy as np

from sweeps.verdict.bootstrap import RESAMPLES, paired_bootstrap
from sweeps.verdict.decision import decide
from sweeps.verdict.difference import estimate

ALPHA = 0.05
MARGIN = 0.5
LENGTH = 20
TOTALS = LENGTH - np.arange(4)


@dataclass(frozen=True)
class World:
    gain: float = 0.0
    """The true difference in BLEU, over all seeds and all sentences."""
    seed_deviation: float = 0.3
    """The standard deviation over seeds of one run's BLEU on a fixed test set. Runs are independent."""
    test_error: float = 0.3
    """The standard deviation over test sets of the difference that infinitely many seeds would show."""
    luck: float = 0.5
    """The share of the seed variance that is independent from sentence to sentence. The rest moves a whole run."""
    seeds: int = 3
    sentences: int = 100

    def draw(self, random: np.random.Generator) -> np.ndarray:
        """[2 systems, seeds, sentences, 10]"""
        root = math.sqrt(self.sentences)
        bleu = (
            np.array([40 + self.gain, 40])[:, None, None]
            + random.normal(0, 5, self.sentences)  # Hard sentences are hard for both.
            + random.normal(0, self.test_error * root / math.sqrt(2), (2, 1, self.sentences))
            + random.normal(0, self.seed_deviation * math.sqrt(1 - self.luck), (2, self.seeds, 1))
            + random.normal(0, self.seed_deviation * math.sqrt(self.luck) * root, (2, self.seeds, self.sentences))
        )
        statistics = np.empty((*bleu.shape, 10))
        statistics[..., :2] = LENGTH
        statistics[..., 2:6] = bleu.clip(0, 100)[..., None] / 100 * TOTALS
        statistics[..., 6:] = TOTALS
        return statistics


def significant_shares(world: World, draws: int = 10_000, resamples: int = RESAMPLES) -> tuple[float, float]:
    """The share of draws called significant by the verdict, and by the bootstrap on each system's first seed."""
    random = np.random.default_rng(1)
    verdicts = bootstraps = 0
    for _ in range(draws):
        arm, against = world.draw(random)
        verdicts += decide([estimate(arm, against)], ALPHA, MARGIN)[0].significant
        bootstraps += paired_bootstrap(arm[0], against[0], resamples).p_value < ALPHA
    return verdicts / draws, bootstraps / draws


def main() -> None:
    worlds = [World(), World(gain=1), World(luck=0), World(gain=1, luck=0), World(luck=1), World(gain=1, luck=1)]
    worlds += [World(seed_deviation=0.6, luck=0), World(seed_deviation=1, luck=0.1)]
    worlds += [World(test_error=0), World(seeds=2), World(seeds=5)]
    print("| Gain | Seed deviation | Luck | Test-set error | Seeds | Verdict | Single-run bootstrap |")
    print("|---|---|---|---|---|---|---|")
    for world in worlds:
        verdict, bootstrap = significant_shares(world)
        cells = (world.gain, world.seed_deviation, world.luck, world.test_error, world.seeds)
        print("|", " | ".join(f"{cell:g}" for cell in cells), f"| {verdict:.1%} | {bootstrap:.1%} |", flush=True)


if __name__ == "__main__":
    main()
