"""The eigenface model as `model.npz`."""

import os
from typing import Any

import numpy as np

from svdimg.errors import SvdimgError
from svdimg.faces.align import Aligner
from svdimg.faces.model import FaceModel
from svdimg.io.folders import EIGENFACE_FILES
from svdimg.io.models.archive import Archive, encode_archive, not_a, read_archive
from svdimg.io.source import open_source
from svdimg.lowrank.rules import Spectrum


def encode_model(model: FaceModel) -> bytes:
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
    return encode_archive("model", arrays)


def aligner_from(archive: Archive, face_shape: tuple[int, ...]) -> Aligner | None:
    if "aligner" not in archive.arrays:
        return None
    return Aligner(archive.get("aligner", Aligner.shape_for(face_shape)))


def model_from(archive: Archive) -> FaceModel:
    mean = archive.get("mean", (None, None))
    eigenfaces = archive.get("eigenfaces", (None, *mean.shape))
    scores = archive.get("scores", (None, len(eigenfaces)))
    values = archive.get("spectrum", (None,))
    ordered = values[-1] >= 0 and (np.diff(values) <= 0).all()
    if not ordered or np.count_nonzero(values) < len(eigenfaces) or len(scores) < 2:
        raise SvdimgError("damaged archive: the spectrum does not match the eigenfaces")
    spectrum = Spectrum(
        values, (len(scores) - 1, mean.size), abs(float(archive.get("remainder", ())))
    )
    return FaceModel(mean, eigenfaces, spectrum, scores, aligner_from(archive, mean.shape))


def model_path(path: str) -> str:
    """The output folder of `eigenfaces` stands for the model in it."""
    if not os.path.isdir(path):
        return path
    if not os.path.exists(inside := os.path.join(path, EIGENFACE_FILES[0])):
        raise not_a("model", path)
    return inside


def read_model(path: str) -> FaceModel:
    with open_source(model_path(path)) as stream:
        return model_from(read_archive(stream, "model"))
