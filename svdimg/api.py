"""The public functions. They check their arguments and hand them to the layers below.

An image is a uint8 array, (H, W) or (H, W, C) for LA, RGB and RGBA, or a uint16 array (H, W).
A rank rule is one of `rank`, `energy`, `variance` and `threshold` (with `noise`), as on the
command line; shares are fractions. Bad input raises `SvdimgError`.
"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np

from svdimg.arrays import Array
from svdimg.choices import Effort
from svdimg.codec import compress as encoder
from svdimg.codec import decompress as decoder
from svdimg.codec import progression as stages
from svdimg.codec.targets import DEFAULT_QUALITY, Layout, Request, one_target
from svdimg.codec.truncation import Truncation, truncate
from svdimg.errors import SvdimgError as SvdimgError
from svdimg.errors import blaming
from svdimg.faces import gallery
from svdimg.faces.evaluate import Evaluation, cross_validate, evaluate_on
from svdimg.faces.gallery import Gallery
from svdimg.faces.model import FaceModel, as_faces, fit_eigenfaces
from svdimg.faces.views import Features
from svdimg.io.folders import list_folder
from svdimg.io.images import reader as image_reader
from svdimg.io.images.face_folder import FaceFolder, open_faces
from svdimg.io.images.pillow_plugin import register_pillow as register_pillow
from svdimg.io.images.profiles import without_profile
from svdimg.io.images.writer import IMAGE_FORMATS, encode_image
from svdimg.io.models.gallery_file import encode_gallery, read_gallery
from svdimg.io.models.model_file import encode_model, read_model
from svdimg.io.output import write_files
from svdimg.lowrank.rules import DEFAULT_ENERGY, Rank, Share, Spectrum, Threshold, rank_rule
from svdimg.lowrank.svd import Factors, as_matrix, decompose, spectrum_of
from svdimg.pixels.matrix import image_matrix
from svdimg.pixels.metrics import psnr as psnr
from svdimg.pixels.picture import Picture, as_image
from svdimg.restore import denoise as denoising
from svdimg.restore import inpaint as inpainting
from svdimg.restore.denoise import Denoised
from svdimg.restore.stack import LowRankStack, low_rank_stack
from svdimg.tables import complete as completing
from svdimg.tables.analysis import Method, TableAnalysis, analyse
from svdimg.tables.complete import Completion

AnyPath: TypeAlias = str | os.PathLike[str]


def read_image(path: AnyPath, *, gray: bool = False) -> Array:
    """An image file's pixels, upright and in sRGB, since an array carries no metadata."""
    picture = without_profile(image_reader.read_image(os.fspath(path), gray=gray))
    return np.require(picture.pixels, requirements="W")


def write_image(path: AnyPath, image: Array) -> None:
    """Write or replace an image file, all or nothing. The extension gives the format."""
    with blaming(path):
        if (extension := Path(path).suffix[1:].lower()) not in IMAGE_FORMATS:
            raise SvdimgError(f"the extension must be one of {', '.join(IMAGE_FORMATS)}")
        data = encode_image(Picture(as_image(image)), extension)[0]
    write_files({os.fspath(path): data}, force=True)


def compress(
    image: Array,
    *,
    rank: int | None = None,
    energy: float | None = None,
    variance: float | None = None,
    threshold: bool = False,
    noise: float | None = None,
    quality: float | None = None,
    psnr: float | None = None,
    max_size: int | None = None,
    layout: Layout = "auto",
    effort: Effort = "normal",
    input_bytes: int | None = None,
) -> encoder.Compressed:
    """A `.svd` file in memory, for one target: a rank rule, `quality` (by default 75), `psnr` in
    dB or `max_size` in bytes.

    With `energy` or `variance`, patches replace factors that would outgrow `input_bytes`.
    """
    target = one_target(
        rank_rule(rank, energy, variance, threshold, noise), quality, psnr, max_size
    )
    request = Request(target or DEFAULT_QUALITY, layout, effort)
    # A copy, because the result measures its PSNR later, when the caller may have changed theirs.
    return encoder.compress(Picture(as_image(image).copy()), request, input_bytes)


def decompress(data: bytes | encoder.Compressed, *, rank: int | None = None) -> Array:
    """The pixels of a `.svd` file; with `rank`, of the first terms of a whole-layout file."""
    content = data.data if isinstance(data, encoder.Compressed) else bytes(data)
    return decoder.decompress(content, None if rank is None else Rank(rank).count).pixels


def approximate(
    image: Array,
    *,
    rank: int | None = None,
    energy: float | None = None,
    variance: float | None = None,
    threshold: bool = False,
    noise: float | None = None,
) -> Truncation:
    """The exact rank-r picture, by default at `energy=0.9`."""
    rule = rank_rule(rank, energy, variance, threshold, noise)
    return truncate(as_image(image), rule or DEFAULT_ENERGY)


