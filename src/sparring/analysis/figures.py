"""One look for every figure. Figures never go through pyplot, so they need no screen."""

import contextlib
import functools
from collections.abc import Iterator
from typing import Any

import matplotlib
from matplotlib import font_manager, rcsetup

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555", "#999933")
"""Mostly Okabe and Ito's, which colour-blind readers can tell apart."""
_CHINESE = (
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "Noto Sans SC",
    "Source Han Sans SC",
    "PingFang SC",
    "Hiragino Sans GB",
    "Microsoft YaHei",
    "SimHei",
    "WenQuanYi Micro Hei",
    "WenQuanYi Zen Hei",
    "Arial Unicode MS",
)


@contextlib.contextmanager
def style() -> Iterator[None]:
    """Make and save a `matplotlib.figure.Figure` inside this. Text is never read as mathematics."""
    settings: Any = {
        "font.family": ["DejaVu Sans", *chinese_fonts()],
        "font.size": 9,
        "text.parse_math": False,
        "axes.prop_cycle": rcsetup.cycler(color=COLOURS),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
        "savefig.dpi": 150,
    }
    with matplotlib.rc_context(settings):
        yield


@functools.cache
def chinese_fonts() -> list[str]:
    installed = set(font_manager.get_font_names())
    return [name for name in _CHINESE if name in installed][:1]


def font_advice(text: str) -> str:
    """What to do if figures would show some of `text` as boxes. Empty if they would not."""
    missing = {mark for mark in text if not mark.isascii()}
    for name in ("DejaVu Sans", *chinese_fonts()):
        font = font_manager.get_font(font_manager.findfont(name))
        missing = {mark for mark in missing if not font.get_char_index(ord(mark))}
    if not missing:
        return ""
    problem = (
        f"The figures show boxes for characters that their fonts lack, such as {max(missing)}."
    )
    if chinese_fonts():
        return problem
    return (
        f"{problem} For Chinese, install Noto Sans CJK (on Debian or Ubuntu: apt install "
        f"fonts-noto-cjk), then delete the fontlist files in {matplotlib.get_cachedir()}."
    )
