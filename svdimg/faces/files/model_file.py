"""The eigenface model as an `.npz` archive."""

from typing import Any

import numpy as np

from svdimg.errors import SvdimgError
from svdimg.faces.align import Aligner
from svdimg.faces.files.archive import Archive, encode_archive
from svdimg.faces.model import FaceSpace
from svdimg.linalg.rules import Spectrum


def encode_model(model: FaceSpace) -> bytes:
    arrays: dict[str, Any] = {
        "mean": model.mean,
        "eigenfaces": model.eigenfaces,
        "singular_values": model.singular_values,
        "spectrum": model.spectrum.singular_values,
        "remainder": float(model.spectrum.remainder),
        "scores": model.scores,
    }
    if model.aligner:
        arrays["aligner"] = model.aligner.solvers
    return encode_archive("model", model.scale, model.detected, arrays)


def aligner_from(archive: Archive, face_shape: tuple[int, ...]) -> Aligner | None:
    if "aligner" not in archive.arrays:
        return None
    return Aligner(archive.get("aligner", Aligner.shape_for(face_shape)))


def model_from(archive: Archive) -> FaceSpace:
    scale = archive.scale
    # No sum over pixels and faces comes near this.
    largest = 1e13 * max(scale.white, -scale.black, scale.span)
    mean = archive.get("mean", (None, None), largest=largest)
    eigenfaces = archive.get("eigenfaces", (None, *mean.shape))
    scores = archive.get("scores", (None, len(eigenfaces)), largest=largest)
    values = archive.get("spectrum", (None,), largest=largest)
    ordered = values[-1] >= 0 and (np.diff(values) <= 0).all()
    if not ordered or np.count_nonzero(values) < len(eigenfaces) or len(scores) < 2:
        raise SvdimgError("damaged archive: the spectrum does not match the eigenfaces")
    remainder = abs(float(archive.get("remainder", (), largest=largest**2)))
    spectrum = Spectrum(values, (len(scores) - 1, mean.size), remainder)
    aligner = aligner_from(archive, mean.shape)
    return FaceSpace(mean, eigenfaces, spectrum, scores, aligner, scale, archive.detected)
