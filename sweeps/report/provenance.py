"""Tables of what went into a sweep: its trials, data, scorers and libraries."""

from collections import Counter

from sweeps.report.table import Column, Table
from sweeps.report.tables import COUNT, describe
from sweeps.results import Results, State
from sweeps.tables import LABELS

STATES: tuple[State, ...] = ("complete", "stopped", "failed", "running", "paused")


def trials_table(results: Results) -> Table:
    rows = []
    for arm in results.arms:
        for phase in ("search", "confirm"):
            if trials := [trial for trial in results.trials if (trial.arm, trial.phase) == (arm.name, phase)]:
                states = Counter(trial.state for trial in trials)
                spent = sum(trial.updates for trial in trials), sum(trial.seconds for trial in trials) / 60
                rows.append([arm.name, phase, *(states[state] for state in STATES), *spent])
    columns = [Column("Arm"), Column("Phase"), *(Column(state.title(), COUNT) for state in STATES)]
    columns += [Column("Updates", COUNT), Column("Minutes", "{:,.1f}".format)]
    return Table("What each arm was given. Stopped and paused trials are partly trained.", columns, rows)


def failures_table(results: Results) -> Table:
    rows = [
        [str(trial.number), trial.arm, describe(trial.values), (trial.error or "").strip().rpartition("\n")[2][:300]]
        for trial in results.trials
        if trial.state == "failed"
    ]
    return Table("Trials that failed.", [Column("Trial"), Column("Arm"), Column("Settings"), Column("Error")], rows)


def provenance_table(results: Results) -> Table:
    # A dict, since arms and trials mostly repeat one another.
    facts: dict[tuple[str, str, str], None] = {}
    for corpus in results.corpora.values():
        facts["Sentences", "kept", ", ".join(f"{split} {count:,}" for split, count in corpus["rows"].items())] = None
        files = corpus["text"]["files"] | corpus.get("annotation_files", {})
        facts |= {("SHA-256", name, digest): None for name, digest in files.items()}
    for trial in results.trials:
        for signatures in trial.signatures.values():
            facts |= {("Signature", LABELS[metric], signature): None for metric, signature in signatures.items()}
    facts |= {("Version", name, version): None for name, version in results.versions.items()}
    columns = [Column("Kind"), Column("Of"), Column("Value")]
    return Table("Scores can be compared only where the data and signatures agree.", columns, list(facts))
