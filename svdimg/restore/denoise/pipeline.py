"""Measures what kind of noise a picture has, makes it white, and has the patch groups remove it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from scipy.ndimage import uniform_filter

from svdimg._shared.arrays import Array, spans
from svdimg._shared.choices import Effort
from svdimg.image.display import with_type
from svdimg.image.dtypes import is_display_type, store, type_range
from svdimg.image.picture import Picture
from svdimg.restore.denoise import passes
from svdimg.restore.denoise.blocks import RING_FREQUENCIES
from svdimg.restore.denoise.blotches import Blotches
from svdimg.restore.denoise.folding import Folding
from svdimg.restore.denoise.measuring import measured
from svdimg.restore.denoise.noise import unclipped
from svdimg.restore.denoise.photons import Photons
from svdimg.restore.denoise.scales import filter_in_place
from svdimg.restore.planes import FURTHEST, Units, mixed, unmixed

Kind: TypeAlias = Literal["white", "correlated", "photon", "none"]

# Below this, in pixel values, the result would round back to the input.
WEAKEST = 0.3
_NEIGHBOURHOOD = 7  # over which the brightness that sets the noise is taken
# Rounding to whole numbers would spoil counts whose noise is less than this many of them.
FINEST_WHOLE = 4
_FAR_BELOW = 5  # photons
# A larger picture has less detail in each pixel, so further passes gain little for their time.
MANY_PIXELS = 1_500_000


@dataclass(frozen=True)
class Noise:
    """In the picture's units. For photons the variance is `gain` times the height above `dark`."""

    kind: Kind
    level: float
    gain: float | None = None
    dark: float | None = None


def _cleaned(planes: Array, levels: Array | None, effort: Effort, is_fine: bool) -> Array:
    """`is_fine` noise is strong at the finest scale."""
    height, width = planes.shape[1:]
    folding = Folding(height, width)
    planes = folding.folded(planes)
    levels = np.ones_like(planes[0]) if levels is None else folding.folded(levels[None])[0]
    recipe = passes.FULL if is_fine and height * width <= MANY_PIXELS else passes.LIGHT
    coarse = passes.QUICK if recipe.has_colour or len(planes) == 1 else passes.COARSE
    if effort == "high":
        recipe, coarse = passes.THOROUGH, passes.FULL
    return folding.unfolded(passes.cleaned(planes, levels, recipe, coarse))


def _stored(
    picture: Picture, units: Units, planes: Array, finish: Callable[[Array], Array]
) -> Picture:
    """`finish` takes rows of colours (..., C) to the values that are stored."""
    result = np.empty(picture.planes.shape, picture.dtype)
    for rows in spans(picture.height, 2**18 // picture.width):
        values, colours = units.from_scaled(finish(unmixed(planes[:, rows]))), picture.planes[rows]
        if not is_display_type(picture.dtype):
            values = np.where(units.reaches(colours), values, colours)
        store(result[rows], values)
    return picture.with_planes(result)


def _without_white(
    picture: Picture, units: Units, planes: Array, noise: float, effort: Effort
) -> Picture:
    level = min(noise / units.size, FURTHEST)
    planes /= level
    clean = _cleaned(planes, None, effort, is_fine=True)
    clean *= level
    if not is_display_type(picture.dtype):
        return _stored(picture, units, clean, np.asarray)
    return _stored(
        picture, units, clean, lambda v: unclipped(v, level, type_range(picture.dtype)[1])
    )


def _without_blotches(
    picture: Picture, units: Units, planes: Array, noise: Blotches, effort: Effort
) -> Picture:
    levels = np.interp(uniform_filter(planes[0], _NEIGHBOURHOOD), *noise.brightness).astype(
        np.float32
    )
    assumed = noise.assumed
    frequencies = np.linspace(0, 1.5, 97)
    deviations = [np.interp(frequencies, RING_FREQUENCIES, each) for each in assumed]
    filter_in_place(planes, [(frequencies, 1 / each) for each in deviations])
    clean = _cleaned(planes, levels, effort, is_fine=False)
    filter_in_place(clean, [(frequencies, each) for each in deviations])
    return _stored(picture, units, clean, np.asarray)


def _without_photons(
    picture: Picture, units: Units, photons: Photons, effort: Effort
) -> tuple[Picture, Noise]:
    colours = units.scaled(picture.planes)
    gain, typical = photons.gain * units.size, float(photons.counts(colours[::4, ::4]).mean())
    noise = Noise(
        "photon", gain * max(typical, 0) ** 0.5, gain, photons.dark * units.size + units.zero
    )
    planes = mixed(photons.stabilised(colours))
    means = uniform_filter(colours.mean(axis=2), _NEIGHBOURHOOD)
    clean = _cleaned(planes, photons.levels(means), effort, is_fine=True)
    if picture.dtype.kind != "f" and noise.level < FINEST_WHOLE:
        picture = with_type(picture, np.promote_types(picture.dtype, np.float32))
    result = _stored(picture, units, clean, photons.restored)
    # Far below the dark level are no counts, but a border or a mask.
    is_blank = colours < photons.dark - _FAR_BELOW * photons.gain
    if is_blank.any():
        result = picture.with_planes(np.where(is_blank, picture.planes, result.planes))
    return result, noise


def denoise(picture: Picture, noise: float | None, effort: Effort) -> tuple[Picture, Noise]:
    """`noise` is the standard deviation of white noise, in the picture's units."""
    units = Units(picture)
    planes = units.to_planes(picture.planes)
    found = measured(picture, units, planes) if noise is None else noise / units.size
    if isinstance(found, Photons):
        return _without_photons(picture, units, found, effort)
    level = (found.level if isinstance(found, Blotches) else found) * units.size
    if level <= (1e-6 * picture.peak if picture.dtype.kind == "f" else WEAKEST):
        return picture.with_planes(picture.planes.copy()), Noise("none", noise or level)
    if isinstance(found, Blotches):
        return _without_blotches(picture, units, planes, found, effort), Noise("correlated", level)
    return _without_white(picture, units, planes, level, effort), Noise("white", noise or level)
