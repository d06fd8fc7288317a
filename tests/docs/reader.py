"""Follows a page as its reader would, in one folder and from the top, with budgets cut down.

Every command is parsed. It is also run, unless it needs a cloud, a server, a download or a GPU, or builds on one
that does.
"""

import ast
import contextlib
import importlib.util
import io
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import semnmt_core
import sweeps.launch
from semnmt_core.corpus.cache import cache_root
from sweeps.cli import main, parse
from sweeps.commands.arguments import spec_from
from sweeps.spec import read_spec
from sweeps.tracking.database import GUARDS
from tests.docs.pages import ROOT, blocks_of, save_files
from tests.docs.shell import commands_of, is_shell
from tests.sweep.sweeping import finish, launch

CUT = {"train.max_updates": 2, "train.validations": 1, "data.max_rows": 300, "decode.length_slack": 0.1}
CUT_MODEL = CUT | {"model.width": 16, "model.layers": 1, "model.ffn": 16, "decode.beam": 1}
CUT_SWEEP = CUT | {"search.trials": 1, "confirm.seeds": 1}
UNTRACKED = CUT_SWEEP | CUT_MODEL | {"tracking.enabled": False}
LOCAL = {"cat", "cp", "echo", "head", "ls", "mkdir", "mv", "python", "tail", "wc"}
REMOTE = {"aws", "curl", "docker", "gcloud", "git", "kubectl", "micromamba", "ray", "rsync", "scp", "ssh"}
"""Other programs, which reach a network or serve one. A program that is in neither set fails its page."""
_REMOTE_TEXT = re.compile(r"[a-z0-9+]+://(?!/)|address|\$")


def runs_sweeps(page):
    """Whether following the page needs Ray or MLflow, which is too slow for the quick tests."""
    blocks = blocks_of(page)
    commands = [str(command) for block in blocks if is_shell(block) for command in commands_of(block)]
    code = "".join(block.text for block in blocks if block.language == "python")
    return bool(re.search(r"run_sweep|mlflow", code)) or any(text.startswith("semnmt run") for text in commands)


def as_arguments(changes):
    return [f"--set={key}={value}" for key, value in changes.items()]


