"""Converts between an eigenface model and the arrays of its `.npz` archive."""

from typing import Any

import numpy as np

from svdimg.errors import SvdimgError
from svdimg.faces.align import Aligner
from svdimg.faces.files.archive import Archive, encode_archive
from svdimg.faces.model import FaceModel
from svdimg.linalg.rules import Spectrum

# No sum over pixels and faces comes near this many times the faces' largest value.
_MAX_GROWTH = 1e13


def encode_model(model: FaceModel) -> bytes:
    """Return the content of a model's `.npz` file."""
    arrays: dict[str, Any] = {
        "mean": model.mean,
        "eigenfaces": model.eigenfaces,
        "singular_values": model.singular_values,
        "spectrum": model.spectrum.singular_values,
        "remainder": float(model.spectrum.remainder),
        "scores": model.scores,
    }
    if model.aligner:
        arrays["aligner"] = model.aligner.update_matrices
    return encode_archive("model", model.scale, model.detected, arrays)


def decode_aligner(archive: Archive, face_shape: tuple[int, ...]) -> Aligner | None:
    """Return the archive's aligner for faces of `face_shape`, or None if it has none."""
    if "aligner" not in archive.arrays:
        return None
    return Aligner(archive.get("aligner", Aligner.matrices_shape(face_shape)))


def decode_model(archive: Archive) -> FaceModel:
    """Return the model in `archive`, after checking that its arrays fit each other."""
    scale = archive.scale
    # A value beyond this cannot have come from faces in that range, so the file is damaged.
    limit = _MAX_GROWTH * max(scale.white, -scale.black, scale.span)
    mean = archive.get("mean", (None, None), max_magnitude=limit)
    eigenfaces = archive.get("eigenfaces", (None, *mean.shape))
    scores = archive.get("scores", (None, len(eigenfaces)), max_magnitude=limit)
    singular_values = archive.get("spectrum", (None,), max_magnitude=limit)
    is_descending = singular_values[-1] >= 0 and (np.diff(singular_values) <= 0).all()
    if not is_descending or np.count_nonzero(singular_values) < len(eigenfaces) or len(scores) < 2:
        raise SvdimgError("damaged archive: the spectrum does not match the eigenfaces")
    # The sum of the squares of the singular values that are not in the spectrum.
    remainder = abs(float(archive.get("remainder", (), max_magnitude=limit**2)))
    # Subtracting the mean leaves one independent face fewer.
    matrix_shape = (len(scores) - 1, mean.size)
    return FaceModel(
        mean=mean,
        eigenfaces=eigenfaces,
        spectrum=Spectrum(singular_values, matrix_shape, remainder),
        scores=scores,
        aligner=decode_aligner(archive, mean.shape),
        scale=scale,
        detected=archive.detected,
    )
