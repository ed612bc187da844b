"""Converts between a gallery and the arrays of its `.npz` archive."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.errors import SvdimgError
from svdimg.faces.detect.refine import as_corrections, correct_pose
from svdimg.faces.features import working_shape
from svdimg.faces.files.archive import Archive, encode_archive
from svdimg.faces.files.model_file import decode_aligner
from svdimg.faces.recognise.classifier import Classifier
from svdimg.faces.recognise.descriptors import (
    Describer,
    EdgeDescriber,
    FilterDescriber,
    PixelDescriber,
    edges_of,
)
from svdimg.faces.recognise.filters import FILTERS_SHAPE
from svdimg.faces.recognise.gallery import Gallery
from svdimg.faces.recognise.matcher import Embedding, Matcher
from svdimg.faces.similarity import Similarity
from svdimg.image.picture import check_size

_MAX_POSE_TERM = 5  # far beyond that of any face in its picture


def encode_gallery(gallery: Gallery) -> bytes:
    """Return the content of a gallery's `.npz` file."""
    arrays: dict[str, Any] = {
        "people": gallery.people,
        "size": gallery.size,
        "threshold": gallery.threshold,
        "owners": gallery.matcher.labels,
        "face_pattern": gallery.template,
    }
    describer = gallery.describer
    if not isinstance(describer, PixelDescriber):
        arrays["aligner"] = describer.aligner.update_matrices
    if isinstance(describer, FilterDescriber):
        arrays["filters"] = describer.filters
        if describer.usual_pose is not None:
            [arrays["pose"]] = as_corrections(describer.usual_pose[np.newaxis])
    if isinstance(gallery.matcher, Classifier):
        arrays["mean"] = gallery.matcher.mean
        arrays["weights"] = gallery.matcher.weights.astype(np.float16)
        arrays["rank"] = gallery.matcher.rank
    else:
        for index, embedding in enumerate(gallery.matcher.embeddings):
            arrays[f"mean_{index}"] = embedding.mean
            arrays[f"components_{index}"] = embedding.components
            arrays[f"gains_{index}"] = embedding.gains
            arrays[f"points_{index}"] = embedding.points
    return encode_archive("gallery", gallery.scale, gallery.detected, arrays)


def _decode_describer(archive: Archive, face_shape: tuple[int, ...]) -> Describer:
    """Return the describer that the keys of `archive` call for, for faces of `face_shape`."""
    aligner = decode_aligner(archive, face_shape)
    if aligner is None:
        return PixelDescriber()
    if "filters" not in archive.arrays:
        return EdgeDescriber(aligner)
    pose = None
    if "pose" in archive.arrays:
        pose = correct_pose(Similarity(), archive.get("pose", (4,), max_magnitude=_MAX_POSE_TERM))
    return FilterDescriber(aligner, archive.get("filters", FILTERS_SHAPE), pose)


def _decode_embedding(archive: Archive, index: int, length: int, point_count: int) -> Embedding:
    """Return embedding number `index`, the PCA of one kind of feature vector, from `archive`.

    It must take vectors of `length`, and hold `point_count` enrolled ones.
    """
    components = archive.get(f"components_{index}", (None, length))
    rank = len(components)
    return Embedding(
        mean=archive.get(f"mean_{index}", (length,)),
        components=components,
        gains=archive.get(f"gains_{index}", (rank,)),
        points=archive.get(f"points_{index}", (point_count, rank)),
    )


def _decode_matcher(archive: Archive, lengths: Sequence[int], labels: Array) -> Matcher:
    """Return the nearest-neighbour matcher in `archive`, for descriptors of these `lengths`."""
    is_textbook = len(lengths) == 1
    # The other method has a point for each face, and one for its mirror image.
    point_count = len(labels) if is_textbook else 2 * len(labels)
    embeddings = tuple(
        _decode_embedding(archive, index, length, point_count)
        for index, length in enumerate(lengths)
    )
    return Matcher(embeddings, labels, is_textbook)


def _decode_classifier(archive: Archive, length: int, labels: Array) -> Classifier:
    """Return the classifier in `archive`, for descriptors of that `length` in all."""
    return Classifier(
        mean=archive.get("mean", (length,)),
        weights=archive.get("weights", (int(labels[-1]) + 1, length)),
        labels=labels,
        rank=int(archive.get("rank", (), "iu")),
    )


def decode_gallery(archive: Archive) -> Gallery:
    """Return the gallery in `archive`, after checking that its arrays fit each other."""
    width, height = archive.get("size", (2,), "iu").tolist()
    check_size(width, height)
    people = archive.get("people", (None,), "U")
    # For each enrolled face, the index of its person.
    labels = archive.get("owners", (None,), "i")
    is_sorted = (np.diff(labels) >= 0).all()
    covers_everyone = np.array_equal(np.unique(labels), range(len(people)))
    if len(people) < 2 or not is_sorted or not covers_everyone:
        raise SvdimgError("damaged archive: its images and people do not match")

    describer = _decode_describer(archive, (height, width))
    # The descriptors of any face have the lengths that the arrays must have.
    blank = np.zeros((1, *working_shape((height, width))), np.float32)
    descriptors = describer.describe(blank)
    lengths = [kind.size for kind in descriptors]
    matcher: Classifier | Matcher
    if isinstance(describer, FilterDescriber):
        matcher = _decode_classifier(archive, sum(lengths), labels)
    else:
        matcher = _decode_matcher(archive, lengths, labels)
    return Gallery(
        people=tuple(people.tolist()),
        size=(width, height),
        threshold=float(archive.get("threshold", ())),
        matcher=matcher,
        describer=describer,
        template=archive.get("face_pattern", (edges_of(blank, descriptors).size,)),
        scale=archive.scale,
        detected=archive.detected,
    )