class Reader:
    def __init__(self, request, running):
        """Unless `running`, everything is only parsed."""
        self.request, self.running = request, running
        self.patch = request.getfixturevalue("monkeypatch")
        self.ran, self.unmade, self.output, self.names = [], set(), "", {"__name__": "__main__"}

    def follow(self, page, folder):
        self.patch.chdir(folder)
        self.patch.setattr(sys, "path", list(sys.path))
        for name, value in GUARDS.items():
            self.patch.setenv(name, value)
        save_files(page, folder)
        for block in blocks_of(page):
            try:
                if block.language == "python":
                    self._python(block)
                elif is_shell(block):
                    self._shell(block)
            except (Exception, SystemExit) as error:
                raise AssertionError(f"{block.place}: {error!r}") from error
        return self.ran

    def _python(self, block):
        code = compile(ast.parse(block.text), block.place, "exec")
        if not self.running or block.file or self._is_remote(block.text):
            return
        prepare = semnmt_core.prepare
        with pytest.MonkeyPatch.context() as patch:
            patch.setitem(vars(semnmt_core), "prepare", lambda settings: prepare(settings.replace(CUT_MODEL)))
            patch.setattr(sweeps.launch, "read_spec", lambda s, sets, data: read_spec(s, dict(sets) | UNTRACKED, data))
            exec(code, self.names)
        self.ran.append(block.place)

    def _shell(self, block):
        subprocess.run(["bash", "-n"], input=block.text, text=True, check=True)
        running = self.running
        for command in commands_of(block):
            running = self._check(command) and running
            if running:
                self._run(command)
            elif "--out" in command.words:
                self.unmade.add(command.words[command.words.index("--out") + 1])

    def _is_remote(self, text):
        return bool(_REMOTE_TEXT.search(text)) or any(path in text and not Path(path).exists() for path in self.unmade)

    def _check(self, command):
        """Raises if the command is wrong. Returns whether it can run here."""
        match command.words:
            case ["semnmt", *arguments]:
                return self._check_semnmt(parse(arguments), self._is_remote(" ".join(arguments)))
            case ["mlflow", *arguments]:
                if self.running:
                    _parse_for_mlflow(arguments)
                return False  # Its commands serve until they are stopped.
            case ["make", *targets]:
                subprocess.run(["make", "--dry-run", *targets], cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
                return False
            case ["pip", "install", *_, package]:
                declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
                assert set(",".join(re.findall(r"\[(.*)\]", package)).split(",")) <= {"", *declared}
                return Path(package, "pyproject.toml").is_file()
            case ["python" | "python3", "-m", module, *_]:
                assert module == "spacy" or importlib.util.find_spec(module), f"there is no module {module}"
                return module.startswith("sweeps.")
            case ["." | "source", _] | ["export", *_]:
                return not self._is_remote(str(command))
            case ["pip", *_] | ["cd", _]:
                return False
            case [program, *_]:
                assert program in LOCAL | REMOTE, f"say in {__file__} whether {program} can run in a test"
                return program in LOCAL and not self._is_remote(str(command))

    def _check_semnmt(self, args, remote):
        if args.command == "fetch":
            assert args.name in semnmt_core.CATALOGUE
            return self._downloaded(args.name)
        offline = args.command != "cluster" or args.dry_run or args.action == "files"
        if "spec" not in args:
            return offline and not remote
        if not self.running and Path(args.spec).is_file():
            return False  # A page's own spec may need what the page has yet to make.
        spec = spec_from(args)
        if remote or not offline:
            return False
        examples = [settings.flat() for _, settings in spec.corpora()]
        downloads = {each["data.fetch"] for each in examples if not each["data.dir"]} - {"none"}
        return getattr(args, "dry_run", False) or not (
            spec.options.name.startswith("paper-")
            or spec.options.resources.gpus
            or any(each.get("bert.model", "none") != "none" or each.get("graph.parser") for each in examples)
            or not all(map(self._downloaded, downloads))
        )

    def _downloaded(self, name):
        """Multi30k is put where `fetch` would leave it."""
        if name == "multi30k" and self.running and not (folder := cache_root() / "downloads" / name).exists():
            shutil.copytree(self.request.getfixturevalue("reference_data") / name, folder)
            folder.chmod(0o755)
        return name == "multi30k"

    def _run(self, command):
        given = Path(command.files["<"]).read_text() if "<" in command.files else self.output * command.piped
        with pytest.MonkeyPatch.context() as patch:
            for name, value in command.variables.items():
                patch.setenv(name, value)
            self.output = self._execute(command.words, given)
        if ">" in command.files:
            Path(command.files[">"]).parent.mkdir(exist_ok=True)
            Path(command.files[">"]).write_text(self.output)
        self.ran.append(str(command))

    def _execute(self, words, given):
        match words:
            case ["." | "source", _] | ["semnmt", "ui", *_]:
                return ""  # The environment is active, and `ui` serves until it is stopped.
            case ["export", *pairs]:
                for pair in pairs:
                    self.patch.setenv(*pair.split("=", 1))
                return ""
            case ["pip", "install", *_, package]:
                site = Path("site").absolute()
                options = ("--no-index", "--no-build-isolation", "--target", site)
                self.patch.setenv("PYTHONPATH", str(site), os.pathsep)
                output = finish(launch("install", *options, package, program=("-m", "pip")))
                self.patch.syspath_prepend(site)
                return output
            case ["semnmt", "run", *rest] if "--dry-run" not in rest:
                return self._sweep(rest)
            case ["semnmt", "cluster", *rest]:
                return finish(launch("cluster", *rest))  # It imports Ray, which this process must not.
            case ["semnmt", name, *rest]:
                with pytest.MonkeyPatch.context() as patch, contextlib.redirect_stdout(_Text()) as output:
                    patch.setattr(sys, "stdin", _Text(given))
                    assert main([name, *rest, *as_arguments(CUT_MODEL) * (name in ("run", "train", "prepare"))]) == 0
                return output.buffer.getvalue().decode()
            case [program, *rest]:
                program = sys.executable if program == "python" else program
                return subprocess.run([program, *rest], input=given, capture_output=True, text=True, check=True).stdout

    def _sweep(self, arguments):
        args = parse(["run", *arguments])
        if not args.out and spec_from(args).as_yaml() == read_spec("amr").as_yaml():
            return ""  # The folder is stocked with this very sweep.
        output = finish(launch("run", *arguments, *as_arguments(UNTRACKED)))
        assert "Failed trials" not in output, output
        return output


def _parse_for_mlflow(arguments):
    from mlflow.cli import cli

    command, arguments = cli, list(arguments)
    while hasattr(command, "commands"):
        command = command.commands[arguments.pop(0)]
    command.make_context("mlflow", arguments)


class _Text(io.TextIOWrapper):
    def __init__(self, text=""):
        super().__init__(io.BytesIO(text.encode()), "utf-8", write_through=True)
