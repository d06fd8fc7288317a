"""What a worker needs beside its job. On an existing cluster, no path of the driver's need exist on its node."""

import os
import secrets
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import semnmt_core as core
from sweeps.engines.fairseq.process import VARIABLE as FAIRSEQ_VARIABLE
from sweeps.engines.fairseq.process import interpreter
from sweeps.executor.depot import Depot, RelayedStore
from sweeps.executor.inputs import fetch_inputs, named_paths, stage_supplier, under
from sweeps.storage.bucket import BucketStore
from sweeps.store import FolderStore, SplitStore, Store

_PROBE = ".probe"


@dataclass(frozen=True)
class Reads:
    """What trials read on the driver's machine, beyond what their settings name."""

    files: frozenset[str] = frozenset()
    downloads: Mapping[tuple[str, str], str] = field(default_factory=dict)
    """The folder of each setting's value that is the name of a download."""


@dataclass(frozen=True)
class Supplies:
    """For the workers of a private cluster, which share the driver's machine and environment."""

    store: Store

    def own_store(self) -> Store:
        return self.store

    def own_settings(self, settings: dict[str, Any], reads: Reads) -> dict[str, Any]:
        """`settings` with paths that hold on this node. Raises `OSError` or `InputError` if it cannot train them."""
        return settings

    def own_function(self, function: Callable[[Any], Any]) -> Callable[[Any], Any]:
        return function


@dataclass(frozen=True)
class RemoteSupplies(Supplies):
    depot: Depot
    token: bytes
    """Lies in each store, so that a node can tell the driver's folder from one of its own with the same path."""
    cache: Path
    cache_identity: str
    fairseq: str | None

    def own_store(self) -> Store:
        return self._own_store

    def own_settings(self, settings: dict[str, Any], reads: Reads) -> dict[str, Any]:
        self._use_cache()
        settings = {key: reads.downloads.get((key, str(value)), value) for key, value in settings.items()}
        if settings.get("engine") == "fairseq":
            settings["fairseq.python"] = self._interpreter(settings.get("fairseq.python"))
        named = {key: paths for key, paths in named_paths(settings).items() if key != "fairseq.python"}
        # A corpus's folder may hold anything else, so only the files that were read are sent.
        places = [path for key, paths in named.items() if key.startswith("data.") for path in paths]
        whole = {path for key, paths in named.items() if not key.startswith("data.") for path in paths}
        root = fetch_inputs(self.depot, whole | reads.files if named else (), places)
        return settings | {key: under(root, settings[key]) for key in named}

    def own_function(self, function: Callable[[Any], Any]) -> Callable[[Any], Any]:
        """An annotator takes the folder of its model as an argument."""
        self._use_cache()
        if not isinstance(function, partial):
            return function
        paths = [each for each in function.args if isinstance(each, str) and each.startswith("/") and each != "/"]
        root = fetch_inputs(self.depot, paths)
        arguments = [under(root, each) if isinstance(each, str) and each in paths else each for each in function.args]
        return partial(function.func, *arguments, **function.keywords)

    @cached_property
    def _own_store(self) -> Store:
        if isinstance(self.store, SplitStore):
            return SplitStore(self._reach(self.store.storage), self._reach(self.store.folder))
        return self._reach(self.store)

    def _reach(self, store: Store) -> Store:
        hasty = replace(store, pauses=()) if isinstance(store, BucketStore) else store
        with suppress(OSError):
            if hasty.get(_PROBE) == self.token:
                hasty.put(own := f"{_PROBE}-{secrets.token_hex(8)}", b"")
                hasty.delete(own)
                return store
        return RelayedStore(self.depot, store)

    def _use_cache(self) -> None:
        with suppress(OSError):
            if (self.cache / "identity/0/token").read_text() == self.cache_identity and os.access(self.cache, os.W_OK):
                os.environ["SEMNMT_CACHE"] = str(self.cache)
        core.supply_stages(stage_supplier(self.depot, self.cache))

    def _interpreter(self, named: str | None) -> str:
        """An environment cannot be sent. The driver's path serves if the node has it, and otherwise the node's own."""
        wanted = named or self.fairseq
        return interpreter(
            wanted if wanted and (Path(wanted).is_file() or FAIRSEQ_VARIABLE not in os.environ) else None
        )


@contextmanager
def remote_supplies(store: Store, folder: FolderStore) -> Iterator[RemoteSupplies]:
    """Serve `store`, and this machine's files, to the workers of the cluster that the driver has joined."""
    stores = [folder, store.storage] if isinstance(store, SplitStore) else [folder]
    token, spool = secrets.token_bytes(16), folder.root / ".incoming"
    shutil.rmtree(spool, ignore_errors=True)
    identity = core.stage("identity", "0", _write_identity)
    fairseq = None
    with suppress(core.InputError):
        fairseq = interpreter()
    try:
        for each in stores:
            each.put(_PROBE, token)
        depot = Depot.start(spool)
        _check_depot(depot, folder)
        yield RemoteSupplies(store, depot, token, identity.parents[1], (identity / "token").read_text(), fairseq)
    finally:
        shutil.rmtree(spool, ignore_errors=True)
        folder.delete(_PROBE)


def _write_identity(folder: Path) -> None:
    (folder / "token").write_text(secrets.token_hex(16))


def _check_depot(depot: Depot, folder: FolderStore) -> None:
    try:
        depot.run(folder.get, _PROBE)
    except OSError as error:
        raise core.InputError(
            "--address: the Ray node on this machine cannot see the sweep folder. Run the command as the user, and in "
            f"the container, that runs Ray ({error})"
        ) from None
