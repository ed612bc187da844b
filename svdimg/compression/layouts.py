"""From a picture and a target to the bytes of a `.svd` file."""

from dataclasses import replace

from svdimg._shared.choices import Effort, Layout
from svdimg.codec.backdrop import find_backdrop
from svdimg.codec.container import container_for
from svdimg.codec.encoding import Encoding, store_factors
from svdimg.codec.factors_encoder import estimate_bytes
from svdimg.codec.patch.encoder import encode_patches
from svdimg.codec.patch.sampled_size import sampled_bytes
from svdimg.codec.targets import MaxSize, PatchTarget, Psnr, Target
from svdimg.image.picture import Picture
from svdimg.linalg.rules import Share
from svdimg.truncation.cut import Cut

# The factors take at least this share of their estimated size.
ESTIMATE_MARGIN = 0.9
# A rank-r picture may be lossless, which patches would pay dearly to match.
HIGHEST_MATCHED_PSNR = 60.0
BACKDROP_SHARE = 0.05
# Patches may be 0.25 dB from the exact picture. A foreseen PSNR can be 0.04 dB too high or 0.12 too
# low, so they aim a little above it, and get what is left of that either way.
LIFT, LEEWAY = 0.04, 0.17


def _store_patches(picture: Picture, target: PatchTarget, effort: Effort) -> Encoding:
    shell = container_for(picture, "patch")
    # A PSNR is cheaper to reach without, and a tight budget has better uses.
    if not isinstance(target, Psnr) and (backdrop := find_backdrop(picture.planes)):
        larger = shell.with_backdrop(backdrop)
        cost = len(larger.pack(b"")) - len(shell.pack(b""))
        if not isinstance(target, MaxSize) or cost <= BACKDROP_SHARE * target.byte_count:
            shell = larger
    best = encode_patches(picture, shell, target, effort)
    return Encoding(shell.pack(best.payload), "patch", best.decode)


def _matching_psnr(cut: Cut) -> Psnr:
    """Return the target at which patches are as close to the image as the rank-r picture is."""
    decibels = min(max(cut.foreseen_psnr or cut.exact.psnr, 1), HIGHEST_MATCHED_PSNR)
    return Psnr(decibels + LIFT, LEEWAY) if cut.foreseen_psnr else Psnr(decibels)


def _store_share(cut: Cut, effort: Effort, input_bytes: int) -> Encoding:
    """Store the factors, unless they outgrow the input file and patches are smaller."""
    picture = cut.original
    target = _matching_psnr(cut)
    shell = container_for(picture, "whole")
    factor_bytes = estimate_bytes(
        picture, cut.solution, cut.foreseen_psnr or cut.exact.psnr, shell.header
    )
    fewest_factor_bytes = ESTIMATE_MARGIN * factor_bytes
    factors = store_factors(picture, cut.exact) if fewest_factor_bytes <= input_bytes else None
    if factors and len(factors.data) <= input_bytes:
        return replace(factors, other_layout_bytes=lambda: sampled_bytes(picture, target))

    patches = _store_patches(picture, target, effort)
    if factors is None and len(patches.data) <= fewest_factor_bytes:
        return replace(patches, other_layout_bytes=lambda: factor_bytes + len(shell.pack(b"")))
    factors = factors or store_factors(picture, cut.exact)
    smaller, larger = sorted((factors, patches), key=lambda encoding: len(encoding.data))
    larger_bytes = len(larger.data)
    return replace(smaller, other_layout_bytes=lambda: larger_bytes)


def compress(
    picture: Picture, target: Target, layout: Layout, effort: Effort, input_bytes: int | None = None
) -> Encoding:
    """With the layout `auto`, a share's factors are stored unless they outgrow `input_bytes`."""
    if isinstance(target, PatchTarget):
        return _store_patches(picture, target, effort)
    cut = Cut.of(picture, target)
    if layout == "patch":
        encoding = _store_patches(picture, _matching_psnr(cut), effort)
    elif layout == "auto" and isinstance(target, Share) and input_bytes is not None:
        encoding = _store_share(cut, effort, input_bytes)
    else:
        encoding = store_factors(picture, cut.exact)
    return replace(encoding, cut=cut)
