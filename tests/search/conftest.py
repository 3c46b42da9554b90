import os
import shutil

import pytest


@pytest.fixture
def uv():
    """The tool that installs the peers."""
    if not shutil.which("uv"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the peers need uv on the PATH")
