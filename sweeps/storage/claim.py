"""One driver for one storage. Buckets have no locks, so a driver shows that it lives by rewriting a small file."""

import json
import secrets
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

from semnmt_core import InputError, SemnmtError
from sweeps.store import Store

KEY = "driver.json"
SECONDS_BETWEEN_BEATS = 5.0
_BEATS_UNTIL_DEAD = 2.5


class Claim:
    def __init__(self, store: Store, shown: str, folder: Path) -> None:
        """`folder` is the sweep folder, whose lock the caller holds."""
        self._store, self._shown = store, shown
        self._token = secrets.token_hex(16)
        self._seat = [socket.gethostname(), str(folder), folder.stat().st_ino, round(psutil.boot_time())]

    @contextmanager
    def held(self) -> Iterator[None]:
        """Raises `InputError` if another driver is at work."""
        self._wait_out(self._read(self._store))
        self._write(alive=True)
        over = threading.Event()
        thread = threading.Thread(target=self._beat, args=(over,), daemon=True)
        thread.start()
        try:
            yield
        finally:
            over.set()
            thread.join()
            with suppress(OSError, SemnmtError):
                self.check(self._store)
                self._write(alive=False)

    def check(self, store: Store) -> None:
        """A driver that was cut off for a while may have been taken for dead. It must then change nothing more."""
        if (holder := self._read(store)) and holder["token"] != self._token:
            raise SemnmtError(f"storage: a command on {holder['seat'][0]} has taken over the sweep in {self._shown}")

    def _wait_out(self, holder: dict[str, Any] | None) -> None:
        # Had the holder in this very folder lived, it would still have the folder's lock.
        if holder is None or not holder["alive"] or holder["seat"] == self._seat:
            return
        # Watching for a change needs no agreement between the two machines' clocks.
        deadline = time.monotonic() + _BEATS_UNTIL_DEAD * SECONDS_BETWEEN_BEATS
        while time.monotonic() < deadline:
            time.sleep(SECONDS_BETWEEN_BEATS / 5)
            if (now := self._read(self._store)) != holder:
                if now is None or not now["alive"]:
                    return
                host, folder = now["seat"][:2]
                raise InputError(f"storage: {self._shown} is in use by the sweep that is running in {folder} on {host}")

    def _beat(self, over: threading.Event) -> None:
        with suppress(SemnmtError):
            while not over.wait(SECONDS_BETWEEN_BEATS):
                with suppress(OSError):
                    self.check(self._store)
                    self._write(alive=True)

    def _read(self, store: Store) -> dict[str, Any] | None:
        try:
            return json.loads(store.get(KEY))
        except (FileNotFoundError, ValueError):
            return None

    def _write(self, alive: bool) -> None:
        state = {"token": self._token, "seat": self._seat, "alive": alive, "time": time.time()}
        self._store.put(KEY, json.dumps(state).encode())
