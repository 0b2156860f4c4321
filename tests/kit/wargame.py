"""Small maps and scenarios in the Miaosuan platform's formats."""

import json
from pathlib import Path

TYPES = [(2, 0), (2, 1), (1, 2)]
STARTS = (102, 702, 1302, 120, 720, 1320)


def basic(cells=None, rows=14, columns=23):
    """An open plain, with changes by hex id."""
    plain = {"elev": 100, "cond": 0, "roads": [0] * 6, "rivers": [0] * 6}
    grid = [
        [plain | (cells or {}).get(100 * row + column, {}) for column in range(columns)]
        for row in range(rows)
    ]
    return {"map_id": 1, "ele_grade": 20, "map_data": grid}


def scenario(starts=STARTS, blood=(3,) * 6, cities=(711, 511), ticks=1800):
    """Red's tank, carrier and infantry are 0, 100 and 200, and blue's 1, 101 and 201."""
    operators = [
        {"obj_id": at % 3 * 100 + at // 3, "color": at // 3, "cur_hex": hex, "blood": blood[at]}
        | dict(zip(("type", "sub_type"), TYPES[at % 3], strict=True))
        for at, hex in enumerate(starts)
    ]
    return {
        "operators": operators,
        "time": {"max_time": ticks},
        "cities": [{"coord": cities[1], "value": 50}, {"coord": cities[0], "value": 80}],
    }


def write(name, table, encoding="utf-8", newline="\n"):
    Path(name).write_text(
        json.dumps(table, indent=1, ensure_ascii=False), encoding, newline=newline
    )
    return name
