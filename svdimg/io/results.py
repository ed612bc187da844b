"""The base classes of the results that hold a picture or a file, which Jupyter can show."""

from __future__ import annotations

import base64
import math
import os
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from svdimg._shared.arrays import Array
from svdimg._shared.units import bytes_text, count_text
from svdimg.errors import SvdimgError
from svdimg.image.bare_arrays import to_array
from svdimg.image.picture import Picture
from svdimg.image.resize import preview
from svdimg.image.stacks import LazyStack, frame_count
from svdimg.io.formats.capabilities import STACK_FORMATS
from svdimg.io.safe_writer import Content, write_files
from svdimg.io.write import encode_image, long_stack_writer


def notebook_png(picture: Picture) -> bytes:
    """Return a PNG preview of `picture`, or of its first frame if it is a stack."""
    if picture.axes:
        picture = Picture(picture.strip[: picture.height], picture.metadata)
    data, _ = encode_image(Picture(preview(picture)), "png")
    return data


class ImageResult:
    """A result that stands for its `picture`: in svdimg's functions, numpy, matplotlib, Jupyter."""

    picture: Picture

    @cached_property
    def pixels(self) -> Array:
        """Return the picture's values, in the input's own type and units."""
        return to_array(self.picture)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        """Return `pixels`, so that `np.asarray` and `plt.imshow` take the result."""
        return np.asarray(self.pixels, dtype=dtype, copy=copy)

    def encode(
        self, extension: str, max_size: int | None = None
    ) -> tuple[Content, tuple[str, ...]]:
        """Return an image file of the result, and notices of what it cannot hold."""
        return encode_image(self.picture, extension, max_size)

    def _repr_png_(self) -> bytes:
        """Return the preview that Jupyter shows."""
        return notebook_png(self.picture)

    def _describe(self, picture: Picture) -> str:
        """Return a repr: the class, the frames, size and type of `picture`, and any details."""
        size = f"{picture.width}x{picture.height}"
        if picture.axes:
            size = f"{count_text(frame_count(picture), 'frame')} of {size}"
        return f"<{type(self).__name__} {size} {picture.dtype}{self._details()}>"

    def _details(self) -> str:
        """Return the end of the repr, which a subclass may fill in."""
        return ""


@dataclass(frozen=True, eq=False, repr=False)
class PictureResult(ImageResult):
    """An image result whose `picture` is already computed, with the `notices` of that work."""

    picture: Picture
    notices: tuple[str, ...]

    def __repr__(self) -> str:
        """Describe the result in one line."""
        return self._describe(self.picture)


@dataclass(frozen=True, eq=False, repr=False)
class ImageOrStackResult(ImageResult):
    """An image result that may be a `long_stack`, which is read only if its `picture` is asked for.

    `write_image` writes such a stack without ever holding all of it in memory. `template` is the
    picture itself, or for a long stack has its shape, type and metadata, and blank pixels.
    """

    template: Picture
    notices: tuple[str, ...] = ()
    long_stack: LazyStack | None = None

    def __repr__(self) -> str:
        """Describe the result in one line, without reading a long stack."""
        return self._describe(self.template)

    @cached_property
    def picture(self) -> Picture:  # type: ignore[override]
        """Return the whole picture, in memory."""
        return self.long_stack.whole() if self.long_stack else self.template

    def encode(
        self, extension: str, max_size: int | None = None
    ) -> tuple[Content, tuple[str, ...]]:
        """Return an image file of the result, and notices of what it cannot hold."""
        # Once `picture` is cached, the caller may have changed its pixels, so those are written.
        is_cached = "picture" in vars(self)
        if self.long_stack and not is_cached:
            return long_stack_writer(self.long_stack, extension)
        picture = self.picture
        # A stack of one image is written as a plain image, where the format holds no stacks.
        if math.prod(picture.lengths) == 1 and extension not in ("", *STACK_FORMATS):
            picture = replace(picture, pixels=picture.strip, axes="", array_axis=0)
        return encode_image(picture, extension, max_size)


@dataclass(frozen=True, eq=False, repr=False)
class FileResult:
    """The `data` of an animation or a web page, whose file type is `extension`."""

    data: bytes
    extension: str
    notices: tuple[str, ...]

    def __repr__(self) -> str:
        """Return the class, the size and the file type."""
        return f"<{type(self).__name__}: {bytes_text(len(self.data))} of {self.extension.upper()}>"

    def _repr_html_(self) -> str:
        """Return the HTML that embeds the file in a Jupyter notebook."""
        if self.extension == "html":
            import html

            page = html.escape(self.data.decode())
            return f'<iframe srcdoc="{page}" width="100%" height="620" frameborder="0"></iframe>'
        encoded = base64.b64encode(self.data).decode()
        return f'<img src="data:image/{self.extension};base64,{encoded}">'

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write or replace the file at `path`, whose extension must be the result's own."""
        if Path(path).suffix.lower() != f".{self.extension}":
            raise SvdimgError(f"the name must end in .{self.extension}", os.fspath(path))
        write_files({os.fspath(path): self.data}, force=True)


@dataclass(frozen=True, eq=False, repr=False)
class Animation(FileResult):
    """The `data` of a GIF or a WebP, and the `ranks` that it shows."""

    ranks: list[int] = field(default_factory=list)
