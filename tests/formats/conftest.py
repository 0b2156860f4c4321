import shutil
from pathlib import Path

import pytest

STORED = sorted(Path(__file__).parent.glob("v*/"))


@pytest.fixture(autouse=True, params=STORED, ids=lambda folder: folder.name)
def stored(request, scratch):
    """Every test works in a copy of the files that a version of sparring once wrote."""
    shutil.copytree(request.param, ".", dirs_exist_ok=True)
