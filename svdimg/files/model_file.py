"""The eigenface model as `model.npz`."""

import os

import numpy as np

from svdimg.errors import SvdimgError
from svdimg.faces.model import FaceModel
from svdimg.files.archive import Archive, encode_archive, read_archive
from svdimg.files.folders import EIGENFACE_FILES
from svdimg.files.source import open_source
from svdimg.lowrank.rules import Spectrum


def encode_model(model: FaceModel) -> bytes:
    arrays = {
        "mean": model.mean,
        "eigenfaces": model.eigenfaces,
        "singular_values": model.singular_values,
        "spectrum": model.spectrum.singular_values,
        "scores": model.scores,
    }
    return encode_archive("model", arrays)


def model_from(archive: Archive) -> FaceModel:
    mean = archive.get("mean", (None, None))
    eigenfaces = archive.get("eigenfaces", (None, *mean.shape))
    scores = archive.get("scores", (None, len(eigenfaces)))
    values = archive.get("spectrum", (None,))
    ordered = values[-1] >= 0 and (np.diff(values) <= 0).all()
    if not ordered or np.count_nonzero(values) < len(eigenfaces) or len(scores) < 2:
        raise SvdimgError("damaged archive: the spectrum does not match the eigenfaces")
    return FaceModel(mean, eigenfaces, Spectrum(values, (len(scores) - 1, mean.size)), scores)


def model_path(path: str) -> str:
    """The output folder of `eigenfaces` stands for the model in it."""
    return os.path.join(path, EIGENFACE_FILES[0]) if os.path.isdir(path) else path


def read_model(path: str) -> FaceModel:
    with open_source(model_path(path)) as stream:
        return model_from(read_archive(stream, "model"))
