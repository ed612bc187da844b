"""Converts between a gallery and the arrays of its `.npz` archive."""

from typing import Any

import numpy as np

from svdimg.errors import SvdimgError
from svdimg.faces.features import working_shape
from svdimg.faces.files.archive import Archive, encode_archive
from svdimg.faces.files.model_file import decode_aligner
from svdimg.faces.recognise.descriptors import descriptor_lengths
from svdimg.faces.recognise.gallery import Gallery
from svdimg.faces.recognise.matcher import Embedding, Matcher
from svdimg.image.picture import check_size


def encode_gallery(gallery: Gallery) -> bytes:
    """Return the content of a gallery's `.npz` file."""
    arrays: dict[str, Any] = {
        "people": gallery.people,
        "size": gallery.size,
        "threshold": gallery.threshold,
        "owners": gallery.matcher.labels,
        "face_pattern": gallery.template,
    }
    if gallery.aligner:
        arrays["aligner"] = gallery.aligner.update_matrices
    for index, embedding in enumerate(gallery.matcher.embeddings):
        arrays[f"mean_{index}"] = embedding.mean
        arrays[f"components_{index}"] = embedding.components
        arrays[f"gains_{index}"] = embedding.gains
        arrays[f"points_{index}"] = embedding.points
    return encode_archive("gallery", gallery.scale, gallery.detected, arrays)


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

    aligner = decode_aligner(archive, (height, width))
    histogram_length, pixel_count = descriptor_lengths(working_shape((height, width)))
    if aligner:
        # The gradient histograms, the same after alignment, and the local contrast.
        lengths = [histogram_length, histogram_length, pixel_count]
        point_count = 2 * len(labels)  # each face and its mirror image
    else:  # the textbook method compares only the pixels
        lengths = [pixel_count]
        point_count = len(labels)
    embeddings = tuple(
        _decode_embedding(archive, index, length, point_count)
        for index, length in enumerate(lengths)
    )
    return Gallery(
        people=tuple(people.tolist()),
        size=(width, height),
        threshold=float(archive.get("threshold", ())),
        matcher=Matcher(embeddings, labels, is_textbook=aligner is None),
        aligner=aligner,
        template=archive.get("face_pattern", (histogram_length,)),
        scale=archive.scale,
        detected=archive.detected,
    )
