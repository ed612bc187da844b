"""The eigenface model, and the faces that it makes.

Face space is the mean face plus all combinations of the eigenfaces. A face's scores are the
coordinates of its projection onto that space.
"""

from __future__ import annotations

import os
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from svdimg._shared.arrays import Array, sample_of
from svdimg._shared.choices import DEFAULT_DETECT, Detect
from svdimg._shared.docstrings import with_shared_parameters
from svdimg._shared.threads import map_blocks
from svdimg._shared.units import count_text, psnr_text, share_text
from svdimg.errors import SvdimgError
from svdimg.faces.align import Aligner
from svdimg.faces.dataset.load import FacesLike
from svdimg.faces.dataset.probes import as_cropped_stack, crop_main_faces
from svdimg.faces.detect.cropper import FaceCropper
from svdimg.faces.detect.crops import Box, FaceCrop
from svdimg.faces.features import edge_features, face_template, to_working_size
from svdimg.faces.left_out import cross_validated_distances
from svdimg.faces.scale import IntensityScale
from svdimg.image.bare_arrays import as_array
from svdimg.image.dtypes import stored_as
from svdimg.image.metadata import Metadata
from svdimg.image.metrics import psnr
from svdimg.image.picture import Picture
from svdimg.inputs import ImageLike, is_path
from svdimg.io.formats.capabilities import natural_extension
from svdimg.io.results import PictureResult, notebook_png
from svdimg.linalg.rule_keywords import rank_notices, rank_rule
from svdimg.linalg.rules import VARIANCE, Rank, RankRule, Spectrum, rank_to_keep

DEFAULT_MAX_RANK = 250
# A face may lie this many times as far from face space as those that were left out of training.
MAX_DISTANCE_RATIO = 3
# The faces in a morph: as a strip, as an animation, and at most.
DEFAULT_STEPS = 7
SMOOTH_STEPS = 25
MAX_STEPS = 120
# A distance below this share of the face's own norm is only rounding.
_RELATIVE_ROUNDING = 1e-9
_TEMPLATE_FACES = 32  # the training faces that say how like the mean a typical face is
_BLOCK_PIXELS = 2**22


@dataclass(frozen=True, eq=False, repr=False)
class Reconstruction(PictureResult):
    """A face that was rebuilt from `rank` eigenfaces, as `pixels`.

    Attributes
    ----------
    face : ndarray
        What was rebuilt: the input, cut out and aligned as the model's own faces were.
    scores : ndarray (rank)
        Its coordinates in face space.
    distance, left_out_distance : float
        How far from face space it lies, and how far faces typically do that were not trained on.
    is_face : bool
        Whether it is near enough, and has the edges of the model's faces.
    box : Box or None
        Left, top, width and height, if the face was cut out of a larger picture.
    """

    face: Array
    scores: Array
    rank: int
    psnr: float
    distance: float
    _crop: FaceCrop
    _model: FaceModel

    @property
    def box(self) -> Box | None:
        """Return where the face is in its picture, or None if the picture was used whole."""
        return self._crop.box

    @property
    def left_out_distance(self) -> float:
        """Return the median distance from face space of faces that are left out of training."""
        return float(self._model.left_out_distances[self.rank - 1])

    @property
    def is_near(self) -> bool:
        """Say whether the picture lies as near to face space as a new face should."""
        return self.distance <= MAX_DISTANCE_RATIO * self.left_out_distance

    @property
    def is_faceless(self) -> bool:
        """Say whether a face had to be found in the picture, and none was."""
        return self._crop.is_faceless

    @property
    def is_face(self) -> bool:
        """Say whether the picture is near face space, and was detected or has a face's edges."""
        if self.is_faceless or not self.is_near:
            return False
        # Distance alone would pass anything smooth, such as a wall. A box means a detected face.
        return self.box is not None or self._model.cropper.is_like_set(self.face)

    def _details(self) -> str:
        """Return the rank, the PSNR and the verdict, for the end of the repr."""
        return f": rank {self.rank}, {psnr_text(self.psnr)}, {'a' if self.is_face else 'no'} face"


