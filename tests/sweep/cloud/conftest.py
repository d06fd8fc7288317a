import os

import pytest


@pytest.fixture(autouse=True)
def no_account(monkeypatch):
    """Whoever runs the tests may have a real account."""
    for name in [name for name in os.environ if name.startswith(("AWS_", "GOOGLE_"))]:
        monkeypatch.delenv(name)
    dummies = {"AWS_ACCESS_KEY_ID": "none", "AWS_SECRET_ACCESS_KEY": "none", "AWS_EC2_METADATA_DISABLED": "true"}
    for name, value in (dummies | {"AWS_CONFIG_FILE": os.devnull, "GOOGLE_CLOUD_PROJECT": "some-project"}).items():
        monkeypatch.setenv(name, value)
