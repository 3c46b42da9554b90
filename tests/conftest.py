import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def reference():
    """The folder of third-party data with known answers."""
    folder = Path(os.environ.get("GALCAUSE_REFERENCE", ROOT / "../shared/reference")).resolve()
    if not folder.is_dir():
        reason = f"no reference data at {folder}; set GALCAUSE_REFERENCE"
        pytest.fail(reason) if os.environ.get("CI") else pytest.skip(reason)
    return folder
