"""The result of `compress`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from svdimg._shared.units import bytes_text, psnr_text
from svdimg.image.metrics import psnr
from svdimg.image.picture import Picture
from svdimg.io.results import ImageResult

if TYPE_CHECKING:  # decompressing needs no solver
    from svdimg.linalg.rules import Spectrum
    from svdimg.truncation.approximate import Approximation
    from svdimg.truncation.lazy import LazyApproximation


@dataclass(frozen=True, eq=False, repr=False)
class Compressed(ImageResult):
    """A file's `data`, the `pixels` that it decodes to, and their `psnr`.

    Decoding takes as long as encoding, so it waits until one of the last two is asked for.

    Attributes
    ----------
    layout : str
        "whole" or "patch"; "lossless" for an exact copy; "original" for the input file's own
        data, in its `original_format`; or "image" for an exact picture in another format.
    original : Picture
        The image that was compressed, against which `psnr` is measured.
    rank, spectrum : int and Spectrum, or None
        For a rank rule, the rank that it chose and the singular values that it chose from.
    exact : Approximation or None
        The picture of that rank. It too waits until it is asked for.
    quality : float or None
        The target, if it was a quality.
    input_bytes : int or None
        The size of the file that was compressed.
    other_layout_bytes : int or None
        For `energy` and `variance`, about what the layout that was not chosen would take.
    losses : tuple of str
        Which of "location", "caption" and "further picture" the input has and the file lacks.
    """

    data: bytes
    layout: str
    original: Picture
    _decode: Callable[[], Picture]
    original_format: str | None = None
    rank: int | None = None
    spectrum: Spectrum | None = None
    quality: float | None = None
    input_bytes: int | None = None
    notices: tuple[str, ...] = ()
    losses: tuple[str, ...] = ()
    _approximation: LazyApproximation | None = None
    _estimate_other_layout: Callable[[], float] | None = None

    def __repr__(self) -> str:
        """Return the layout, the rank if there is one, the PSNR and the size."""
        rank = "" if self.rank is None else f"rank {self.rank}, "
        size = bytes_text(len(self.data))
        return f"<Compressed: {self.layout}, {rank}{psnr_text(self.psnr)}, {size}>"

    def __getstate__(self) -> dict[str, Any]:
        """Return the state to pickle, with the values of the deferred work for its closures."""
        computed = {
            "picture": self.picture,
            "exact": self.exact,
            "other_layout_bytes": self.other_layout_bytes,
        }
        closures = dict.fromkeys(("_decode", "_approximation", "_estimate_other_layout"))
        return vars(self) | computed | closures

    @cached_property
    def picture(self) -> Picture:  # type: ignore[override]
        """Decode the file."""
        return self._decode()

    @cached_property
    def psnr(self) -> float:
        """Measure how close the decoded picture is to the original, in decibels."""
        return psnr(self.original, self.picture)

    @cached_property
    def exact(self) -> Approximation | None:
        """Compute the rank-r picture before quantisation, if the target was a rank rule."""
        if self._approximation is None:
            return None
        return replace(self._approximation.exact, notices=self.notices)

    @cached_property
    def other_layout_bytes(self) -> int | None:
        """Estimate the size of the layout that "auto" passed over, if it had a choice."""
        if self._estimate_other_layout is None:
            return None
        return round(self._estimate_other_layout())


def with_rank_of(result: Compressed, approximation: LazyApproximation) -> Compressed:
    """Return `result` with the rank, the spectrum and the exact picture of `approximation`."""
    solution = approximation.solution
    return replace(
        result, rank=solution.rank, spectrum=solution.spectrum, _approximation=approximation
    )
