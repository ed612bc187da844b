"""What the results that hold a picture have in common."""

from dataclasses import dataclass
from functools import cached_property

from svdimg.arrays import Array
from svdimg.io.images.resize import preview
from svdimg.io.images.writer import encode_image
from svdimg.pixels.bare_arrays import to_array
from svdimg.pixels.picture import Picture


def notebook_png(picture: Picture) -> bytes:
    """Of a stack, the first frame."""
    if picture.axes:
        picture = Picture(picture.strip[: picture.height], picture.metadata)
    return encode_image(Picture(preview(picture)), "png")[0]


class Shown:
    """A result whose `picture` Jupyter shows, and which any function takes as an image."""

    picture: Picture

    @cached_property
    def pixels(self) -> Array:
        """The picture's values, in the input's own type and units."""
        return to_array(self.picture)

    def _repr_png_(self) -> bytes:
        return notebook_png(self.picture)


@dataclass(frozen=True, eq=False, repr=False)
class PictureResult(Shown):
    picture: Picture
    notices: tuple[str, ...]

    def __repr__(self) -> str:
        size = f"{self.picture.width}x{self.picture.height}"
        return f"<{type(self).__name__} {size} {self.picture.dtype}{self._details()}>"

    def _details(self) -> str:
        return ""
