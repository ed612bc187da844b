"""From a laid-out figure to a file, or to matplotlib, which is imported only if it is needed."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from svdimg._shared.threads import map_threads
from svdimg.image.metadata import Metadata
from svdimg.image.picture import Picture
from svdimg.io.metadata.policy import INCH, density_of
from svdimg.io.write import encode_image
from svdimg.plot.sheets.marks import DPI
from svdimg.plot.sheets.sheet import Sheet

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def as_figure(sheet: Sheet) -> "Figure":
    from svdimg.plot.sheets import with_matplotlib

    return with_matplotlib.as_figure(sheet)


def figure_files(sheets: Mapping[str, Sheet], extension: str) -> dict[str, bytes]:
    """Paint a command's files: sheets by their stems become bytes by their file names."""
    from svdimg.plot.sheets.flattening import flattened
    from svdimg.plot.sheets.with_pillow import has_font_for, painted

    def png_bytes(sheet: Sheet) -> bytes:
        metadata = Metadata(density=density_of((DPI, DPI), INCH))
        return encode_image(Picture(painted(sheet), metadata), "png")[0]

    flat = [flattened(sheet) for sheet in sheets.values()] if extension == "png" else []
    if flat and all(map(has_font_for, flat)):
        contents = map_threads(png_bytes, flat, "drawing")
    else:
        from svdimg.plot.sheets.with_matplotlib import file_bytes

        contents = [file_bytes(sheet, extension) for sheet in sheets.values()]
    return {f"{stem}.{extension}": data for stem, data in zip(sheets, contents, strict=True)}


def figure_file(sheet: Sheet, extension: str) -> bytes:
    [data] = figure_files({"figure": sheet}, extension).values()
    return data
