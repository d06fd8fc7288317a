"""Sweep results with no training: each trial's output is the reference with a chosen share of its words replaced."""

import random
from dataclasses import replace

from semnmt_core import Scorer
from sweeps.results import Arm, Comparison, Point, Results, Split, Trial

WORDS = [f"w{index}" for index in range(60)]


def staged(folder, noise, seeds=3, sentences=60, splits=("dev", "test"), groups=(None,), search=4, suffix=""):
    """`noise` is the share replaced, by arm. The first arm is the baseline. `suffix` ends every sentence."""
    rng = random.Random(0)
    texts = {}
    for name in splits:
        lines = [" ".join(rng.choices(WORDS, k=rng.randint(5, 14))) + suffix for _ in range(sentences)]
        texts[name] = Split(lines, [lines], {arm: [{"graph": f"(g / {line})"} for line in lines] for arm in noise})
    trials = []

    def add(arm, group, phase, share, values):
        number = len(trials)
        place = folder / "trials" / str(number)
        place.mkdir(parents=True)
        scores = {}
        for name in splits if phase == "confirm" else ["dev"]:
            references = texts[name].references
            output = [" ".join(w if rng.random() >= share else "x" for w in line.split()) for line in references[0]]
            (place / f"{name}.txt").write_text("".join(f"{line}\n" for line in output), encoding="utf-8")
            scores[name] = Scorer("vi").score(output, references, ("bleu", "ter"))
        bleu = scores["dev"].values["bleu"]
        curve = [Point(50 * n, 0, n, {"dev_bleu": bleu * n / 3, "dev_loss_per_char": 1 / n}) for n in (1, 2, 3)]
        facts = {"train.max_updates": 150}, 150, 1000 + number, 3.0, 50.0, curve
        trial = Trial(number, arm, group, phase, number, "complete", values, *facts)
        values, signatures = (
            {name: getattr(s, part) for name, s in scores.items()} for part in ("values", "signatures")
        )
        trials.append(replace(trial, scores=values, signatures=signatures, folder=place))
        return trials[-1]

    confirmed = {}
    for group in groups:
        for arm, share in noise.items():
            draws = [
                {"train.lr": 1e-4 * 3**n, "graph.layers": 1 + n % 3, "graph.aggregator": ("mean", "max")[n % 2]}
                for n in range(max(search, 1))
            ]
            for n, values in enumerate(draws[:search]):
                add(arm, group, "search", share + 0.2 * (n % 2), values)
            if seeds:
                confirmed[arm, group] = [add(arm, group, "confirm", share, draws[0]) for _ in range(seeds)]
    baseline, *others = noise
    corpus = {
        "rows": dict.fromkeys(splits, sentences),
        "text": {"files": {"dev.vi": "ab" * 32}},
        "annotation_files": {"dev.amr": "cd" * 32},
        "coverage": {"graph": {name: {"annotated": 0.975} for name in splits}},
    }
    return Results(
        name="staged",
        folder=folder,
        arms=[Arm(arm, list(draws[0])) for arm in noise],
        trials=trials,
        comparisons=[Comparison(arm, baseline, group) for group in groups for arm in others],
        confirmed=confirmed,
        splits=texts,
        target="vi",
        compare_by=None if groups == (None,) else "model.backbone",
        groups=groups,
        seeds=seeds,
        looks=1,
        corpora=dict.fromkeys(noise, corpus),
        versions={"python": "3.11.0"},
    )
