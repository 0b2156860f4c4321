import json
from pathlib import Path

import numpy as np
import pytest

SITES = {0: (2, 12), 1: (37, 2), 2: (2, 2), 3: (10, 2), 4: (10, 20), 5: (30, 20)}


def write_map(free, sites, folder=Path()):
    """Files in Kaiwu's formats, and the options that name them."""
    height, width = np.shape(free)
    flags = np.ravel(free).astype(int).tolist()
    grid, table = folder / "map.json", folder / "sites.yaml"
    grid.write_text(
        json.dumps({"CellWidth": 500, "Width": width, "Height": height, "Flags": flags})
    )
    lines = [f"{site}: [{500 * x - 2000}, {500 * z - 5000}]\n" for site, (x, z) in sites.items()]
    table.write_text("".join(lines))
    return {"map": str(grid), "sites": str(table)}


@pytest.fixture(scope="session")
def files():
    return write_map


@pytest.fixture(scope="session")
def yard(tmp_path_factory):
    """40 x 24 cells, with a fence at x = 20 below z = 18, a block over x = 26 to 33 below z = 10,
    and chests on sites 3, 4 and 5.
    """
    free = np.ones((24, 40), bool)
    free[:18, 20] = free[:10, 26:34] = False
    chests = {"treasure_random": False, "treasure_id": [3, 4, 5]}
    return write_map(free, SITES, tmp_path_factory.mktemp("yard")) | chests


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).parents[4] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the reference files are not beside the checkout")
    return folder
