"""Calls Ray's launcher for one cluster, or in a dry run says what it would call."""

import importlib.util
import json
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import semnmt_core as core
from sweeps import package
from sweeps.cloud.aws import Aws
from sweeps.cloud.config import Config
from sweeps.cloud.files import INFRA, PACKAGE, write_package
from sweeps.cloud.gcp import Gcp

ROOT = "semnmt"
"""On each node, in the home folder. The launcher files name it too."""
OUTBOX, INDEX = "outbox", "index.json"
_ACCOUNTS: dict[str, type[Aws] | type[Gcp]] = {"aws": Aws, "gcp": Gcp}


class Launcher:
    def __init__(self, config: Config, dry_run: bool) -> None:
        self.config, self.dry_run = config, dry_run
        self.cloud = config["provider"]["type"]
        self.account = _ACCOUNTS[self.cloud](config)
        if not dry_run and not importlib.util.find_spec(self.account.library):
            raise core.InputError(f"this needs the `{self.cloud}` extra: in the clone, pip install '.[{self.cloud}]'")
        for program in () if dry_run else ("ssh", "rsync"):
            if not shutil.which(program):
                raise core.InputError(f"Ray's launcher needs `{program}`, which is not installed")

    def step(self, what: str | None, action: Callable[[], object]) -> None:
        """Say `what` and, unless this is a dry run, do it. None is nothing to do."""
        if what:
            print(f"# {what}" if self.dry_run else what, flush=True)
            if not self.dry_run:
                action()

    def ray(self, command: str, *arguments: str | Path) -> None:
        if self.dry_run:
            print(shlex.join(["ray", command, "LAUNCHER_FILE", *map(str, arguments)]))
            return
        # As in a shell; but the environment need not have been activated.
        program = shutil.which("ray") or Path(sys.executable).with_name("ray")
        quiet = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_UP_enable_autoscaler_v2": "1"}
        sys.stdout.flush()
        if subprocess.run([program, command, self._file, *arguments], env=quiet | dict(os.environ)).returncode:
            raise core.SemnmtError(f"`ray {command}` failed; its output is above")

    def on_head(self, *arguments: str) -> None:
        """Run `head.py`. A shell reads this on the way, so each argument is quoted."""
        self.ray("exec", f"~/{ROOT}/venv/bin/python -P -m sweeps.cloud.head {shlex.join(arguments)}")

    @cached_property
    def _file(self) -> Path:
        """The whole launcher file. It stays in the cache, since Ray prints commands that name it."""
        inputs = package.wheel(), (INFRA / "setup.sh").read_bytes()
        key = core.key_of([content.hex() for content in inputs], package.installed(), sys.version, self.cloud)
        folder = core.stage("packages", key, lambda new: write_package(new, (self.cloud,)))
        config = self.config | {"file_mounts": self.config["file_mounts"] | {f"~/{ROOT}/{PACKAGE}": str(folder)}}

        def write(new: Path) -> None:
            # It may hold `gcp_credentials`. JSON is the YAML that every reader takes alike.
            new.chmod(0o700)
            (new / "cluster.yaml").write_text(json.dumps(config, indent=2, ensure_ascii=False), "utf-8")

        return core.stage("clusters", core.key_of(config), write) / "cluster.yaml"
