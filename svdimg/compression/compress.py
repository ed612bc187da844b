"""Compressing to a `.svd` file, or to an ordinary image to look at, and decompressing."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Unpack

import numpy as np

from svdimg._shared.choices import MetadataPolicy
from svdimg._shared.docstrings import with_shared_parameters
from svdimg._shared.units import bytes_text, psnr_text
from svdimg.codec.encoding import Encoding
from svdimg.codec.targets import Lossless, MaxSize, Psnr, Quality
from svdimg.compression import layouts as encoder
from svdimg.compression.exact_copies import own_file_within
from svdimg.compression.losses import left_out
from svdimg.compression.request import CodingOptions, Request, request_of
from svdimg.compression.smallest import smallest_encoding
from svdimg.errors import SvdimgError
from svdimg.image.metrics import psnr
from svdimg.image.picture import Picture
from svdimg.inputs import DEFAULT_METADATA, ImageLike, Input, is_path, open_input
from svdimg.io.convert import convert_for_format
from svdimg.io.formats.capabilities import IMAGE_FORMATS, ImageFormat
from svdimg.io.results import ImageResult
from svdimg.io.size_limit import check_sized, encode_within
from svdimg.io.write import encode_held, read_back
from svdimg.linalg.rule_keywords import rank_notices
from svdimg.linalg.rules import Energy, RankRule, Spectrum
from svdimg.truncation.approximate import Approximation
from svdimg.truncation.cut import Cut

FILE_FORMATS = ("svd", *IMAGE_FORMATS)
# Where writing the picture costs some of a PSNR, it is compressed again for this many dB more.
_MARGINS = (0, 0.3, 1.5, 6)


@dataclass(frozen=True, eq=False, repr=False)
class Compressed(ImageResult):
    """A file's `data`, the `pixels` that it decodes to, and their `psnr`.

    Decoding takes as long as encoding, so it waits until one of the last two is asked for.

    Attributes
    ----------
    layout : str
        "whole" or "patch"; "lossless" for an exact copy; "original" for the input file's own
        data, in its `original_format`; or "image" for an exact picture in another format.
    rank, spectrum : int and Spectrum, or None
        Where a rank rule cut, and what.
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
    original_format: str | None
    rank: int | None
    spectrum: Spectrum | None
    quality: float | None
    input_bytes: int | None
    notices: tuple[str, ...]
    losses: tuple[str, ...]
    original: Picture
    _decode: Callable[[], Picture]
    _cut: Cut | None
    _other_layout_bytes: Callable[[], float] | None

    def __getstate__(self) -> dict[str, Any]:
        """What waits cannot be pickled, and so is done first."""
        done = {name: getattr(self, name) for name in ("picture", "exact", "other_layout_bytes")}
        return vars(self) | done | dict.fromkeys(("_decode", "_cut", "_other_layout_bytes"))

    @cached_property
    def other_layout_bytes(self) -> int | None:
        return round(self._other_layout_bytes()) if self._other_layout_bytes else None

    @cached_property
    def exact(self) -> Approximation | None:
        return replace(self._cut.exact, notices=self.notices) if self._cut else None

    @cached_property
    def picture(self) -> Picture:  # type: ignore[override]
        return self._decode()

    @cached_property
    def psnr(self) -> float:
        return psnr(self.original, self.picture)

    def __repr__(self) -> str:
        rank = "" if self.rank is None else f"rank {self.rank}, "
        size = bytes_text(len(self.data))
        return f"<Compressed: {self.layout}, {rank}{psnr_text(self.psnr)}, {size}>"


def checked_request(file_format: str, options: CodingOptions) -> Request:
    """Return what the keywords ask for, for an output of the type `file_format`."""
    if file_format not in FILE_FORMATS:
        raise SvdimgError(f"`file_format` must be one of {', '.join(FILE_FORMATS)}")
    max_size = options.get("max_size")
    if file_format == "svd" or max_size is None:
        return request_of(options)
    check_sized(file_format)
    others: CodingOptions = {**options, "max_size": None}
    beside = request_of(others)
    request = beside if isinstance(beside.target, RankRule) else request_of(options)
    return replace(request, max_size=MaxSize(max_size).byte_count)


def _result(source: Input, encoding: Encoding, request: Request) -> Compressed:
    """Return `encoding` as the library's result, with notices of all that it leaves out."""
    target = request.target
    solution = encoding.cut.solution if encoding.cut else None
    stored = encoding.decode() if encoding.layout == "original" else None
    notices, losses = left_out(source, stored)
    if solution and isinstance(target, RankRule):
        notices += rank_notices(target, solution.rank)
        if isinstance(target, Energy) and solution.rank == 1 < solution.spectrum.rank:
            notices += ("its level alone holds that share; `psnr` or `threshold` keeps its detail",)
    return Compressed(
        data=encoding.data,
        layout=encoding.layout,
        original_format=encoding.original_format,
        rank=solution.rank if solution else None,
        spectrum=solution.spectrum if solution else None,
        quality=target.level if isinstance(target, Quality) else None,
        input_bytes=source.byte_count,
        notices=notices,
        losses=losses,
        original=source.picture,
        _decode=encoding.decode,
        _cut=encoding.cut,
        _other_layout_bytes=encoding.other_layout_bytes,
    )


