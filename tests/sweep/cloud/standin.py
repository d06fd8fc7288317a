"""Stands in for the `ray` program. It records each call, and takes the folder $NODE_HOME for the head's home.

As Ray does, it copies with rsync and hands commands to a shell. It never runs the commands that start or stop Ray.
"""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path


def install(folder, monkeypatch):
    """Put it on the PATH. Returns the head's home."""
    home, program = folder / "head", folder / "bin/ray"
    (home / "semnmt").mkdir(parents=True)
    program.parent.mkdir()
    program.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -I {shlex.quote(__file__)} "$@"\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("NODE_HOME", str(home))
    return home


def calls(home):
    path = home.with_name("calls")
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def main(command, file, *arguments):
    home, config = Path(os.environ["NODE_HOME"]), json.loads(Path(file).read_bytes())
    with home.with_name("calls").open("a") as log:
        print(json.dumps([command, file, *arguments]), file=log)
    # None of the laptop's credentials are in the head's environment.
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("MLFLOW_", "AWS_", "RAY_", "SEMNMT_"))}

    def run(*words):
        if code := subprocess.run(words, cwd=home, env=environment | {"HOME": str(home)}).returncode:
            sys.exit(code)

    if command == "up":
        for remote, local in config["file_mounts"].items():
            run("rsync", "-a", f"{local}/", f"{remote.removeprefix('~/')}/")
        for line in config["setup_commands"] + config["head_setup_commands"]:
            run("bash", "-c", line)
    elif command == "exec":
        run("bash", "-c", *arguments)
    elif command.startswith("rsync-"):
        run("rsync", "-a", *arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])
