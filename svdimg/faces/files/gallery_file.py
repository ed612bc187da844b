"""A gallery as an `.npz` archive."""

from dataclasses import asdict
from typing import Any

import numpy as np

from svdimg.errors import SvdimgError
from svdimg.faces.features import working_shape
from svdimg.faces.files.archive import Archive, encode_archive
from svdimg.faces.files.model_file import aligner_from
from svdimg.faces.recognise.gallery import Enrolment, Matcher
from svdimg.faces.recognise.views import View, description_lengths
from svdimg.image.picture import check_size


def encode_gallery(gallery: Enrolment) -> bytes:
    arrays: dict[str, Any] = {
        "people": gallery.people,
        "size": gallery.size,
        "threshold": gallery.threshold,
        "owners": gallery.matcher.owners,
        "face_pattern": gallery.face_pattern,
    }
    if gallery.aligner:
        arrays["aligner"] = gallery.aligner.solvers
    for index, view in enumerate(gallery.matcher.views):
        arrays |= {f"{name}_{index}": values for name, values in asdict(view).items()}
    return encode_archive("gallery", gallery.scale, gallery.detected, arrays)


def _view(archive: Archive, index: int, length: int, points: int) -> View:
    components = archive.get(f"components_{index}", (None, length))
    return View(
        archive.get(f"mean_{index}", (length,)),
        components,
        archive.get(f"gains_{index}", (len(components),)),
        archive.get(f"points_{index}", (points, len(components))),
    )


def gallery_from(archive: Archive) -> Enrolment:
    width, height = archive.get("size", (2,), "iu").tolist()
    check_size(width, height)
    people, owners = archive.get("people", (None,), "U"), archive.get("owners", (None,), "i")
    in_order = (np.diff(owners) >= 0).all() and np.array_equal(
        np.unique(owners), range(len(people))
    )
    if len(people) < 2 or not in_order:
        raise SvdimgError("damaged archive: its images and people do not match")
    aligner = aligner_from(archive, (height, width))
    maps, pixels = description_lengths(working_shape((height, width)))
    lengths, copies = ((maps, maps, pixels), 2) if aligner else ((pixels,), 1)
    views = (_view(archive, i, length, copies * len(owners)) for i, length in enumerate(lengths))
    matcher = Matcher(tuple(views), owners, is_textbook=aligner is None)
    threshold, pattern = float(archive.get("threshold", ())), archive.get("face_pattern", (maps,))
    names, size = tuple(people.tolist()), (width, height)
    return Enrolment(
        names, size, threshold, matcher, aligner, pattern, archive.scale, archive.detected
    )