def _written(result: Compressed, form: ImageFormat, max_size: int | None) -> Compressed:
    """`result`'s picture in an ordinary format, and measured on what that file really holds."""
    original = result.original
    held = convert_for_format(result.picture, form, like=original)
    colour = held.picture.colour
    if max_size is None:
        data = encode_held(held.picture, form)
    else:
        data = encode_within(held.picture, form, max_size)
    is_lossy = form.lossy or max_size is not None
    if is_lossy:
        colour = read_back(data, is_colour=colour.ndim == 3)
    seen = held.in_true_units(colour) if is_lossy or held.window else held.true
    if is_lossy and held.true.alpha is not None:
        seen = held.true.with_planes(np.atleast_3d(seen.pixels))
    notices, true = result.notices + held.notices, convert_for_format(original, form).true
    return replace(result, data=data, notices=notices, original=true, _decode=lambda: seen)


def _as_image(source: Input, request: Request, extension: str) -> Compressed:
    """Return the target's picture as an ordinary image file."""
    original = source.picture
    form = IMAGE_FORMATS[extension]
    target = request.target

    def written(encoding: Encoding) -> Compressed:
        return _written(_result(source, encoding, request), form, request.max_size)

    if isinstance(target, RankRule):
        cut = Cut.of(original, target)
        return written(Encoding(b"", "image", lambda: cut.exact.picture, cut=cut))
    if isinstance(target, Quality):
        return written(encoder.compress(original, target, "patch", request.effort))
    if isinstance(target, MaxSize) and (own := own_file_within(source, extension, target)):
        return _result(source, own, request)
    is_lossless = isinstance(target, Lossless)
    same = original if is_lossless else original.with_planes(original.planes)
    untouched = written(Encoding(b"", "image", lambda: same))
    if isinstance(target, MaxSize):
        return untouched
    if isinstance(target, Lossless):
        if untouched.psnr < math.inf:
            raise SvdimgError(f"{form.name} cannot hold it exactly; write TIFF or .svd")
        return untouched
    if untouched.psnr < target.decibels:
        raise SvdimgError(
            f"{form.name} reaches only {untouched.psnr:.1f} dB here, not {target.decibels:g}; "
            "write TIFF or .svd, or lower `psnr`"
        )
    for margin in _MARGINS:
        raised = encoder.compress(original, Psnr(target.decibels + margin), "patch", request.effort)
        if (result := written(raised)).psnr >= target.decibels:
            return result
    return untouched


@with_shared_parameters
def compress(
    image: ImageLike,
    *,
    gray: bool = False,
    metadata: MetadataPolicy = DEFAULT_METADATA,
    input_bytes: int | None = None,
    file_format: str = "svd",
    **options: Unpack[CodingOptions],
) -> Compressed:
    """Compress an image, in memory, to the very bytes that ``svdimg compress`` writes.

    Give one target: a rank rule, `quality`, `psnr`, `max_size` or `lossless`. With none it is
    quality 75. Where an exact copy is smaller, that is stored, except for `rank` and `threshold`.

    Parameters
    ----------
    {image}
    {rule}
    quality : float, optional
        From 1 to 100. 75 looks like JPEG at 85.
    psnr : float, optional
        Reach at least this many decibels.
    max_size : int, optional
        Stay within this many bytes. For a `file_format` of "jpg", "webp" or "avif" it sets that
        format's own quality, and may stand beside a rank rule.
    lossless : bool, optional
        Store an exact copy of every value, also of those under transparent pixels.
    layout : {"auto", "whole", "patch"}
        "whole" stores a rank rule's factors, and "patch" is far smaller. "auto" stores the factors
        of `energy` and `variance` if they are smaller than the input file, and otherwise patches.
    effort : {"normal", "high"}
        "high" is about 3% smaller, and takes four times as long.
    {gray}
    {metadata}
    input_bytes : int, optional
        The size of the input file, for an array that came from one.
    file_format : str
        "svd", or an extension such as "png" for the picture itself.

    Returns
    -------
    Compressed
        With the file's ``data``, and the ``pixels`` and ``psnr`` that it decodes to.

    Examples
    --------
    >>> result = svdimg.compress("photo.jpg", max_size=20_000)
    >>> len(result.data) <= 20_000, result.psnr > 30
    (True, True)
    """
    request = checked_request(file_format, options)
    with open_input(image, gray, metadata) as found:
        # The PSNR is measured later, when the caller may have changed their array.
        if not is_path(image):
            copy = replace(found.picture, pixels=found.picture.pixels.copy())
            found = replace(found, picture=copy)
        if input_bytes is not None:
            found = replace(found, byte_count=input_bytes)
        if file_format != "svd":
            return _as_image(found, request, file_format)
        return _result(found, smallest_encoding(found, request), request)
