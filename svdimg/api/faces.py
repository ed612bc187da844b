"""Eigenfaces: fitting a model, rebuilding faces from it, and drawing both."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Unpack

import numpy as np

from svdimg.api.docstrings import with_shared_parameters
from svdimg.api.face_sets import FaceFolder, FacesLike, Size, as_face, taking_faces
from svdimg.api.inputs import ImageLike
from svdimg.api.listing import EIGENFACE_FILES
from svdimg.api.results import PictureResult, notebook_png
from svdimg.api.rules import RankOptions, labelled_cuts, rank_notices, rank_rule
from svdimg.arrays import Array, Rows
from svdimg.faces.model import FaceSpace, fit_eigenfaces
from svdimg.io.images.formats import natural_extension
from svdimg.io.images.resize import preview
from svdimg.io.images.writer import encode_image
from svdimg.io.models.model_file import encode_model
from svdimg.io.tables.writer import encode_table
from svdimg.lowrank.rules import Rank, rising_ranks
from svdimg.lowrank.subspace import mean_of
from svdimg.pixels.metadata import Metadata
from svdimg.pixels.metrics import psnr
from svdimg.pixels.picture import Picture
from svdimg.pixels.samples import stored_as
from svdimg.progress import report
from svdimg.units import count_text, psnr_text, share_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DEFAULT_RULE = Rank(250)


@dataclass(frozen=True, eq=False, repr=False)
class Reconstruction(PictureResult):
    """The `pixels` of a face rebuilt from `rank` eigenfaces, and its `distance` from face space."""

    face: Array  # what was rebuilt: the input, aligned if the model aligns
    scores: Array
    rank: int
    psnr: float
    distance: float

    def _details(self) -> str:
        return f": rank {self.rank}, {psnr_text(self.psnr)}"


@dataclass(frozen=True, eq=False, repr=False)
class FaceModel(FaceSpace):
    """A mean face and the leading principal components of a set of faces.

    Attributes
    ----------
    mean : ndarray (H, W)
        In the faces' own units.
    eigenfaces : ndarray (r, H, W)
        Orthonormal.
    singular_values : ndarray (r)
    scores : ndarray (N, r)
        The coordinates of the training faces.
    variance : float
        The share that the eigenfaces explain.
    """

    notices: tuple[str, ...] = ()
    unaligned_mean: Array | None = None

    def __repr__(self) -> str:
        faces = f"{count_text(len(self.scores), 'face')} of {self.size[0]}x{self.size[1]}"
        return (
            f"<FaceModel: {faces}, rank {self.rank}, {share_text(self.variance)} of the variance>"
        )

    def _repr_png_(self) -> bytes:
        return notebook_png(self.as_picture(self.mean))

    @property
    def extension(self) -> str:
        """Of a format that holds its faces."""
        return natural_extension(self.scale.dtype, Metadata())

    def as_picture(self, values: Array) -> Picture:
        """In the type of the model's own faces."""
        return Picture(stored_as(self.scale.dtype, values.astype(np.float64)))

    @with_shared_parameters
    def reconstruct(
        self, face: ImageLike, first: int | None = None, **rule: Unpack[RankOptions]
    ) -> Reconstruction:
        """Project a face onto the first eigenfaces, by default all, and rebuild it.

        Parameters
        ----------
        face : path, Pillow image or array
            In the model's units. 8 bits, 16 bits and floats up to 1 are converted to each other.
        first : int, optional
            The same as `rank`.
        {rule}

        Returns
        -------
        Reconstruction
            With ``pixels`` in the model's type, ``scores``, ``rank``, ``psnr`` and ``distance``.

        Examples
        --------
        >>> model = svdimg.eigenfaces("faces", rank=30)
        >>> model.reconstruct("faces/s5/1.png", 10).scores.shape
        (10,)
        """
        if first is not None:
            rule["rank"] = first
        chosen = rank_rule(**rule) or Rank(self.rank)
        prepared, kept = self.prepare(as_face(face, self.size)), self.rank_for(chosen)
        scores, rebuilt = self.project(prepared, kept)
        picture, distance = self.as_picture(rebuilt), float(np.linalg.norm(prepared - rebuilt))
        decibels = psnr(self.as_picture(prepared), picture)
        notices = rank_notices(chosen, kept)
        return Reconstruction(picture, notices, prepared, scores, kept, decibels, distance)


