"""Click types for the forms in which users type numbers, such as 90%, 200k and 1-10."""

import math
import re
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import click

from svdimg.image.picture import MAX_PIXELS
from svdimg.linalg.rule_keywords import MAX_RANKS

_BYTE_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "ki": 2**10, "mi": 2**20, "gi": 2**30}


class _ParsedType(click.ParamType):  # type: ignore[type-arg]
    """A Click type made of a function that returns None, or raises an error, for bad text."""

    def __init__(self, name: str, expected: str, parse: Callable[[str], Any]) -> None:
        """Record the `name` that help shows, and the `expected` form that an error describes."""
        self.name = name
        self._expected = expected
        self._parse = parse

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        """Parse what the user typed, without its case and outer spaces, or fail with usage."""
        try:
            parsed = self._parse(str(value).strip().lower())
        except (ValueError, OverflowError, LookupError):
            parsed = None
        if parsed is None:
            self.fail(f"{value!r} is not {self._expected}.", param, ctx)
        return parsed


def _click_type(name: str, expected: str) -> Callable[[Callable[[str], Any]], Any]:
    """Return a decorator that makes a parsing function into a `_ParsedType`."""
    return lambda parse: _ParsedType(name, expected, parse)


@_click_type("share", "a share such as 0.9, 90% or 90, above 0 and at most 100%")
def share(text: str) -> float | None:
    """Parse a fraction, or a percentage with or without its sign, as a fraction."""
    is_percentage = text.endswith("%")
    number = float(text.removesuffix("%"))
    if 1 < number < 2 and not is_percentage:  # 1.5 is hardly meant as 1.5%
        return None
    fraction = number / 100 if is_percentage or number > 1 else number
    return fraction if 0 < fraction <= 1 else None


@_click_type("r", "a rank: one whole number from 1 up")
def rank(text: str) -> int | None:
    """Parse a whole number from 1 up."""
    number = int(text)
    return number if number > 0 else None


@_click_type("q", "a quality: a whole number from 1 to 100")
def quality(text: str) -> int | None:
    """Parse a whole number from 1 to 100."""
    number = int(text)
    return number if 1 <= number <= 100 else None


@_click_type("number", "a number above 0")
def positive(text: str) -> float | None:
    """Parse a finite number above 0."""
    number = float(text)
    return number if 0 < number < math.inf else None


@_click_type("number", "a number from 0 up")
def non_negative(text: str) -> float | None:
    """Parse a finite number from 0 up."""
    number = float(text)
    return number if 0 <= number < math.inf else None


@_click_type("first-last", "a frame or a range of frames such as 101-200, counted from 1")
def frame_range(text: str) -> tuple[int, int] | None:
    """Parse one frame's number, or those of the first and the last of several."""
    numbers = [int(part) for part in re.split("[-\N{EN DASH}]", text, maxsplit=1)]
    return (numbers[0], numbers[-1]) if 0 < numbers[0] <= numbers[-1] else None


@_click_type("number", "a number")
def finite(text: str) -> float | None:
    """Parse any number but infinity and NaN."""
    number = float(text)
    return number if math.isfinite(number) else None


def delimiter(text: str) -> str:
    """Parse what separates a table's cells, where "tab" and "\\t" stand for a tab."""
    if not text or any(character in text for character in '"\r\n'):
        raise ValueError(f"{text!r} cannot part cells.")
    return "\t" if text.lower() in ("tab", "\\t") else text


@_click_type("r1,r2,...", f"a list of at most {MAX_RANKS} ranks such as 1,5,20,50 or 1-10")
def rank_list(text: str) -> tuple[int, ...] | None:
    """Parse ranks and ranges of ranks, with commas or spaces between them."""
    text = re.sub(r"\s*[-\N{EN DASH}]\s*", "-", text)
    ranks: list[int] = []
    for part in text.replace(",", " ").split():
        first, dash, last = part.partition("-")
        span = range(int(first), int(last if dash else first) + 1)
        if not 0 < len(span) <= MAX_RANKS:
            return None
        ranks += span
    return tuple(ranks) if 0 < len(ranks) <= MAX_RANKS and min(ranks) > 0 else None


@_click_type("a,b", "two components such as 5,6")
def pair(text: str) -> tuple[int, int] | None:
    """Parse two whole numbers from 1 up."""
    first, second = map(int, text.replace(",", " ").split())
    return (first, second) if min(first, second) > 0 else None


@_click_type("wxh", "a size such as 92x112")
def dimensions(text: str) -> tuple[int, int] | None:
    """Parse a width and a height that are within the limit on an image's size."""
    width, height = map(int, re.split("[x\N{MULTIPLICATION SIGN}]", text))
    return (width, height) if min(width, height) > 0 and width * height <= MAX_PIXELS else None


@_click_type("size", "a size in bytes such as 200k or 1.5M")
def byte_count(text: str) -> int | None:
    """Parse a size of at least one byte. k, M and G are powers of 1,000, and Ki is 1,024."""
    match = re.fullmatch(r"([\d.]+) ?([a-z]*?)b?", text)
    if not match:
        return None
    number, unit = match.groups()
    count = int(Fraction(number) * _BYTE_UNITS[unit])  # a float could come out one byte short
    return count if count > 0 else None
