"""Lets Pillow's `Image.open` and `Image.save` handle `.svd`."""

from typing import IO

from PIL import Image, ImageFile

from svdimg.codec.compress import compress
from svdimg.codec.container import MAGIC, unseal
from svdimg.codec.decompress import decode
from svdimg.codec.targets import DEFAULT_QUALITY, Request, one_target
from svdimg.errors import SvdimgError
from svdimg.io.images.metadata import dots_per_inch
from svdimg.io.images.reader import picture_of
from svdimg.lowrank.rules import rank_rule

FORMAT = "SVD"
_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}


class _SvdFile(ImageFile.ImageFile):
    format = FORMAT
    format_description = "svdimg"

    def _open(self) -> None:
        assert self.fp is not None
        try:
            container = unseal(self.fp.read())
        except SvdimgError as error:
            raise OSError(str(error)) from error
        header, metadata = container.header, container.metadata
        self._size = header.width, header.height
        self._mode = "I;16" if header.bit_depth == 16 else _MODES[header.channels]
        found = {"icc_profile": metadata.profile, "exif": metadata.exif, "xmp": metadata.xmp}
        self.info.update({k: v for k, v in {**found, "dpi": dots_per_inch(metadata)}.items() if v})
        self.tile = [ImageFile._Tile(FORMAT, (0, 0, *self.size), 0, None)]


class _Decoder(ImageFile.PyDecoder):
    _pulls_fd = True

    def decode(self, buffer: object) -> tuple[int, int]:
        assert self.fd is not None
        try:
            pixels = decode(unseal(self.fd.read())).pixels
        except SvdimgError as error:
            raise OSError(str(error)) from error
        self.set_as_raw(pixels.astype(pixels.dtype.newbyteorder("<"), copy=False).tobytes())
        return -1, 0


def _save(image: Image.Image, file: IO[bytes], _: str | bytes) -> None:
    given = image.encoderinfo
    rule = rank_rule(
        **{k: given[k] for k in ("rank", "energy", "variance", "threshold", "noise") if k in given}
    )
    target = one_target(rule, given.get("quality"), given.get("psnr"), given.get("max_size"))
    request = Request(
        target or DEFAULT_QUALITY, given.get("layout", "auto"), given.get("effort", "normal")
    )
    copy = image.copy()  # turning it upright must not change the caller's image
    copy.info.update({key: given[key] for key in ("icc_profile", "dpi") if key in given})
    picture = picture_of(copy, metadata=given.get("metadata", "safe"))
    file.write(compress(picture, request).data)


def register_pillow() -> None:
    """After this, Pillow opens and saves `.svd`. `save` takes the keywords of `compress`."""
    Image.register_open(FORMAT, _SvdFile, lambda start: start.startswith(MAGIC))
    Image.register_decoder(FORMAT, _Decoder)
    Image.register_save(FORMAT, _save)
    Image.register_extension(FORMAT, ".svd")
