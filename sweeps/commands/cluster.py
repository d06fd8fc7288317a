"""`semnmt cluster`."""

import argparse
import json
import secrets
import shlex
import tempfile
from collections.abc import Callable
from pathlib import Path

from semnmt_core import SemnmtError
from sweeps.cloud import files
from sweeps.cloud.config import CLOUDS, read_config, summary
from sweeps.cloud.launcher import INDEX, OUTBOX, ROOT, Launcher
from sweeps.cloud.snapshot import Snapshot
from sweeps.cloud.submission import Submission
from sweeps.commands.arguments import add_spec_arguments, spec_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    parsers = {}
    for name, action in _ACTIONS.items():
        parsers[name] = own = actions.add_parser(name, help=action.__doc__, description=action.__doc__)
        if name != "files":
            own.add_argument("cluster", metavar="CLUSTER", help=f"a launcher file, or {' or '.join(CLOUDS)} for ours")
        own.add_argument("--dry-run", action="store_true", help="say what would be done, and contact nothing")
    parsers["files"].add_argument("folder", type=Path, metavar="DIR")
    parsers["up"].add_argument("-y", "--yes", action="store_true", help="do not ask before starting machines")
    add_spec_arguments(parsers["submit"])
    for name in ("status", "stop", "pull"):
        parsers[name].add_argument("names", nargs="*", metavar="NAME", help="sweeps; by default all")
    for name in ("pull", "down"):
        parsers[name].add_argument("--into", type=Path, default=Path("runs"), metavar="DIR", help="by default runs")
    parsers["down"].add_argument("--discard", action="store_true", help="do not pull: lose what is only on the head")


def run(args: argparse.Namespace) -> None:
    _ACTIONS[args.action](args)


def _files(args: argparse.Namespace) -> None:
    """Write launcher files to edit, a Dockerfile with its package, a KubeRay cluster and a tracking server."""
    for name in list(files.missing_files(args.folder)):
        print(args.folder / name)
        if not args.dry_run:
            files.copy_file(name, args.folder)
    print(f"{args.folder / files.PACKAGE}/")
    if not args.dry_run:
        files.write_package(args.folder / files.PACKAGE, ())


def _up(args: argparse.Namespace) -> None:
    """Start the head node, or bring it up to date. Workers start when a sweep needs them."""
    launcher = _launcher(args)
    print(*(f"# {line}" if args.dry_run else line for line in summary(launcher.config)), sep="\n")
    needs = launcher.account.needs()
    launcher.step(needs and f"Create, if missing, {needs}", launcher.account.prepare)
    launcher.ray("up", "--disable-usage-stats", *["--yes"] * args.yes)
    _advise(args, "The head is billed until", "down")


def _submit(args: argparse.Namespace) -> None:
    """Send a spec and its files, and start, resume or extend its sweep on the head."""
    launcher, submission = _launcher(args), Submission(spec := spec_from(args))
    if storage := spec.options.model_dump()["storage"]:
        launcher.step(launcher.account.grant(storage), lambda: launcher.account.allow(storage))
    name, (total, *each) = f"submission-{secrets.token_hex(8)}.tar", submission.describe()
    with tempfile.TemporaryDirectory(prefix="semnmt-") as scratch:
        launcher.step(
            "\n# ".join([total, *each]) if args.dry_run else total, lambda: submission.write(Path(scratch, name))
        )
        launcher.ray("rsync-up", Path(scratch, name), f"{ROOT}/{name}")
    launcher.on_head("submit", name)
    _advise(args, "It needs this machine no more. To follow it:", "status")


def _status(args: argparse.Namespace) -> None:
    """Show whether sweeps are running, and the ends of their logs."""
    _launcher(args).on_head("status", *args.names)


def _stop(args: argparse.Namespace) -> None:
    """Interrupt sweeps. Submitting one again resumes it."""
    _launcher(args).on_head("stop", *args.names)


def _pull(args: argparse.Namespace) -> None:
    """Copy sweep folders to this machine, finished or not."""
    _fetch(_launcher(args), args.names, args.into)


def _down(args: argparse.Namespace) -> None:
    """Stop and pull every sweep, then terminate every machine."""
    launcher = _launcher(args)
    if not args.discard:
        try:
            launcher.on_head("stop")
            _fetch(launcher, [], args.into)
        except (SemnmtError, OSError) as error:
            problem = "The sweeps are not all pulled, so NO MACHINE WAS TERMINATED. To terminate anyway, add --discard"
            raise SemnmtError(f"{error}. {problem}") from None
    launcher.ray("down", "--yes")


def _fetch(launcher: Launcher, names: list[str], into: Path) -> None:
    launcher.on_head("copy", *names)
    with tempfile.TemporaryDirectory(prefix="semnmt-") as scratch:
        launcher.ray("rsync-down", f"{ROOT}/{OUTBOX}/{INDEX}", Path(scratch, INDEX))
        if launcher.dry_run:
            launcher.ray("rsync-down", f"{ROOT}/{OUTBOX}/NUMBER/", f"{into.absolute()}/NAME/")
            return
        snapshots = [Snapshot(**each) for each in json.loads(Path(scratch, INDEX).read_bytes())]
    for number, snapshot in enumerate(snapshots):
        with snapshot.arriving(into.absolute()) as place:
            launcher.ray("rsync-down", f"{ROOT}/{OUTBOX}/{number}/", f"{place}/")
        print(f"Pulled {snapshot.name} into {place}")
    if not snapshots:
        print("There is no sweep to pull.")


def _launcher(args: argparse.Namespace) -> Launcher:
    return Launcher(read_config(args.cluster), args.dry_run)


def _advise(args: argparse.Namespace, text: str, action: str) -> None:
    if not args.dry_run:
        print(f"{text} {shlex.join(['semnmt', 'cluster', action, args.cluster])}")


_ACTIONS: dict[str, Callable[[argparse.Namespace], None]] = {
    "up": _up,
    "submit": _submit,
    "status": _status,
    "stop": _stop,
    "pull": _pull,
    "down": _down,
    "files": _files,
}
