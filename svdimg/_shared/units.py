"""Formats numbers and names for people, the same in summaries, errors and plots."""

import math

_ROUNDS_TO_A_MEGABYTE = 999_950
_ROUNDING_ERROR = 1e-9
_NARROW_SPACE = "\N{NARROW NO-BREAK SPACE}"  # in the names of macOS's screenshots


def bytes_text(count: int) -> str:
    """Format a size as "512 B", "28.5 kB" or "1.25 MB"."""
    if count < 1000:
        return f"{count} B"
    if count < _ROUNDS_TO_A_MEGABYTE:
        return f"{count / 1e3:.1f} kB"
    return f"{count / 1e6:.2f} MB"


def psnr_text(psnr: float) -> str:
    """Format a PSNR in decibels, or as "lossless" if it is infinite."""
    return "lossless" if math.isinf(psnr) else f"{psnr:.2f} dB"


def named_psnr_text(psnr: float) -> str:
    """Format a PSNR as "PSNR 36.08 dB", or as "lossless" if it is infinite."""
    return psnr_text(psnr) if math.isinf(psnr) else f"PSNR {psnr_text(psnr)}"


def share_text(share: float) -> str:
    """Format a fraction as a percentage, with enough decimals to tell it from 0% and 100%."""
    distance = min(share, abs(1 - share))
    if distance < _ROUNDING_ERROR:
        return f"{share:.0%}"
    first_differing_digit = math.ceil(-math.log10(distance))
    decimals = max(1, first_differing_digit - 2)  # two digits stand before a percentage's point
    return f"{share:.{decimals}%}"


def number_text(number: float) -> str:
    """Format a number to four figures or more, with an exponent only if it is huge or tiny."""
    return f"{number:,.0f}" if 1000 <= abs(number) < 1e9 else f"{number:.4g}"


def count_text(count: int, noun: str, plural: str = "") -> str:
    """Format a count with its noun, as "1 file" or "1,200 files". `plural` is for odd ones."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {plural or noun + 's'}"


def printable(text: str) -> str:
    """Return `text` on one line, with control characters and undecodable bytes escaped."""
    return "".join(
        character
        if character.isprintable() or character == _NARROW_SPACE
        else character.encode("unicode_escape").decode()
        for character in text
    )
