"""`semnmt prepare`."""

import argparse
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from rich import box
from rich.table import Table

import semnmt_core as core
from sweeps.commands.arguments import add_spec_arguments, spec_from
from sweeps.progress import new_console
from sweeps.tables import describe

Summary = dict[str, Any]

_SIDES = ("source", "target")
_REASONS = {
    "blank": "blank on a side",
    "too_long": "over data.max_length",
    "overlap": "source also in dev or test",
    "max_rows": "past data.max_rows",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_spec_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")


def run(args: argparse.Namespace) -> Summary:
    """The first arm's summary, with every distinct one and the arms that use it under `corpora`."""
    spec = spec_from(args)
    corpora: list[dict[str, Any]] = []
    for arm, settings in spec.corpora():
        summary = core.prepare(settings).summary()
        if same := next((corpus for corpus in corpora if summary.items() <= corpus.items()), None):
            same["arms"] = list(dict.fromkeys([*same["arms"], arm]))
            continue
        plain = spec.example(arm).flat()
        values = {key: value for key, value in settings.flat().items() if value != plain.get(key)}
        languages = [settings.data.source, settings.data.target]
        corpora.append({"arms": [arm], "values": values, "languages": languages, **summary})
    if not args.json:
        _show(corpora)
    return {**{key: value for key, value in corpora[0].items() if key not in ("arms", "values")}, "corpora": corpora}


def _show(corpora: list[Summary]) -> None:
    """Print each corpus, leaving out the parts that it shares with an earlier one."""
    console, shown = new_console(), []
    for corpus in corpora:
        arms = f"Arm{'s' * (len(corpus['arms']) > 1)} {', '.join(corpus['arms'])}"
        where = f" with {describe(corpus['values'])}" if corpus["values"] else ""
        kind = f"{'synthetic ' * corpus['synthetic']}{'-'.join(corpus['languages'])} corpus"
        console.print(f"{arms}{where}: {kind}{', tokenised' * corpus['tokenised']}", style="bold")
        for keys, parts in ((["text"], _text), (["vocabulary", "tokens"], _tokens), (["coverage"], _coverage)):
            if (figures := [corpus[key] for key in keys]) not in shown:
                shown.append(figures)
                for part in parts(corpus):
                    console.print(part)
        console.print()


def _text(corpus: Summary) -> Iterator[Table | str]:
    splits = corpus["text"]["splits"]
    headings = ["split", "read", "kept", "dropped", *(f"{code} words\nmean/95%/max" for code in corpus["languages"])]
    rows = []
    for name, split in splits.items():
        lengths = ("{mean}/{p95}/{max}".format(**split["lengths"][side]) for side in _SIDES)
        rows.append([name, split["read"], split["kept"], sum(split["dropped"].values()), *lengths])
    yield _table(headings, rows)
    for name, split in splits.items():
        for reason, count in split["dropped"].items():
            yield from [f"{name}: dropped {count:,}, {_REASONS[reason]}"] * bool(count)
        for other, count in split["held_out"].items():
            yield f"{name}: held out {count:,} as {other}"
        for other, count in split["overlap"].items():
            yield from [f"{name}: overlap with {other}, by source sentence: {count:,}"] * bool(count)
        if split["blank"]:
            yield f"{name}: kept {split['blank']:,}, blank on a side"
        if split["references"] > 1:
            yield f"{name}: {split['references']} references"
    if unused := corpus["text"]["unused"]:
        yield f"In no split: {', '.join(unused)}"


def _tokens(corpus: Summary) -> Iterator[Table | str]:
    yield f"\nVocabulary: {corpus['vocabulary']:,}"
    headings = [f"{code} {what}" for what in ("tokens", "unknown") for code in corpus["languages"]]
    rows = (
        [name, *(corpus[what][name][side] for what in ("tokens", "unknown") for side in _SIDES)]
        for name in corpus["rows"]
    )
    yield _table(["split", *headings], rows)


def _coverage(corpus: Summary) -> Iterator[Table | str]:
    for source, splits in corpus["coverage"].items():
        measures = dict.fromkeys(measure for split in splits.values() for measure in split)
        rows = (
            [measure.replace("_", " "), *(split.get(measure, "") for split in splits.values())] for measure in measures
        )
        yield _table([f"{source} coverage", *splits], rows)


def _table(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, heading in enumerate(headings):
        table.add_column(heading, justify="right" if index else "left", overflow="fold")
    for row in rows:
        table.add_row(*(cell if isinstance(cell, str) else f"{round(cell, 3):,}" for cell in row))
    return table
