"""What the results that hold a picture, or a file, have in common."""

import base64
import html
import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from svdimg._shared.arrays import Array
from svdimg._shared.units import bytes_text
from svdimg.errors import SvdimgError
from svdimg.image.bare_arrays import to_array
from svdimg.image.picture import Picture
from svdimg.image.resize import preview
from svdimg.io.output import write_files
from svdimg.io.write import encode_image


def notebook_png(picture: Picture) -> bytes:
    """Of a stack, the first frame."""
    if picture.axes:
        picture = Picture(picture.strip[: picture.height], picture.metadata)
    return encode_image(Picture(preview(picture)), "png")[0]


class ImageResult:
    """A result whose `picture` Jupyter shows, and which any function takes as an image."""

    picture: Picture

    @cached_property
    def pixels(self) -> Array:
        """The picture's values, in the input's own type and units."""
        return to_array(self.picture)

    def _repr_png_(self) -> bytes:
        return notebook_png(self.picture)


@dataclass(frozen=True, eq=False, repr=False)
class PictureResult(ImageResult):
    picture: Picture
    notices: tuple[str, ...]

    def __repr__(self) -> str:
        size = f"{self.picture.width}x{self.picture.height}"
        return f"<{type(self).__name__} {size} {self.picture.dtype}{self._details()}>"

    def _details(self) -> str:
        return ""


@dataclass(frozen=True, eq=False, repr=False)
class FileResult:
    """An animation or a page."""

    data: bytes
    extension: str
    notices: tuple[str, ...]

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {bytes_text(len(self.data))} of {self.extension.upper()}>"

    def _repr_html_(self) -> str:
        if self.extension == "html":
            page = html.escape(self.data.decode())
            return f'<iframe srcdoc="{page}" width="100%" height="620" frameborder="0"></iframe>'
        encoded = base64.b64encode(self.data).decode()
        return f'<img src="data:image/{self.extension};base64,{encoded}">'

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write or replace the file."""
        if Path(path).suffix.lower() != f".{self.extension}":
            raise SvdimgError(f"the name must end in .{self.extension}", os.fspath(path))
        write_files({os.fspath(path): self.data}, force=True)


@dataclass(frozen=True, eq=False, repr=False)
class Animation(FileResult):
    """The `data` of a GIF or a WebP, and the `ranks` that it shows."""

    ranks: list[int] = field(default_factory=list)
