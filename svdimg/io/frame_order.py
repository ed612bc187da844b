"""Sorts the files of frames by the numbers in their names, which may have signs and fractions.

A folder's usual order (`io.folders`) knows only whole numbers, and would shuffle a series of
times or angles such as -2, -0.5, 0, 0.25, 10.
"""

import math
import re
from collections.abc import Sequence
from pathlib import PurePath

_EXTENSION = re.compile(r"\.[^\d.]\w*$")  # which does not start with a digit, as a fraction does
# A decimal has one point. Digits with more points between them are a date or a version.
_DECIMAL = r"(?<![\d.])\d+\.(?P<fraction>\d+)(?!\.?\d)"
_DECIMAL_OR_INTEGER = re.compile(rf"(?P<dash>-?)(?P<digits>{_DECIMAL}|\d+)")
_INTEGER = re.compile(r"(?P<dash>-?)(?P<digits>\d+)")
_BEFORE_MINUS_SIGNS = ("_", "=", "(")


def _points_separate_counters(stems: Sequence[str]) -> bool:
    """Return whether numbers like 1.9 in these file names are two counters, and not a decimal.

    Nobody writes the decimal 0.9 and then 0.10. But counters have no leading zero, as 0.05 has.
    """
    fractions = {match["fraction"] for stem in stems for match in re.finditer(_DECIMAL, stem)}
    has_single_digit = any(len(digits) == 1 for digits in fractions)
    has_leading_zero = any(len(digits) > 1 and digits[0] == "0" for digits in fractions)
    return "10" in fractions and has_single_digit and not has_leading_zero


def _dash_is_minus(prefix: str, dashless_prefixes: set[str]) -> bool:
    """Return whether a dash between `prefix` and a number is a minus sign, and not a hyphen.

    After a digit it is a hyphen. After a word it is too, unless that prefix is one of
    `dashless_prefixes`, which other names follow directly with a number: z-1 goes with z0.
    """
    if not prefix or prefix.endswith(_BEFORE_MINUS_SIGNS):
        return True
    return prefix in dashless_prefixes and not prefix[-1].isdigit()


def _sort_key(
    stem: str, number: re.Pattern[str], dashless_prefixes: set[str]
) -> list[tuple[str, float]]:
    """Split the file name `stem` into pairs of a text and the `number` that follows it."""
    pairs = []
    text_start = 0
    for match in number.finditer(stem):
        text = stem[text_start : match.start()]
        digits = match["digits"]
        value = float(digits) if "." in digits else int(digits)
        if match["dash"] and _dash_is_minus(stem[: match.start()], dashless_prefixes):
            value = -value
        else:
            text += match["dash"]
        pairs.append((text, value))
        text_start = match.end()
    # A name that ends here comes before one that goes on with a number.
    pairs.append((stem[text_start:], -math.inf))
    return pairs


def in_numeric_order(paths: Sequence[str]) -> list[str]:
    """Return `paths` sorted by their file names, in which numbers are compared by value."""
    stems = [_EXTENSION.sub("", PurePath(path).name).casefold() for path in paths]
    number = _INTEGER if _points_separate_counters(stems) else _DECIMAL_OR_INTEGER
    dashless_prefixes = set()
    for stem in stems:
        for match in number.finditer(stem):
            if not match["dash"]:
                dashless_prefixes.add(stem[: match.start()])
    keys = [_sort_key(stem, number, dashless_prefixes) for stem in stems]
    return [path for _, path in sorted(zip(keys, paths, strict=True))]
