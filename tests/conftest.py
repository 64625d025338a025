import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def public_data() -> Path:
    """Other people's published files, which are not ours to commit."""
    if not (folder := os.environ.get("LEVERGATE_TEST_DATA")):
        pytest.skip("needs the public data sets: set LEVERGATE_TEST_DATA to their folder")
    return Path(folder).resolve(strict=True)
