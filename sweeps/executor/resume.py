"""Going on from a checkpoint that may be damaged."""

from contextlib import suppress

from semnmt_core import SemnmtError
from sweeps.engines.engine import Trainer
from sweeps.store import CHECKPOINTS, Store, earlier_checkpoints


def restore(trainer: Trainer, store: Store, key: str) -> bool:
    """Returns whether the checkpoint `key` is whole. If it is not, the trainer stays as it was."""
    with suppress(FileNotFoundError, SemnmtError):
        trainer.restore(store.get(key))
        return True
    return False


def resume(trainer: Trainer, store: Store, key: str) -> bool:
    """Restore `key` and return True; or else the latest whole checkpoint before it, if there is one.

    Its seed takes a trial down the same path again from there.
    """
    if restore(trainer, store, key):
        return True
    any(restore(trainer, store, spare) for spare in earlier_checkpoints(store.keys_under(CHECKPOINTS), key))
    return False
