"""Converts a picture to what an image format can hold, with a notice of each thing that changes."""

from dataclasses import dataclass, replace

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.image.display import Window, over_white
from svdimg.image.dtypes import full_value, is_display_type
from svdimg.image.metadata import COLOUR_FIELDS
from svdimg.image.picture import Picture
from svdimg.image.profiles import in_srgb
from svdimg.io.formats.capabilities import NETPBM, NPY, WEBP, ImageFormat
from svdimg.io.formats.netpbm import quantise_to_maxval
from svdimg.io.formats.npy import may_have_alpha
from svdimg.io.metadata.rights import RIGHTS_KEYWORDS

# What a notice calls each field of `Metadata`, in the order in which it lists them.
_FIELD_DESCRIPTIONS = {
    "exif": "EXIF",
    "xmp": "XMP",
    "iptc": "IPTC",
    "text": "text",
    "density": "resolution",
    "calibration": "calibration",
    "value_scale": "scale of values",
    "georeference": "map coordinates",
    "no_data": "no-data tag",
    "profile": "profile",
}


@dataclass(frozen=True, eq=False)
class ConvertedImage:
    """The `picture` to write, and `notices` of how it differs from the one that was given.

    `true` looks the same, but still has the given type and units. `window` maps its values to
    those of `picture`, and is None if the numbers are the same.
    """

    picture: Picture
    true: Picture
    window: Window | None
    notices: tuple[str, ...]

    def in_true_units(self, colour: Array) -> Picture:
        """Convert the `colour` that is read back from the file to the type and units of `true`."""
        if self.window:
            return Picture(self.window.undo(colour, self.true.dtype))
        return Picture(colour.astype(self.true.dtype, copy=False))


def _needs_srgb(picture: Picture, image_format: ImageFormat) -> bool:
    """Return whether the format cannot hold the tags that decide how the picture's values look."""
    if image_format is WEBP and picture.channels < 3:
        return True  # WebP stores gray as RGB, to which a gray profile does not apply
    colour_fields = set(picture.metadata.names) & set(COLOUR_FIELDS)
    if "profile" in colour_fields and "signal" not in colour_fields:
        colour_fields = {"profile"}  # which overrides a PNG's gamma
    return not colour_fields <= set(image_format.holds)


def _lost_metadata(picture: Picture, image_format: ImageFormat) -> list[str]:
    """Describe each kind of the picture's metadata that the format cannot hold."""
    metadata = picture.metadata
    lost = set(metadata.with_inversion(False).names) - set(image_format.holds)
    keeps_exif = "exif" in image_format.holds and metadata.exif
    if keeps_exif and set(metadata.parsed("text")) <= set(RIGHTS_KEYWORDS):
        lost.discard("text")  # EXIF repeats the creator and the copyright
    if image_format is NPY and picture.dtype.kind == "f":
        lost.discard("no_data")  # NaN takes its place
    descriptions = [text for field, text in _FIELD_DESCRIPTIONS.items() if field in lost]
    if image_format is NPY and metadata.is_inverted:
        descriptions.append("inversion")
    # An 8-bit format scales the values instead, and has its own notice of that.
    if "maxval" in lost and picture.white < full_value(picture.dtype) and image_format.bits != 8:
        descriptions.append(f"maxval of {picture.white}")
    return descriptions


def _convert_colour(
    picture: Picture, image_format: ImageFormat, like: Picture
) -> tuple[Picture, list[str]]:
    """Return `picture` in a colour space and with an alpha that the format holds, and notices.

    The loss of an HDR tag is reported if `like` has one.
    """
    name = image_format.name
    notices = []
    converted = in_srgb(picture) if _needs_srgb(picture, image_format) else picture
    if like.metadata.signal and not converted.metadata.signal:
        notices.append(f"{name} cannot hold its HDR or colour tag, so it became sRGB")
    elif converted is not picture and not np.array_equal(converted.pixels, picture.pixels):
        notices.append("its values were converted to sRGB, so that it looks the same")
    if picture.alpha is not None and not image_format.alpha:
        converted = over_white(converted)
        notices.append(f"{name} has no transparency, so it was put over white")
    if image_format is NPY and picture.alpha is not None and not may_have_alpha(picture.dtype):
        notices.append(
            "only 8-bit data has alpha in a .npy file, so svdimg will read its channels as "
            "bands; TIFF keeps the alpha"
        )
    return converted, notices


