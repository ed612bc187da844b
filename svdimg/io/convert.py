"""Brings a picture within what a format can hold, and says what that took."""

from dataclasses import dataclass, replace

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.image.display import Window, over_white
from svdimg.image.dtypes import full_value, is_display_type
from svdimg.image.metadata import COLOUR_FIELDS
from svdimg.image.picture import Picture
from svdimg.image.profiles import in_srgb
from svdimg.io.formats.capabilities import NETPBM, NPY, WEBP, ImageFormat
from svdimg.io.formats.netpbm import within_maxval
from svdimg.io.formats.npy import may_have_alpha
from svdimg.io.metadata.rights import RIGHTS_KEYWORDS

_DESCRIPTIONS = {
    "exif": "EXIF",
    "xmp": "XMP",
    "iptc": "IPTC",
    "text": "text",
    "density": "resolution",
    "calibration": "calibration",
    "value_scale": "scale of values",
    "georeference": "map coordinates",
    "no_data": "no-data tag",
}


@dataclass(frozen=True, eq=False)
class ConvertedImage:
    """`picture` is what is written. `true` has the same look, in the true values' own type."""

    picture: Picture
    true: Picture
    window: Window | None
    notices: tuple[str, ...]

    def in_true_units(self, colour: Array) -> Picture:
        """What the `colour` that is read back from the file stands for."""
        if self.window:
            return Picture(self.window.undo(colour, self.true.dtype))
        return Picture(colour.astype(self.true.dtype, copy=False))


def _with_its_look(picture: Picture, form: ImageFormat) -> Picture:
    present = set(picture.metadata.names) & set(COLOUR_FIELDS)
    if "profile" in present and "signal" not in present:
        present = {"profile"}  # which overrides a PNG's gamma
    is_stored_as_colour = form is WEBP and picture.channels < 3
    return in_srgb(picture) if is_stored_as_colour or present - set(form.holds) else picture


def _left_out(picture: Picture, form: ImageFormat) -> list[str]:
    """Return a notice of the metadata that the format cannot hold, if there is any."""
    lost = set(picture.metadata.with_inversion(False).names) - set(form.holds)
    if "exif" in form.holds and picture.metadata.exif:
        is_only_rights = set(picture.metadata.parsed("text")) <= set(RIGHTS_KEYWORDS)
        lost -= {"text"} if is_only_rights else set()
    if form is NPY and picture.dtype.kind == "f":
        lost.discard("no_data")  # NaN takes its place
    names = [
        text for name, text in (_DESCRIPTIONS | {"profile": "profile"}).items() if name in lost
    ]
    if form is NPY and picture.metadata.is_inverted:
        names.append("inversion")
    # An 8-bit format scales the values instead, and has its own notice of that.
    if "maxval" in lost and picture.white < full_value(picture.dtype) and form.bits != 8:
        names.append(f"maxval of {picture.white}")
    return [f"{form.name} cannot hold its {', '.join(names)}"] if names else []


def _keeps_numbers(picture: Picture, dtype: np.dtype) -> bool:
    """Whether whole numbers of another type can be written as they are."""
    if picture.dtype.kind == "f" or picture.alpha is not None or picture.missing is not None:
        return False
    return dtype == np.uint16 and picture.full_range[0] >= 0 and picture.full_range[1] < 2**16


def convert_for_format(
    picture: Picture, form: ImageFormat, like: Picture | None = None
) -> ConvertedImage:
    """Fit `picture` to the format. Any values are mapped as those of `like` would be."""
    like = like or picture
    true, notices = _with_its_look(picture, form), _left_out(picture, form)
    if like.metadata.signal and not true.metadata.signal:
        notices.append(f"{form.name} cannot hold its HDR or colour tag, so it became sRGB")
    elif true is not picture and not np.array_equal(true.pixels, picture.pixels):
        notices.append("its values were converted to sRGB, so that it looks the same")
    if picture.alpha is not None and not form.alpha:
        true = over_white(true)
        notices.append(f"{form.name} has no transparency, so it was put over white")
    if form is NPY and picture.alpha is not None and not may_have_alpha(picture.dtype):
        notices.append(
            "only 8-bit data has alpha in a .npy file, so svdimg will read its channels as "
            "bands; TIFF keeps the alpha"
        )
    if form.bits is None:
        return ConvertedImage(true, true, None, tuple(notices))
    is_inverted = true.metadata.is_inverted
    if is_inverted:
        notices.append(
            f"{form.name} cannot hold its inversion, so its values were reversed to look the same"
        )
    if is_display_type(true.dtype) and 8 * true.dtype.itemsize <= form.bits:
        if is_inverted:
            window = Window(0, true.white, is_inverted=True)
            return ConvertedImage(window.apply(true, true.dtype), true, window, tuple(notices))
        if form is NETPBM and true.metadata.maxval:
            if true.full_range[1] > true.white:
                notices.append(f"values above its maxval of {true.white} were clipped")
            true = within_maxval(true)
        return ConvertedImage(true, true, None, tuple(notices))
    dtype = np.dtype(f"u{form.bits // 8}")
    if _keeps_numbers(like, dtype) and _keeps_numbers(true, dtype) and not is_inverted:
        notices.append(f"{form.name} has no {true.dtype}, so the same numbers are {dtype}")
        return ConvertedImage(
            replace(true, pixels=true.pixels.astype(dtype)), true, None, tuple(notices)
        )
    window = Window.of(like, like.range_less_outliers)
    shades = f"{full_value(dtype)} to 0" if is_inverted else f"0 to {full_value(dtype)}"
    notices.append(
        f"{form.name} holds {form.bits} bits, so {window.black:.7g} to {window.white:.7g} became "
        f"{shades}{'' if true.missing is None else ', and what is missing 0'}; "
        "TIFF keeps the true values"
    )
    return ConvertedImage(window.apply(true, dtype), true, window, tuple(notices))
