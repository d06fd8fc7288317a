#!/usr/bin/env bash
# Usage: setup.sh ROOT. Installs the package that lies beside this script into ROOT/venv. It is safe to run again.
set -euo pipefail
root=$(realpath -m "$1")
cd "$(dirname "$0")"

if ! python3 -c 'import ensurepip' 2>/dev/null; then
  # A new machine's own updates may hold apt's locks for minutes.
  for _ in $(seq 60); do
    sudo apt-get update -qq && sudo DEBIAN_FRONTEND=noninteractive apt-get install -y -qq python3-venv && break
    sleep 10
  done
fi

# uv fetches the Python that the pinned versions were chosen for, and saves each new worker minutes over pip.
python3 -m venv "$root/uv"
"$root/uv/bin/pip" install --quiet uv==0.14.0
uv=$root/uv/bin/uv
"$uv" venv --quiet --seed --allow-existing --python "$(cat python-version)" "$root/venv"
"$uv" pip install --quiet --python "$root/venv" --reinstall-package semnmt -c constraints.txt -r requirements.txt
cp code-digest "$root/code-digest"

# `ray down`, `ray attach` and `ray exec` look on the PATH.
line="export PATH=$(printf %q "$root")/venv/bin:\$PATH"
grep -qsxF "$line" ~/.bashrc || echo "$line" >>~/.bashrc
