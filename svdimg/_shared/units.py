"""Figures as people read them, the same in summaries, errors and plots."""

import math


def bytes_text(count: int) -> str:
    if count < 1000:
        return f"{count} B"
    return f"{count / 1e3:.1f} kB" if count < 999_950 else f"{count / 1e6:.2f} MB"


def psnr_text(psnr: float) -> str:
    return "lossless" if math.isinf(psnr) else f"{psnr:.2f} dB"


def share_text(share: float) -> str:
    """A percentage that reads 0% or 100% only when it is."""
    margin = min(share, abs(1 - share))
    if margin < 1e-9:
        return f"{share:.0%}"
    return f"{share:.{max(1, math.ceil(-math.log10(margin)) - 2)}%}"


def number_text(number: float) -> str:
    """Four figures or more, with no exponent unless it is very large or small."""
    return f"{number:,.0f}" if 1000 <= abs(number) < 1e9 else f"{number:.4g}"


def count_text(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def printable(text: str) -> str:
    """`text` on one line, with control characters and undecodable bytes escaped."""
    return "".join(c if c.isprintable() or c == "\u202f" else ascii(c)[1:-1] for c in text)