def progression(image: Array, ranks: Sequence[int] = ()) -> list[stages.Stage]:
    """What a montage shows: the picture, PSNR and file size at each rank."""
    return list(stages.progression(Picture(as_image(image)), list(ranks)))


def _matrix(values: Array) -> Array:
    return image_matrix(as_image(values)) if np.ndim(values) == 3 else as_matrix(values)


def spectrum(values: Array) -> Spectrum:
    """All singular values of a real matrix, or of a colour image's matrix."""
    return spectrum_of(_matrix(values))


def svd(
    values: Array,
    *,
    rank: int | None = None,
    energy: float | None = None,
    variance: float | None = None,
    threshold: bool = False,
    noise: float | None = None,
) -> Factors:
    """The truncated SVD of a real matrix, or of a colour image's; by default every term."""
    rule = rank_rule(rank, energy, variance, threshold, noise)
    return decompose(_matrix(values), rule or Share(1, 1))


def read_faces(folder: AnyPath, *, size: tuple[int, int] | None = None) -> FaceFolder[Array]:
    """The faces below `folder`, gray and at one `size` (width, height), with their people."""
    with blaming(folder), open_faces(list_folder(os.fspath(folder), recursive=True), size) as found:
        faces = np.require(found.faces[:], requirements="W")
        return FaceFolder(faces, found.paths, found.root, found.skipped, found.notices)


def eigenfaces(
    faces: Array,
    *,
    rank: int | None = None,
    energy: float | None = None,
    variance: float | None = None,
    threshold: bool = False,
    noise: float | None = None,
    align: bool = False,
) -> FaceModel:
    """The model of `faces` (N, H, W): uint8, uint16, or float on the 0-255 scale."""
    stack, rule = as_faces(faces), rank_rule(rank, energy, variance, threshold, noise)
    return fit_eigenfaces(stack.copy() if align else stack, rule, align=align)


def enroll(faces: Array, people: Sequence[str], *, features: Features = "gradients") -> Gallery:
    """A gallery, from `faces` (N, H, W) and the name of the person in each."""
    return gallery.enroll(as_faces(faces), people, features)


def evaluate(
    faces: Array,
    people: Sequence[str],
    test: tuple[Array, Sequence[str]] | None = None,
    *,
    features: Features = "gradients",
    seed: int = 0,
) -> Evaluation:
    """Accuracy by cross-validation, or on the faces and people in `test`."""
    if test is None:
        return cross_validate(as_faces(faces), people, features, seed)
    return evaluate_on(as_faces(faces), people, as_faces(test[0]), test[1], features)


def save_model(path: AnyPath, model: FaceModel | Gallery) -> None:
    """Write or replace the `.npz` of an eigenface model or of a gallery."""
    data = encode_gallery(model) if isinstance(model, Gallery) else encode_model(model)
    write_files({os.fspath(path): data}, force=True)


def load_model(path: AnyPath) -> FaceModel:
    """Read a `model.npz`, or the one in a folder that `svdimg eigenfaces` wrote."""
    return read_model(os.fspath(path))


def load_gallery(path: AnyPath) -> Gallery:
    return read_gallery(os.fspath(path))


def denoise(image: Array, *, noise: float | None = None, effort: Effort = "normal") -> Denoised:
    """Remove white noise of standard deviation `noise`, which is estimated if not given.

    `image` may also be float, (H, W) or (H, W, 3), on any scale.
    """
    return denoising.denoise(as_image(image, floats=True), noise, effort)


def inpaint(image: Array, mask: Array | None = None) -> Array:
    """Fill the pixels where `mask` (H, W) is non-zero, or with no mask the transparent ones."""
    return inpainting.inpaint(as_image(image), None if mask is None else np.asarray(mask) != 0)


def stack(
    frames: Array,
    *,
    rank: int | None = None,
    energy: float | None = None,
    variance: float | None = None,
    threshold: bool = False,
    noise: float | None = None,
) -> LowRankStack:
    """The mean of `frames` (N, H, W[, C]) plus the components kept, by default by threshold."""
    rule = rank_rule(rank, energy, variance, threshold, noise)
    return low_rank_stack(np.asarray(frames), rule or Threshold())


def table_pca(
    table: Array,
    *,
    method: Method = "covariance",
    rank: int | None = None,
    energy: float | None = None,
    variance: float | None = None,
    threshold: bool = False,
    noise: float | None = None,
) -> TableAnalysis:
    """Scores and loadings of `table` (rows, columns), by default of every component."""
    return analyse(np.asarray(table), method, rank_rule(rank, energy, variance, threshold, noise))


def complete(table: Array, *, rank: int | None = None) -> Completion:
    """Fill the NaN cells of `table`. The rank is chosen on held-out cells if it is not given."""
    values = np.asarray(table, np.float64)
    as_matrix(np.where(np.isnan(values), 0, values))
    return completing.complete(values, None if rank is None else Rank(rank).count)
