"""Makes the lossy `.svd` files, in the whole or the patch layout, and chooses between the two."""

from dataclasses import replace

from svdimg._shared.choices import Effort, Layout
from svdimg.codec import factors as whole
from svdimg.codec.background import find_background
from svdimg.codec.container import Container, unpack
from svdimg.codec.factors_encoder import encode_factors, estimate_payload_bytes
from svdimg.codec.patch.encoder import choose_style, encode_patches
from svdimg.codec.patch.pilot import sampled_bytes
from svdimg.codec.patch.style import Style
from svdimg.codec.svd_file import decode_svd
from svdimg.codec.targets import MaxError, MaxSize, PatchTarget, Psnr
from svdimg.compression.result import Compressed, Measured, with_rank_of
from svdimg.image.picture import Picture
from svdimg.linalg.rules import RankRule, Share
from svdimg.truncation.approximate import Approximation
from svdimg.truncation.lazy import LazyApproximation

# The factors really take at least this share of their estimated size.
MIN_SHARE_OF_ESTIMATE = 0.9
# A background may take at most this share of a `max_size`.
MAX_BACKGROUND_SHARE = 0.05

# Patches that stand in for a rank-r picture match its PSNR, kept within this range. That picture
# may be lossless, which patches would pay dearly to match.
MIN_MATCHED_PSNR = 1
MAX_MATCHED_PSNR = 60.0
# They are promised to come within 0.25 dB of its true PSNR. A predicted PSNR can be 0.04 dB too
# high or 0.12 dB too low, so the true one lies within 0.08 dB of the prediction plus 0.04 dB.
# They aim there, and may miss by the 0.17 dB that are left.
PREDICTION_OFFSET = 0.04
PREDICTION_LEEWAY = 0.17


def _with_background(plain: Container, picture: Picture, target: PatchTarget) -> Container:
    """Return the `plain` container for patches, with a background of flat colours if that pays."""
    if isinstance(target, Psnr):  # which is cheaper to reach without
        return plain
    background = find_background(picture.planes)
    if background is None:
        return plain
    with_background = plain.with_background(background)
    background_bytes = len(with_background.pack(b"")) - len(plain.pack(b""))
    if isinstance(target, MaxSize) and background_bytes > MAX_BACKGROUND_SHARE * target.byte_count:
        return plain  # a tight budget has better uses
    return with_background


def store_patches(picture: Picture, target: PatchTarget, effort: Effort) -> Compressed:
    """Return the file in the patch layout that meets `target`."""
    style, plain = choose_style(picture, target)
    return store_patches_in_style(picture, style, plain, target, effort)


def store_patches_in_style(
    picture: Picture, style: Style, plain: Container, target: PatchTarget, effort: Effort
) -> Compressed:
    """Store patches as `store_patches` does, in the style and container from `choose_style`."""
    container = _with_background(plain, picture, target)
    patches = encode_patches(picture, container, style, target, effort)
    return Compressed(container.pack(patches.payload), "patch", picture, patches.decode)


def store_with_max_error(picture: Picture, target: MaxError, effort: Effort) -> Compressed | None:
    """Return the file in the modes layout that meets `target`, or None if floats cannot."""
    from svdimg.codec.group import Group, encode_modes  # which only this target needs

    encoded = encode_modes(Group(picture, frames=1, depth=1, peak=picture.peak), target, effort)
    if encoded is None:
        return None
    data = encoded.data
    measured = Measured(encoded.errors, picture.peak, len(data))
    return Compressed(
        data, "modes", picture, lambda: decode_svd(*unpack(data))[0], _measured=measured
    )


def _store_factors(exact: Approximation) -> Compressed:
    """Return the file in the whole layout, which holds the quantised factors of `exact`."""
    data, decoded = encode_factors(exact.original, exact.factors, exact.picture, exact.psnr)
    return Compressed(data, "whole", exact.original, lambda: decoded)


def _matching_psnr(approximation: LazyApproximation) -> Psnr:
    """Return the target at which patches are as close to the image as `approximation` is.

    A PSNR that is only predicted, and not measured, gets an offset and a leeway for its error.
    """
    decibels = min(max(approximation.psnr, MIN_MATCHED_PSNR), MAX_MATCHED_PSNR)
    if approximation.predicted_psnr:
        return Psnr(decibels + PREDICTION_OFFSET, PREDICTION_LEEWAY)
    return Psnr(decibels)


def _store_factors_or_patches(
    approximation: LazyApproximation, effort: Effort, input_bytes: int
) -> Compressed:
    """Store the factors if they fit in `input_bytes`, or else the smaller of them and patches.

    Factors are costly to encode, so that is skipped wherever an estimate of their size decides.
    """
    picture = approximation.original
    patch_target = _matching_psnr(approximation)
    container = whole.container_of(picture)
    estimated_payload = estimate_payload_bytes(
        picture, approximation.solution, approximation.psnr, container.header
    )
    min_factor_bytes = MIN_SHARE_OF_ESTIMATE * estimated_payload

    factors = None
    if min_factor_bytes <= input_bytes:
        factors = _store_factors(approximation.exact)
        if len(factors.data) <= input_bytes:
            return replace(
                factors, _estimate_other_layout=lambda: sampled_bytes(picture, patch_target)
            )

    patches = store_patches(picture, patch_target, effort)
    if factors is None:
        if len(patches.data) <= min_factor_bytes:
            return replace(
                patches, _estimate_other_layout=lambda: estimated_payload + len(container.pack(b""))
            )
        factors = _store_factors(approximation.exact)

    smaller, larger = sorted((factors, patches), key=lambda result: len(result.data))
    larger_bytes = len(larger.data)
    return replace(smaller, _estimate_other_layout=lambda: larger_bytes)


def store_lossy(
    picture: Picture,
    target: RankRule | PatchTarget,
    layout: Layout,
    effort: Effort,
    input_bytes: int | None,
) -> Compressed:
    """Return the file of factors or of patches that meets `target`.

    A rank rule gives factors, unless `layout` is "patch". With the layout "auto", the factors of
    an energy or a variance give way to patches if they outgrow `input_bytes`, the input's size.
    """
    if isinstance(target, PatchTarget):
        return store_patches(picture, target, effort)
    approximation = LazyApproximation.for_rule(picture, target)
    if layout == "patch":
        result = store_patches(picture, _matching_psnr(approximation), effort)
    elif layout == "auto" and isinstance(target, Share) and input_bytes is not None:
        result = _store_factors_or_patches(approximation, effort, input_bytes)
    else:
        result = _store_factors(approximation.exact)
    return with_rank_of(result, approximation)
