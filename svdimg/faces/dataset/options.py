"""The options that say how a set of pictures becomes faces."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeAlias

from svdimg._shared.choices import DEFAULT_DETECT, Detect, check_choice
from svdimg.errors import SvdimgError
from svdimg.faces.detect.cropper import FaceCropper
from svdimg.image.picture import check_size

Size: TypeAlias = tuple[int, int]  # width and height


@dataclass(frozen=True, eq=False)
class FaceLoadOptions:
    """The `size`, `detect`, `person_level` and `all_faces` of `read_faces`, checked."""

    size: Size | None = None
    detect: Detect = DEFAULT_DETECT
    person_level: int | None = None
    all_faces: bool = False
    counts_left_out: bool = False  # whether to search each photo for other faces, which takes time
    # For a test set: the gallery's cropper, which then frames each picture as `identify` would.
    probe_cropper: FaceCropper | None = None

    def __post_init__(self) -> None:
        """Refuse options that make no sense."""
        check_choice("detect", self.detect, Detect)
        if self.all_faces and self.detect == "never":
            raise SvdimgError("`all_faces` cuts faces out of photos, which `detect=never` forbids")
        if self.size:
            check_size(*self.size)
        if self.person_level is not None and self.person_level < 1:
            raise SvdimgError(f"`person_level` must be 1 or more, not {self.person_level}")
