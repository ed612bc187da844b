"""Writes the picture that a target gives in an ordinary image format, to look at or to send."""

import math
from dataclasses import replace

import numpy as np

from svdimg.codec.targets import Lossless, MaxError, MaxSize, Psnr, Quality
from svdimg.compression.exact_copies import stripped_input_file
from svdimg.compression.lossy import store_patches, store_with_max_error
from svdimg.compression.request import Request
from svdimg.compression.result import Compressed, with_rank_of
from svdimg.errors import SvdimgError
from svdimg.image.picture import Picture
from svdimg.inputs import Input
from svdimg.io.convert import ConvertedImage, convert_for_format
from svdimg.io.formats.capabilities import IMAGE_FORMATS
from svdimg.io.formats.pillow import read_back
from svdimg.io.write import encode_converted
from svdimg.linalg.rules import RankRule
from svdimg.truncation.lazy import LazyApproximation

# Where the image format costs some of a PSNR, patches aim again for this many decibels more.
_PSNR_MARGINS = (0, 0.3, 1.5, 6)


def _decoded_picture(converted: ConvertedImage, data: bytes, is_lossy: bool) -> Picture:
    """Return what the image file `data`, written from `converted`, shows in the input's units."""
    colour = converted.picture.colour
    # A lossless file holds just what was written, so it need not be read back.
    if not is_lossy:
        return converted.in_true_units(colour) if converted.window else converted.true
    decoded = converted.in_true_units(read_back(data, is_colour=colour.ndim == 3))
    # Only the colour was read back, so any alpha is taken from what was written.
    if converted.true.alpha is None:
        return decoded
    return converted.true.with_planes(np.atleast_3d(decoded.pixels))


def _encode(picture: Picture, original: Picture, request: Request) -> Compressed:
    """Return `picture` as a file in the requested format, to be measured against `original`.

    The result's pixels are what the file really holds. The original is converted likewise, to sRGB
    or over white, so that the PSNR counts only what was lost.
    """
    image_format = IMAGE_FORMATS[request.file_format]
    converted = convert_for_format(picture, image_format, like=original)
    data = encode_converted(converted.picture, image_format, request.max_image_bytes)
    is_lossy = image_format.lossy or request.max_image_bytes is not None
    decoded = _decoded_picture(converted, data, is_lossy)
    reference = convert_for_format(original, image_format).true
    return Compressed(data, "image", reference, lambda: decoded, notices=converted.notices)


def _encode_unchanged(original: Picture, request: Request) -> Compressed:
    """Return `original` itself as a file, less the colours hidden under transparent pixels."""
    return _encode(original.with_planes(original.planes), original, request)


def _encode_patches(original: Picture, target: Quality | Psnr, request: Request) -> Compressed:
    """Return as a file the picture that the patch layout gives at `target`."""
    patches = store_patches(original, target, request.effort)
    return replace(_encode(patches.picture, original, request), layout="patch")


def _encode_to_psnr(original: Picture, target: Psnr, request: Request) -> Compressed:
    """Return a file that reaches `target`, counting the losses of both patches and the format."""
    unchanged = _encode_unchanged(original, request)
    if unchanged.psnr < target.decibels:
        name = IMAGE_FORMATS[request.file_format].name
        raise SvdimgError(
            f"{name} reaches only {unchanged.psnr:.1f} dB here, not {target.decibels:g}; "
            "write TIFF or .svd, or lower `psnr`"
        )
    for margin in _PSNR_MARGINS:
        result = _encode_patches(original, Psnr(target.decibels + margin), request)
        if result.psnr >= target.decibels:
            return result
    return unchanged


def _encode_exactly(original: Picture, request: Request) -> Compressed:
    """Return `original` as a file, or raise an error if the format would change any value."""
    result = _encode(original, original, request)
    if result.psnr < math.inf:
        name = IMAGE_FORMATS[request.file_format].name
        raise SvdimgError(f"{name} cannot hold it exactly; write TIFF or .svd")
    return result


def _encode_to_max_error(original: Picture, target: MaxError, request: Request) -> Compressed:
    """Return as a file the picture that `target` gives, unless the format adds too much error.

    If the two errors together break the bound, write `original` itself, which has only the
    format's.
    """
    bounded = store_with_max_error(original, target, request.effort)
    for picture in (bounded.picture, original) if bounded else (original,):
        result = _encode(picture, original, request)
        if result.max_error <= target.bound:
            return result
    name = IMAGE_FORMATS[request.file_format].name
    raise SvdimgError(
        f"{name} is off by up to {result.max_error:.4g} here; write TIFF or .svd, "
        "or raise `max_error`"
    )


def compress_as_image(source: Input, request: Request) -> Compressed:
    """Return the picture that the request's target gives, as an ordinary image file."""
    original = source.picture
    target = request.target
    if isinstance(target, Quality):
        return _encode_patches(original, target, request)
    if isinstance(target, Psnr):
        return _encode_to_psnr(original, target, request)
    if isinstance(target, MaxError):
        return _encode_to_max_error(original, target, request)
    if isinstance(target, Lossless):
        return _encode_exactly(original, request)
    if isinstance(target, MaxSize):
        own_file = stripped_input_file(source, request.file_format, target.byte_count)
        return own_file or _encode_unchanged(original, request)
    assert isinstance(target, RankRule)
    approximation = LazyApproximation.for_rule(original, target)
    return with_rank_of(_encode(approximation.exact.picture, original, request), approximation)
