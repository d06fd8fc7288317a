import os
from pathlib import Path

import pytest
from hypothesis import settings

# Tests run two at a time, and small tensors gain nothing from threads.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keep the tests out of the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SEMNMT_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def reference_data():
    """The folder of real corpora, which may not be redistributed."""
    folder = os.environ.get("SEMNMT_REFERENCE_DATA")
    if not folder:
        pytest.skip("SEMNMT_REFERENCE_DATA does not name the reference corpora")
    return Path(folder).absolute()