@with_shared_parameters
def eigenfaces(
    faces: FacesLike, *, align: bool = False, size: Size | None = None, **rule: Unpack[RankOptions]
) -> FaceModel:
    """The eigenfaces of a set of faces; with no rule, every one up to 250.

    Parameters
    ----------
    {faces}
    align : bool
        Shift, turn and scale the faces to match each other first.
    {size}
    {rule}

    Returns
    -------
    FaceModel
        With ``mean``, ``eigenfaces``, ``singular_values``, ``scores`` and ``reconstruct``.

    Examples
    --------
    >>> svdimg.eigenfaces("faces", rank=20).eigenfaces.shape
    (20, 112, 92)
    """
    chosen = rank_rule(**rule)
    with taking_faces(faces, size) as found:
        stack, before = found.faces, mean_of(found.faces) if align else None
        if align and isinstance(stack, np.ndarray):  # which is the caller's own
            stack = stack.copy()
        space = fit_eigenfaces(stack, chosen or DEFAULT_RULE, align=align)
    notices = (*found.notices, *rank_notices(chosen, space.rank))
    return FaceModel(**vars(space), notices=notices, unaligned_mean=before)


def plot_eigenfaces(
    model: FaceModel, *, title: str = "Eigenfaces, with their variance"
) -> "Figure":
    """Draw a model's mean face and its first eigenfaces, as ``svdimg eigenfaces`` does.

    Parameters
    ----------
    model : FaceModel
    title : str

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> svdimg.plot_eigenfaces(svdimg.eigenfaces("faces")).savefig("eigenfaces.png")
    """
    from svdimg.figures.faces import draw_eigenfaces
    from svdimg.figures.grid import Panel

    means = {"Mean": model.mean}
    if model.unaligned_mean is not None:
        means = {"Mean before": model.unaligned_mean, "Mean aligned": model.mean}
    panels = [Panel(preview(model.as_picture(mean)), name) for name, mean in means.items()]
    return draw_eigenfaces(model, panels, title)


def reconstruction_steps(
    model: FaceModel, face: ImageLike, ranks: Sequence[int], title: str, label: str
) -> tuple["Figure", Reconstruction]:
    """The figure of `face` rebuilt at each of `ranks`, and the highest of those."""
    from svdimg.figures.grid import Panel, draw_grid

    pixels = as_face(face, model.size)
    steps = {(step := model.reconstruct(pixels, rank)).rank: step for rank in ranks}
    best = steps[max(steps)]
    original = model.as_picture(best.face)
    panels = [Panel(preview(original), "Original", [label])]
    for rank, step in steps.items():
        panels.append(
            Panel(preview(step.picture, original), f"Rank {rank}", [psnr_text(step.psnr)])
        )
    return draw_grid(panels, title), best


def eigenface_files(
    folder: FaceFolder[Rows], probe: ImageLike | None, align: bool, **rule: Unpack[RankOptions]
) -> tuple[FaceModel, dict[str, bytes], tuple[str, ...]]:
    """The model, the files of its output folder by name, and notices."""
    # Taken first, since aligning changes faces that are on disk.
    face = folder.faces[:1][0].copy() if probe is None else as_face(probe, folder.size)
    model = eigenfaces(folder, align=align, **rule)

    from svdimg.figures.canvas import file_bytes
    from svdimg.figures.spectrum import draw_spectrum

    report("drawing")
    name, start = os.path.basename(os.path.abspath(folder.root)), os.path.join(folder.root, "")
    title, label = "The probe, rebuilt", "probe"
    if probe is None:
        title, label = "A training face (which flatters the model), rebuilt", "training face"
    cuts = labelled_cuts(model.spectrum, rank_rule(**rule))
    figures = (
        plot_eigenfaces(model, title=f"Eigenfaces of {name}, with their variance"),
        draw_spectrum(model.spectrum, cuts, f"Singular values of {name}"),
        reconstruction_steps(model, face, rising_ranks(model.rank), title, label)[0],
    )
    mean, lost = encode_image(model.as_picture(model.mean), "png")
    header = ["file", *(f"pc{index + 1}" for index in range(model.rank))]
    paths = [path.removeprefix(start).replace(os.sep, "/") for path in folder.paths]
    style = "%.8g" if model.scale.dtype.kind == "f" else "%.3f"
    scores = encode_table(header, paths, model.scores, style)
    contents = encode_model(model), mean, *(file_bytes(each, "png") for each in figures), scores
    notices = [f"mean.png: {text.replace('TIFF keeps', 'model.npz keeps')}" for text in lost]
    return model, dict(zip(EIGENFACE_FILES, contents, strict=True)), (*model.notices, *notices)
