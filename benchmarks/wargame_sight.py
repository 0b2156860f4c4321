"""Our line of sight against the platform's table, on every pair at 2 to 25 hexes that it covers.

python benchmarks/wargame_sight.py map_82/basic.json map_82/82see.npz
"""

import sys
from pathlib import Path

import numpy as np

from sparring.games.wargame import documents, sight
from sparring.games.wargame.board import FOREST, TOWN


def compare(basic_file: Path, table_file: Path, every: int = 1) -> dict[str, float]:
    basic, table = documents.read(basic_file), np.load(table_file)["data"][0]
    metres, kind = (
        np.array([[cell[key] for cell in row] for row in basic["map_data"]])[..., None]
        for key in ("elev", "cond")
    )
    covered = np.argwhere(table.sum((2, 3)) > 1).T
    first, second = (covered[:, at[::every]] for at in np.triu_indices(covered.shape[1]))
    apart = sight.distances(first, second)
    first, second = (end[:, (apart >= 2) & (apart <= 25)] for end in (first, second))
    height, cover = metres // basic["ele_grade"], np.isin(kind, (FOREST, TOWN))
    ours, theirs = sight.visible(height, cover, first, second)[:, 0], table[*first, *second]
    return {
        "pairs": len(ours),
        "agreement": float((ours == theirs).mean()),
        "precision": float(theirs[ours].mean()),
        "recall": float(ours[theirs].mean()),
    }


if __name__ == "__main__":
    print(compare(*map(Path, sys.argv[1:])))
