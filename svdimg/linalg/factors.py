"""The factors U, S and Vt of a truncated SVD."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from svdimg._shared.arrays import Array
from svdimg._shared.units import share_text
from svdimg.errors import errors_name_file
from svdimg.io.factor_file import encode_factor_file
from svdimg.io.safe_writer import write_files
from svdimg.linalg.rules import VARIANCE, Spectrum


@dataclass(frozen=True, eq=False, repr=False)
class Factors:
    """A truncated SVD. It unpacks as ``U, S, Vt``, and ``U * S @ Vt`` is the rank-r matrix.

    Attributes
    ----------
    U, left : ndarray (m, r)
        The left singular vectors, as columns.
    S, singular_values : ndarray (r)
        The singular values that are kept, largest first.
    Vt, right : ndarray (r, n)
        The right singular vectors, as rows.
    spectrum : Spectrum
        The singular values before truncation.
    shape, axes : tuple of int
        In a result of `factors`, ``(U * S @ Vt).reshape(shape).transpose(axes)`` is the picture.
        In any other it is the matrix.
    notices : tuple of str
        The notes that the command would print.
    """

    left: Array
    singular_values: Array
    right: Array
    spectrum: Spectrum
    shape: tuple[int, ...]
    axes: tuple[int, ...] = (0, 1)
    notices: tuple[str, ...] = ()

    def __repr__(self) -> str:
        """Return the size of the matrix, the rank and the share of the variance."""
        size = f"{len(self.left)}x{self.right.shape[1]}"
        return f"<Factors of {size}: rank {self.rank}, {share_text(self.variance)} of the variance>"

    def __iter__(self) -> Iterator[Array]:
        """Yield U, S and Vt, as `numpy.linalg.svd` returns them."""
        return iter((self.left, self.singular_values, self.right))

    @property
    def U(self) -> Array:  # noqa: N802
        """Return `left`, under its textbook name."""
        return self.left

    @property
    def S(self) -> Array:  # noqa: N802
        """Return `singular_values`, under their textbook name."""
        return self.singular_values

    @property
    def Vt(self) -> Array:  # noqa: N802
        """Return `right`, under its textbook name."""
        return self.right

    @property
    def rank(self) -> int:
        """Return the number of terms."""
        return len(self.singular_values)

    @property
    def variance(self) -> float:
        """Return the share of the matrix's squared Frobenius norm that is kept."""
        return self.spectrum.share(self.rank, VARIANCE)

    @property
    def stored_values(self) -> int:
        """Count the numbers in U, S and Vt, which is r(m + n + 1)."""
        return self.spectrum.stored_values(self.rank)

    @property
    def stored_share(self) -> float:
        """Return the size of the factors as a share of the matrix's: r(m + n + 1) / mn."""
        return self.stored_values / math.prod(self.spectrum.shape)

    def terms(self, which: slice | Array) -> Factors:
        """Return the factors of only the terms that the slice or the indices `which` select."""
        return Factors(
            left=self.left[:, which],
            singular_values=self.singular_values[which],
            right=self.right[which],
            spectrum=self.spectrum,
            shape=self.shape,
            axes=self.axes,
        )

    def encode(self, extension: str) -> bytes:
        """Return the bytes of a file of the factors, for the `extension` "npz" or "mat"."""
        return encode_factor_file(self.U, self.S, self.Vt, self.shape, self.axes, extension)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write or replace a ``.npz`` file, or a ``.mat`` file with MATLAB's U, S and V."""
        with errors_name_file(path):
            data = self.encode(Path(path).suffix[1:].lower())
        write_files({os.fspath(path): data}, force=True)
