"""A set of faces that has been read."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Generic, TypeVar

from svdimg._shared.arrays import Array, Rows
from svdimg._shared.units import count_text
from svdimg.errors import SvdimgError
from svdimg.faces.dataset.people import infer_people
from svdimg.faces.detect.cropper import FaceCropper

Faces = TypeVar("Faces", bound=Rows)


@dataclass(frozen=True, eq=False, repr=False)
class FaceFolder(Generic[Faces]):
    """A set of gray faces of one size and type, and the files that they came from.

    Attributes
    ----------
    faces : ndarray (N, H, W)
        In the pictures' own type and units.
    paths, people : list of str
        The file and the person of each face. They are empty if the faces came from no folder.
    root : str
        The folder.
    skipped : list of str
        The folder's other files.
    detected : bool
        Whether it is a set of photos, out of which all the faces were cut.
    cut_out : tuple of int
        Which of the faces were cut out of photos. In a set of cropped faces, that is a few at most.
    """

    faces: Faces
    paths: list[str] = field(default_factory=list)
    root: str = ""
    skipped: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    detected: bool = False
    cut_out: tuple[int, ...] = ()
    all_faces: bool = False  # whether every face of a photo was taken
    left_out: int = 0  # the photos' other faces, if they were counted
    person_level: int | None = None
    # The name of each picture with no face, by its place among all the pictures that were read.
    faceless: dict[int, str] = field(default_factory=dict)
    # In a test set, the `FaceCrop.coverage` of each face that has one, by the face's index.
    coverages: dict[int, Array] = field(default_factory=dict)

    def __repr__(self) -> str:
        """Return the folder's name, and the number and size of its faces."""
        count, height, width = self.faces.shape
        return f"<FaceFolder {self.root!r}: {count_text(count, 'face')} of {width}x{height}>"

    @property
    def size(self) -> tuple[int, int]:
        """Return the width and height of a face."""
        return self.faces.shape[2], self.faces.shape[1]

    @property
    def source(self) -> str:
        """Return the path of the one photo that all the faces came from, or else of the folder."""
        return self.paths[0] if len(set(self.paths)) == 1 else self.root

    def is_cut_like(self, cropper: FaceCropper) -> bool:
        """Say whether the faces were read as those of `cropper` were, and so need no new cut."""
        return self.detected == cropper.detected and self.size == cropper.size

    @cached_property
    def _inferred_people(self) -> tuple[list[str], list[str]]:
        """Return what `infer_people` makes of the paths, which takes a while for a large set."""
        return infer_people(self.paths, self.root, self.person_level)

    @property
    def people(self) -> list[str]:
        """Return the person of each face, by the folder's layout."""
        people, _ = self.people_and_notices()
        return people

    def people_and_notices(self) -> tuple[list[str], list[str]]:
        """Return the person of each face, and notices if the layout can be read in another way."""
        people, notices = self._inferred_people
        return list(people), list(notices)

    def name_faces(self, people: Sequence[str] | None) -> tuple[list[str], list[str]]:
        """Return the person of each face, and notices, for recognition.

        `people` has a name for each face, or for each picture, with or without a face. If it is
        None, the folder's layout gives the names.
        """
        if people is None:
            if not self.paths:
                raise SvdimgError("these faces come from no folder, so `people` must name them")
            names, notices = self.people_and_notices()
            if len(set(names)) == len(names):
                notices.append(
                    "each image is a person of its own; for several of one, use a folder each"
                )
            return names, notices

        names = [str(name) for name in people]
        if len(names) == len(self.faces):
            return names, []
        picture_count = len(self.faces) + len(self.faceless)
        if len(names) != picture_count:
            raise SvdimgError(f"there are {picture_count} faces but {len(names)} names")
        return [name for index, name in enumerate(names) if index not in self.faceless], []

    def name_faceless(self, people: Sequence[str] | None) -> list[str] | None:
        """Return the person of each picture with no face, or None if `people` leaves those out.

        `people` is as for `name_faces`.
        """
        if not self.faceless:
            return []
        if people is None:
            paths = [*self.paths, *self.faceless.values()]
            names, _ = infer_people(paths, self.root, self.person_level)
            return names[len(self.paths) :]
        if len(people) == len(self.faces):
            return None
        return [str(people[index]) for index in self.faceless]
