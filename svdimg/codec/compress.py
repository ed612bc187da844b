"""From a picture and a target to the bytes of a `.svd` file."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from svdimg.choices import Effort, Layout
from svdimg.codec.backdrop import find_backdrop
from svdimg.codec.container import shell_of
from svdimg.codec.patch.encoder import encode_patches
from svdimg.codec.targets import MaxSize, PatchTarget, Psnr, Target
from svdimg.codec.truncation import Cut, Truncation
from svdimg.codec.whole_encoder import encode_whole, estimate_bytes
from svdimg.lowrank.rules import Share
from svdimg.pixels.picture import Picture

# The factors take at least this share of their estimated size.
ESTIMATE_MARGIN = 0.9
# A rank-r picture may be lossless, which patches would pay dearly to match.
HIGHEST_MATCHED_PSNR = 60.0
BACKDROP_SHARE = 0.05
# Patches may be 0.25 dB from the exact picture. A foreseen PSNR can be 0.04 dB too high or 0.12 too
# low, so they aim a little above it, and get what is left of that either way.
LIFT, LEEWAY = 0.04, 0.17


@dataclass(frozen=True, eq=False)
class Encoding:
    """A file's `data`, and how to get the picture that it holds, which may take a decoding."""

    data: bytes
    layout: str
    decode: Callable[[], Picture]
    original_format: str | None = None  # of an input file's own data
    cut: Cut | None = None  # where a rank rule cut


def store_factors(picture: Picture, exact: Truncation) -> Encoding:
    shell = shell_of(picture, "whole")
    payload, decoded = encode_whole(picture, exact, shell.header)
    return Encoding(shell.seal(payload), "whole", lambda: decoded)


def _store_patches(picture: Picture, target: PatchTarget, effort: Effort) -> Encoding:
    shell = shell_of(picture, "patch")
    # A PSNR is cheaper to reach without, and a tight budget has better uses.
    if not isinstance(target, Psnr) and (backdrop := find_backdrop(picture.planes)):
        larger = shell.with_backdrop(backdrop)
        cost = len(larger.seal(b"")) - len(shell.seal(b""))
        if not isinstance(target, MaxSize) or cost <= BACKDROP_SHARE * target.byte_count:
            shell = larger
    best = encode_patches(picture, shell, target, effort)
    return Encoding(shell.seal(best.payload), "patch", best.decode)


def _store_cut(cut: Cut, layout: Layout, effort: Effort, input_bytes: float | None) -> Encoding:
    picture = cut.original
    if layout == "whole" or (layout == "auto" and input_bytes is None):
        return store_factors(picture, cut.exact)
    decibels = cut.foreseen_psnr or cut.exact.psnr
    same_psnr = Psnr(min(max(decibels, 1), HIGHEST_MATCHED_PSNR))
    if cut.foreseen_psnr:
        same_psnr = Psnr(same_psnr.decibels + LIFT, LEEWAY)
    if layout == "patch" or input_bytes is None:
        return _store_patches(picture, same_psnr, effort)
    at_least = ESTIMATE_MARGIN * estimate_bytes(cut, decibels, shell_of(picture, "whole").header)
    factors = store_factors(picture, cut.exact) if at_least <= input_bytes else None
    if factors and len(factors.data) <= input_bytes:
        return factors
    patches = _store_patches(picture, same_psnr, effort)
    if len(patches.data) <= max(at_least, input_bytes):
        return patches
    factors = factors or store_factors(picture, cut.exact)
    return min(factors, patches, key=lambda each: len(each.data))


def compress(
    picture: Picture, target: Target, layout: Layout, effort: Effort, input_bytes: int | None = None
) -> Encoding:
    """With the layout `auto`, a share's factors are stored unless they outgrow `input_bytes`."""
    if isinstance(target, PatchTarget):
        return _store_patches(picture, target, effort)
    cut = Cut.of(picture, target)
    most = input_bytes if isinstance(target, Share) else None
    return replace(_store_cut(cut, layout, effort, most), cut=cut)
