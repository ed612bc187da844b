"""The result of `compress`."""

from __future__ import annotations

import io
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from svdimg._shared.units import bytes_text, psnr_text
from svdimg.errors import SvdimgError
from svdimg.image.metrics import Errors, decibels, measure_errors
from svdimg.image.picture import Picture
from svdimg.io.results import ImageResult
from svdimg.io.safe_writer import Content, write_files

if TYPE_CHECKING:  # decompressing needs no solver
    from svdimg.linalg.rules import Spectrum
    from svdimg.truncation.approximate import Approximation
    from svdimg.truncation.lazy import LazyApproximation


@dataclass(frozen=True)
class Measured:
    """What an encoder has found out about its file, so that it need not be decoded again."""

    errors: Errors
    peak: float  # of the PSNR
    byte_count: int
    has_original: bool = True  # whether the input is in memory


@dataclass(frozen=True, eq=False, repr=False)
class Compressed(ImageResult):
    """A file's `data`, the `pixels` that it decodes to, and their `psnr`, `rmse` and `max_error`.

    Decoding takes as long as encoding, so it waits until one of those is asked for. `save` writes
    the file, also that of a stack which is larger than memory.

    Attributes
    ----------
    layout : str
        "whole" or "patch"; "stack" for a stack; "modes" for one image with a `max_error`;
        "lossless" for an exact copy; "original" for the input file's own data, in its
        `original_format`; or "image" for an exact picture in another format.
    original : Picture
        The image that was compressed, against which `psnr` is measured.
    template : Picture
        The input, for its shape, type and metadata. For a stack that is too long to be held in
        memory, its pixels are zeros that take no space.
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

    content: Content
    layout: str
    template: Picture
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
    _measured: Measured | None = None

    def __repr__(self) -> str:
        """Return the layout, the rank if there is one, the PSNR and the size."""
        rank = "" if self.rank is None else f"rank {self.rank}, "
        size = bytes_text(self.output_bytes)
        return f"<Compressed: {self.layout}, {rank}{psnr_text(self.psnr)}, {size}>"

    def __getstate__(self) -> dict[str, Any]:
        """Return the state to pickle, with the values of the deferred work for its closures."""
        computed = {
            "content": self.data,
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

    @property
    def data(self) -> bytes:
        """Return the file's bytes."""
        if isinstance(self.content, bytes):
            return self.content
        file = io.BytesIO()
        self.content(file)
        return file.getvalue()

    @property
    def output_bytes(self) -> int:
        """Return the size of the file."""
        return self._measured.byte_count if self._measured else len(self.data)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write or replace the file at `path`, all or nothing."""
        write_files({os.fspath(path): self.content}, force=True)

    @property
    def original(self) -> Picture:
        """Return the image that was compressed."""
        if self._measured and not self._measured.has_original:
            raise SvdimgError("the stack was too long to be kept in memory; read its file")
        return self.template

    @cached_property
    def _errors(self) -> Errors:
        """Compare the decoded picture with the original, unless the encoder has done so."""
        if self._measured:
            return self._measured.errors
        return measure_errors(self.template, self.picture)

    @property
    def psnr(self) -> float:
        """Return how close the decoded picture is to the original, in decibels."""
        peak = self._measured.peak if self._measured else self.template.peak
        return decibels(self._errors.mse, peak)

    @property
    def rmse(self) -> float:
        """Return the root mean square error of the decoded values, in their own units."""
        return self._errors.rmse

    @property
    def max_error(self) -> float:
        """Return the largest error of a decoded value, in its own units."""
        return self._errors.largest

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