@dataclass(frozen=True, eq=False, repr=False)
class Morph(PictureResult):
    """The faces on a straight line in face space: `pixels` (steps, H, W), and their `scores`."""

    scores: Array
    rank: int

    def _details(self) -> str:
        """Return the number of steps and the rank, for the end of the repr."""
        return f": {len(self.scores)} steps, rank {self.rank}"


@dataclass(frozen=True, eq=False, repr=False)
class FaceModel:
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
    people : tuple of str, or None
        The person of each training face. None if the faces came from no folder, if the folder's
        layout does not say who is who, or if the model was read from a file.
    """

    mean: Array
    eigenfaces: Array
    spectrum: Spectrum
    scores: Array
    aligner: Aligner | None  # if the training faces were aligned, as new ones must then be
    scale: IntensityScale
    detected: bool  # whether the training faces were cut out of photos
    # A model's file does not keep the rest.
    notices: tuple[str, ...] = ()
    unaligned_mean: Array | None = None
    people: tuple[str, ...] | None = None

    def __repr__(self) -> str:
        """Return the number and size of the training faces, the rank and the explained variance."""
        width, height = self.size
        faces = f"{count_text(len(self.scores), 'face')} of {width}x{height}"
        variance = share_text(self.variance)
        return f"<FaceModel: {faces}, rank {self.rank}, {variance} of the variance>"

    def _repr_png_(self) -> bytes:
        """Return the mean face as a PNG, which Jupyter shows."""
        return notebook_png(self.as_picture(self.mean))

    @property
    def rank(self) -> int:
        """Return the number of eigenfaces."""
        return len(self.eigenfaces)

    @property
    def size(self) -> tuple[int, int]:
        """Return the width and height of a face."""
        return self.mean.shape[1], self.mean.shape[0]

    @property
    def singular_values(self) -> Array:
        """Return the singular value of each eigenface."""
        return self.spectrum.singular_values[: self.rank]

    @property
    def variance(self) -> float:
        """Return the share of the training faces' variance that the eigenfaces explain."""
        return self.spectrum.share(self.rank, VARIANCE)

    @property
    def extension(self) -> str:
        """Return the extension of an image format that holds the type of the model's faces."""
        return natural_extension(self.scale.dtype, Metadata())

    @cached_property
    def cropper(self) -> FaceCropper:
        """Return the cropper that cuts new faces as the training faces are cut."""
        # The training faces are not kept, so they are rebuilt. Scores of zero give the mean face.
        scores = np.vstack([np.zeros(self.rank), sample_of(self.scores, _TEMPLATE_FACES)])
        edges = edge_features(to_working_size(self.scale.to_brightness(self._combine(scores))))
        # `edges` has a unit row for each face, so a product of two rows is their correlation.
        mean_edges = edges[0]
        template = face_template(mean_edges, float(np.median(edges[1:] @ mean_edges)))
        return FaceCropper(self.size, self.scale, template, self.detected)

    @cached_property
    def left_out_distances(self) -> Array:
        """Return the median distance from face space of left-out faces, at ranks 1 to r."""
        distances = cross_validated_distances(self.scores, self.spectrum)
        return np.asarray(np.median(distances, axis=0))

    def as_picture(self, values: Array) -> Picture:
        """Return `values`, which are in the model's units, rounded to the type of its faces."""
        return Picture(stored_as(self.scale.dtype, values.astype(np.float64)))

    def prepare(self, faces: Array) -> Array:
        """Return cropped `faces` (..., H, W) in the model's units, and aligned if its own were."""
        converted = self.scale.convert(faces)
        if self.aligner is None:
            return converted
        stack = converted.reshape(-1, *self.mean.shape)
        return self.aligner.align(stack, self.scale).reshape(faces.shape)

    def project(self, face: Array, rank: int) -> tuple[Array, Array]:
        """Return the first `rank` scores of a prepared face (H, W), and its projection.

        The projection (H, W) is the face as those eigenfaces rebuild it.
        """
        basis = self.eigenfaces[:rank].reshape(rank, -1)
        scores = basis @ (face - self.mean).ravel().astype(basis.dtype)
        return scores, self._combine(scores)

    def _combine(self, scores: Array) -> Array:
        """Return the mean face plus the first k eigenfaces, weighted by `scores` (..., k)."""
        basis = self.eigenfaces[: scores.shape[-1]]
        return np.asarray(self.mean + np.tensordot(scores.astype(basis.dtype), basis, 1))

    def transform(self, faces: FacesLike | ImageLike) -> Array:
        """Return the coordinates of many faces in face space, as scikit-learn's ``PCA`` does.

        Parameters
        ----------
        faces : array (N, H, W) or (N, H * W), list of images, folder, or result of `read_faces`
            An array of the model's size is taken as it is. In other pictures the face is found, as
            by `reconstruct`. A picture with no face is an error, or in a folder is skipped with a
            warning. If the model's faces were aligned, so are these.

        Returns
        -------
        ndarray (N, r)
            A row for each face, even if there is only one.

        Examples
        --------
        >>> svdimg.eigenfaces("faces", rank=30).transform("faces/s5").shape
        (10, 30)
        """
        stack = as_cropped_stack(faces, self.mean.shape)
        # These are not bare arrays of the model's size, so the faces must be found first.
        if stack is None:
            # Each is prepared by itself, since pictures may differ in type.
            crops = crop_main_faces(faces, self.cropper)
            prepared = np.stack([self.prepare(face) for face in crops])
        else:
            prepared = self.prepare(stack)
        basis = self.eigenfaces.reshape(self.rank, -1)

        def project_block(block: Array) -> Array:
            """Return the scores of some of the prepared faces."""
            centred = (block - self.mean).reshape(len(block), -1)
            return np.asarray(centred.astype(basis.dtype, copy=False) @ basis.T)

        return map_blocks(project_block, prepared, _BLOCK_PIXELS, "projecting")

    def inverse_transform(self, scores: ArrayLike) -> Array:
        """Return the faces that have these coordinates in face space.

        Parameters
        ----------
        scores : array (N, k), or (k) for one face
            Coordinates on the first k eigenfaces.

        Returns
        -------
        ndarray (N, H, W), or (H, W)
            Floats in the model's units, neither rounded nor clipped.

        Examples
        --------
        >>> model = svdimg.eigenfaces("faces", rank=30)
        >>> model.inverse_transform(model.scores[:4, :10]).shape
        (4, 112, 92)
        """
        array = as_array(scores)
        is_real = array.dtype.kind in "iuf"
        if not is_real or array.ndim not in (1, 2) or not 1 <= array.shape[-1] <= self.rank:
            raise SvdimgError(
                f"`scores` must be numbers (N, k), with k from 1 to {self.rank}, the rank; "
                f"not {array.dtype} {array.shape}"
            )
        return self._combine(array)

    @with_shared_parameters
    def reconstruct(
        self,
        face: ImageLike,
        rank: int | None = None,
        *,
        energy: float | None = None,
        variance: float | None = None,
        threshold: bool = False,
        noise: float | None = None,
        detect: Detect = DEFAULT_DETECT,
    ) -> Reconstruction:
        """Project a face onto the first eigenfaces, by default all, and rebuild it.

        Parameters
        ----------
        face : path, Pillow image or array
            A cropped face or a photo, in the model's units. 8 bits, 16 bits and floats up to 1
            are converted to each other.
        {rule}
        detect : {"auto", "always", "never"}
            Whether to cut the face out. "auto" does unless it is framed as the model's faces are.

        Returns
        -------
        Reconstruction
            With ``pixels`` in the model's type, ``scores``, ``psnr``, ``distance`` and ``is_face``.

        Examples
        --------
        >>> model = svdimg.eigenfaces("faces", rank=30)
        >>> model.reconstruct("faces/s5/1.png", 10).scores.shape
        (10,)
        """
        rule = rank_rule(
            rank=rank, energy=energy, variance=variance, threshold=threshold, noise=noise
        )
        return self.reconstruct_crop(self.cropper.crop_main_face(face, detect), rule)

    def reconstruct_crop(self, crop: FaceCrop, rule: RankRule | None) -> Reconstruction:
        """Rebuild a face that `cropper` has cut, from the eigenfaces that `rule` keeps, or all."""
        rule = rule or Rank(self.rank)
        rank = min(rank_to_keep(rule, self.spectrum), self.rank)
        face = self.prepare(crop.face)
        scores, projection = self.project(face, rank)
        picture = self.as_picture(projection)
        distance = float(np.linalg.norm(face - projection))
        if distance < _RELATIVE_ROUNDING * np.linalg.norm(face):
            distance = 0.0
        return Reconstruction(
            picture=picture,
            notices=(*crop.notices, *self._rank_notices(rule, rank)),
            face=face,
            scores=scores,
            rank=rank,
            psnr=psnr(self.as_picture(face), picture),
            distance=distance,
            _crop=crop,
            _model=self,
        )

    def _rank_notices(self, rule: RankRule | None, kept: int) -> tuple[str, ...]:
        """Return a notice if `rule` asks for more than the `kept` eigenfaces, and any remedy."""
        # The remainder is the energy of the singular values that were never computed.
        could_keep_more = self.spectrum.remainder or self.rank < self.spectrum.rank
        if not (could_keep_more and isinstance(rule, Rank) and rule.count > kept):
            return rank_notices(rule, kept)
        cap = ", the default cap" if kept == DEFAULT_MAX_RANK else ""
        return (
            f"rank {rule.count} is more than the model's {kept}{cap}; "
            f"run eigenfaces with `rank={rule.count}` to keep more",
        )

    @with_shared_parameters
    def morph(
        self,
        first: ImageLike,
        second: ImageLike,
        steps: int | None = None,
        *,
        rank: int | None = None,
        energy: float | None = None,
        variance: float | None = None,
        threshold: bool = False,
        noise: float | None = None,
    ) -> Morph:
        """Return the faces on the straight line between two, in face space.

        Parameters
        ----------
        first, second : path, Pillow image or array
            Cropped faces or photos.
        steps : int, optional
            How many faces, with both ends. By default 7.
        {rule}

        Returns
        -------
        Morph
            With ``pixels`` (steps, H, W) in the model's type, and ``scores``.

        Examples
        --------
        >>> svdimg.eigenfaces("faces").morph("faces/s5/1.png", "faces/s6/1.png", 5).pixels.shape
        (5, 112, 92)
        """
        if steps is None:
            steps = DEFAULT_STEPS
        if not 2 <= steps <= MAX_STEPS:
            raise SvdimgError(f"`steps` must be from 2 to {MAX_STEPS}, not {steps}")
        rule = rank_rule(
            rank=rank, energy=energy, variance=variance, threshold=threshold, noise=noise
        )
        ends = []
        face_notices = []
        for image, unnamed in ((first, "the first"), (second, "the second")):
            name = os.fspath(image) if is_path(image) else unnamed
            crop = self.cropper.crop_main_face(image)
            end = self.reconstruct_crop(crop, rule)
            ends.append(end.scores)
            face_notices += [f"{name}: {notice}" for notice in crop.notices]
            if not end.is_face:
                face_notices.append(f"{name} is not a face")

        scores = np.linspace(ends[0], ends[1], steps)
        kept = scores.shape[1]
        frames = Picture(self.as_picture(self._combine(scores)).pixels, axes="T")
        return Morph(frames, (*self._rank_notices(rule, kept), *face_notices), scores, kept)
