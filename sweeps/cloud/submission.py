"""One archive with all that the head needs for a sweep: its spec, resolved, and the files that the spec names."""

import io
import json
import os
import re
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from semnmt_core import InputError
from sweeps import package
from sweeps.results import read_results
from sweeps.spec import Spec
from sweeps.spec.options import Options
from sweeps.tracking.credentials import PASSWORD, TOKEN, USER

REQUEST, SPEC = "request.json", "spec.yaml"
FILES = "files"
_FOR_THE_SERVER = (USER, PASSWORD, TOKEN, "MLFLOW_TRACKING_INSECURE_TLS", "MLFLOW_WORKSPACE")


class Submission:
    """Files keep their absolute paths under `files/`, so that whatever lay beside one still does."""

    def __init__(self, spec: Spec) -> None:
        if "@" in (spec.options.storage or "") and "@" not in spec.options.model_dump()["storage"]:
            raise InputError(
                "storage: keys are not sent to a cluster, whose nodes have rights of their own; remove them"
            )
        self.spec = spec
        self.files: set[Path] = set()
        self.languages = {spec.example(arm).data.source for arm in spec.spaces}
        self.languages |= {spec.example(arm).data.target for arm in spec.spaces}
        self.yaml = YAML()
        document = self.yaml.load(spec.as_yaml())
        self.document = {
            key: value if key in Options.model_fields else self._moved(key, value) for key, value in document.items()
        }
        search = self.document["search"]
        search["start_from"] = [self._earlier(each) if isinstance(each, str) else each for each in search["start_from"]]

    def describe(self) -> list[str]:
        size = sum(path.stat().st_size for path in self.files)
        head = f"Send the spec of {self.spec.options.name} and {len(self.files)} files, {size / 1e6:,.1f} MB"
        return [head, *(f"  {path}" for path in sorted(self.files))]

    def write(self, archive: Path) -> None:
        """It holds the tracking server's credentials, so only its owner can read it, and the head deletes it."""
        tracking = self.spec.options.tracking
        environment = {name: os.environ[name] for name in _FOR_THE_SERVER if name in os.environ and tracking.uri}
        request = {"name": self.spec.options.name, "code": package.code_digest()}
        request_text = json.dumps(request | {"environment": environment | tracking.credentials})
        self.yaml.dump(self.document, spec_text := io.StringIO())
        archive.touch(0o600)
        with tarfile.open(archive, "w", dereference=True) as tar:
            for name, content in {REQUEST: request_text.encode(), SPEC: spec_text.getvalue().encode()}.items():
                entry = tarfile.TarInfo(name)
                entry.size = len(content)
                tar.addfile(entry, io.BytesIO(content))
            for path in sorted(self.files):
                tar.add(path, f"{FILES}{path}")

    def _earlier(self, folder: str) -> str:
        """An earlier sweep's results are in two of its files."""
        read_results(Path(folder))
        self.files |= {Path(folder, "ledger.db"), Path(folder, "splits.json")}
        return f"{FILES}{folder}"

    def _moved(self, key: str, value: Any) -> Any:
        """A resolved spec's paths are absolute. These become relative, and their files are noted."""
        if isinstance(value, dict):
            return {name: self._moved(f"{key}.{name}", inner) for name, inner in value.items()}
        if isinstance(value, list):
            return [self._moved(key, inner) for inner in value]
        if not (isinstance(value, str) and value.startswith("/") and value.strip("/")) or key.endswith(
            "fairseq.python"
        ):
            return value
        if not (found := [path for path in self._read_for(key, Path(value)) if path.is_file()]):
            raise InputError(f"{key} names this, but it does not exist or is empty", value)
        self.files.update(found)
        return f"{FILES}{value}"

    def _read_for(self, key: str, path: Path) -> Iterator[Path]:
        """What a setting that names `path` may read. Hidden files and specs stay: they may hold passwords."""
        if not path.is_dir():
            stems = self.languages if _stem(path) in self.languages else {_stem(path)}
            stems = stems | {"kg", "entity2id"} if "kg.triples" in key else stems
            yield path
            yield from (other for other in path.parent.glob("[!.]*") if _stem(other) in stems and _is_data(other))
        elif key.endswith("data.dir"):
            yield from filter(_is_data, path.glob("[!.]*"))
        else:
            for folder, inner, names in os.walk(path, followlinks=True):
                inner[:] = [name for name in inner if name[0] != "."]
                yield from (Path(folder, name) for name in names if name[0] != ".")


def _stem(path: Path) -> str:
    """What a corpus's two sides and their annotations have in common."""
    return re.sub(r"-(src|ref)$", "", path.name.partition(".")[0])


def _is_data(path: Path) -> bool:
    return path.suffix not in (".yaml", ".yml")
