"""The forms in which users type numbers."""

import math
import re
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import click

from svdimg.image.picture import MAX_PIXELS
from svdimg.linalg.rule_keywords import MAX_RANKS

_BYTE_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "ki": 2**10, "mi": 2**20, "gi": 2**30}


def _typed(name: str, expected: str) -> Callable[[Callable[[str], Any]], Any]:
    """Makes a Click type of a parser that returns None, or raises ValueError, for bad text."""

    def make(parse: Callable[[str], Any]) -> Any:
        def convert(text: str) -> Any:
            try:
                value = parse(str(text).strip().lower())
            except (ValueError, OverflowError, LookupError):
                value = None
            if value is None:
                raise click.BadParameter(f"{text!r} is not {expected}.")
            return value

        convert.__name__ = name
        return click.types.convert_type(convert)

    return make


@_typed("f", "a share such as 0.9, 90% or 90, above 0 and at most 100%")
def share(text: str) -> float | None:
    number = float(text.removesuffix("%"))
    fraction = number / 100 if text.endswith("%") or number > 1 else number
    is_slip = 1 < number < 2 and not text.endswith("%")  # 1.5 is hardly meant as 1.5%
    return fraction if 0 < fraction <= 1 and not is_slip else None


@_typed("r", "a rank: one whole number from 1 up")
def rank(text: str) -> int | None:
    return int(text) if int(text) > 0 else None


@_typed("q", "a quality: a whole number from 1 to 100")
def quality(text: str) -> int | None:
    return int(text) if 1 <= int(text) <= 100 else None


@_typed("number", "a number above 0")
def positive(text: str) -> float | None:
    return number if 0 < (number := float(text)) < math.inf else None


@_typed("number", "a number")
def finite(text: str) -> float | None:
    return number if math.isfinite(number := float(text)) else None


@_typed("name", "a text encoding such as cp1252 or utf-16")
def encoding(text: str) -> str:
    "a".encode(text)
    return text


def delimiter(text: str) -> str:
    if not text or {*text} & {*'"\r\n'}:
        raise ValueError(f"{text!r} cannot part cells.")
    return "\t" if text.lower() in ("tab", "\\t") else text


@_typed("r1,r2,...", f"a list of at most {MAX_RANKS} ranks such as 1,5,20,50 or 1-10")
def rank_list(text: str) -> tuple[int, ...] | None:
    ranks: tuple[int, ...] = ()
    for part in re.sub(r"\s*[-\N{EN DASH}]\s*", "-", text).replace(",", " ").split():
        first, last = map(int, part.split("-") if "-" in part else (part, part))
        if not first <= last < first + MAX_RANKS:
            return None
        ranks += tuple(range(first, last + 1))
    return ranks if 0 < len(ranks) <= MAX_RANKS and min(ranks) > 0 else None


@_typed("a,b", "two components such as 5,6")
def pair(text: str) -> tuple[int, int] | None:
    first, second = map(int, text.replace(",", " ").split())
    return (first, second) if min(first, second) > 0 else None


@_typed("wxh", "a size such as 92x112")
def dimensions(text: str) -> tuple[int, int] | None:
    width, height = map(int, re.split("[x\N{MULTIPLICATION SIGN}]", text))
    return (width, height) if min(width, height) > 0 and width * height <= MAX_PIXELS else None


@_typed("size", "a size in bytes such as 200k or 1.5M")
def byte_count(text: str) -> int | None:
    match = re.fullmatch(r"([\d.]+) ?([a-z]*?)b?", text)
    if not match:
        return None
    return int(Fraction(match[1]) * _BYTE_UNITS[match[2]]) or None