def _keep_type(picture: Picture, image_format: ImageFormat) -> ConvertedImage:
    """Convert a picture whose type the format holds: undo an inversion, or keep to a maxval."""
    if picture.metadata.is_inverted:
        window = Window(0, picture.white, is_inverted=True)
        return ConvertedImage(window.apply(picture, picture.dtype), picture, window, ())
    notices: tuple[str, ...] = ()
    if image_format is NETPBM and picture.metadata.maxval:
        _, highest = picture.full_range
        if highest > picture.white:
            notices = (f"values above its maxval of {picture.white} were clipped",)
        picture = quantise_to_maxval(picture)
    return ConvertedImage(picture, picture, None, notices)


def _fits_uint16(picture: Picture) -> bool:
    """Return whether the picture is only whole numbers that uint16 holds as they are."""
    if picture.dtype.kind == "f" or picture.alpha is not None or picture.missing is not None:
        return False
    lowest, highest = picture.full_range
    return lowest >= 0 and highest <= np.iinfo(np.uint16).max


def _change_type(picture: Picture, format_name: str, bits: int, like: Picture) -> ConvertedImage:
    """Convert `picture` to unsigned integers of that many `bits`.

    Its numbers are kept if they fit. Otherwise the range of `like` is stretched over the type.
    """
    dtype = np.dtype(f"uint{bits}")
    # An inverted picture shows zero as white. The format cannot say so, so its numbers must change.
    is_inverted = picture.metadata.is_inverted
    if dtype == np.uint16 and not is_inverted and _fits_uint16(like) and _fits_uint16(picture):
        notice = f"{format_name} has no {picture.dtype}, so the same numbers are {dtype}"
        cast = replace(picture, pixels=picture.pixels.astype(dtype))
        return ConvertedImage(cast, picture, None, (notice,))
    window = Window.of(like, like.range_less_outliers)
    new_range = f"{full_value(dtype)} to 0" if is_inverted else f"0 to {full_value(dtype)}"
    missing = "" if picture.missing is None else ", and what is missing 0"
    change = f"{window.black:.7g} to {window.white:.7g} became {new_range}"
    if window.diffuse_white:
        change = "its HDR light was tone-mapped to sRGB"
    notice = f"{format_name} holds {bits} bits, so {change}{missing}; TIFF keeps the true values"
    return ConvertedImage(window.apply(picture, dtype), picture, window, (notice,))


def convert_for_format(
    picture: Picture, image_format: ImageFormat, like: Picture | None = None
) -> ConvertedImage:
    """Convert the colour space, the alpha and the type of `picture` to those that a format holds.

    If values have to be rescaled, they are mapped as those of `like` would be. That lets an
    approximation have the brightness of its original.
    """
    like = like or picture
    name = image_format.name
    lost = _lost_metadata(picture, image_format)
    notices = [f"{name} cannot hold its {', '.join(lost)}"] if lost else []
    true, colour_notices = _convert_colour(picture, image_format, like)
    notices += colour_notices
    # The format holds every type as it is.
    if image_format.bits is None:
        return ConvertedImage(true, true, None, tuple(notices))
    if true.metadata.is_inverted:
        notices.append(
            f"{name} cannot hold its inversion, so its values were reversed to look the same"
        )
    if is_display_type(true.dtype) and 8 * true.dtype.itemsize <= image_format.bits:
        converted = _keep_type(true, image_format)
    else:
        converted = _change_type(true, name, image_format.bits, like)
    return replace(converted, notices=(*notices, *converted.notices))
