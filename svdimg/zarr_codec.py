"""A Zarr 3 codec that stores each chunk of an array as a `.svd` file."""

from __future__ import annotations

import asyncio
import math
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.compression.compress import compress
from svdimg.compression.decompress import decompress
from svdimg.compression.request import parse_request
from svdimg.errors import SvdimgError
from svdimg.image.picture import Picture

try:
    from zarr.abc.codec import ArrayBytesCodec
except ImportError as error:
    raise ImportError('SvdCodec needs Zarr 3: pip install "svdimg[zarr]"') from error

if TYPE_CHECKING:
    from zarr.core.array_spec import ArraySpec
    from zarr.core.buffer import Buffer, NDBuffer

NAME = "svdimg"  # in an array's metadata, and of the entry point


def _padding_decibels(frames: Array, fill_value: Any) -> float:
    """Return how much more PSNR `frames` need, so that their values but `fill_value` get theirs.

    Zarr pads a chunk at an array's edge with that value, which would widen the range and thin out
    the error.
    """
    values = frames[frames != fill_value]
    if len(values) in (0, frames.size):  # it is all padding, or has none
        return 0
    peak_ratio = Picture(frames.reshape(1, -1)).peak / Picture(values[None]).peak
    return max(20 * math.log10(peak_ratio) + 10 * math.log10(frames.size / len(values)), 0)


@dataclass(frozen=True, kw_only=True)
class SvdCodec(ArrayBytesCodec):
    """Compress the chunks of a Zarr array as stacks, whose last two axes are rows and columns.

    Pass it as the array's ``serializer``. Wherever svdimg is installed, ``zarr.open`` reads it.
    Write each chunk once: writing a part of one compresses the rest again, and adds to its error.

    Parameters
    ----------
    max_error : float, optional
        No value is off by more than this.
    psnr : float, optional
        Each chunk reaches this many decibels, for its own range of values.
    """

    is_fixed_size = False

    max_error: float | None = None
    psnr: float | None = None

    def __post_init__(self) -> None:
        """Refuse anything but one valid target."""
        if (self.max_error is None) == (self.psnr is None):
            raise SvdimgError("give one of `max_error` and `psnr`")
        parse_request(max_error=self.max_error, psnr=self.psnr)

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        """Return the codec that an array's metadata describes."""
        return cls(**data["configuration"])

    def to_dict(self) -> dict[str, Any]:
        """Describe the codec for an array's metadata."""
        given = {name: float(value) for name, value in asdict(self).items() if value is not None}
        return {"name": NAME, "configuration": given}

    def validate(self, *, shape: tuple[int, ...], dtype: Any, chunk_grid: Any) -> None:
        """Refuse an array that does not hold real numbers."""
        if dtype.to_native_dtype().kind not in "uif":
            raise SvdimgError("SvdCodec is for arrays of integers or floats")

    def compute_encoded_size(self, input_byte_length: int, chunk_spec: ArraySpec) -> int:
        """Raise `NotImplementedError`, which is how Zarr is told that the size varies."""
        raise NotImplementedError

    async def _encode_single(self, chunk: NDBuffer, spec: ArraySpec) -> Buffer:
        """Compress one chunk, in a thread."""
        images = np.atleast_2d(chunk.as_numpy_array())
        frames = images.reshape(-1, *images.shape[-2:])
        psnr = self.psnr and self.psnr + _padding_decibels(frames, spec.fill_value)
        result = await asyncio.to_thread(
            compress, frames, axis=0, max_error=self.max_error, psnr=psnr
        )
        return spec.prototype.buffer.from_bytes(result.data)

    async def _decode_single(self, data: Buffer, spec: ArraySpec) -> NDBuffer:
        """Decompress one chunk, in a thread."""
        frames = await asyncio.to_thread(decompress, data.to_bytes())
        return spec.prototype.nd_buffer.from_numpy_array(frames.reshape(spec.shape))
