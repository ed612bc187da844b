"""Made-up strangers, from which a small gallery learns what its people do not look like.

Among a few people, a beard or glasses would be enough to tell one from the rest, and any stranger
who has them would get that name. Each face of the cohort is the average of a dozen faces that are
alike, so it is nobody's. benchmarks/training/fit_cohort.py makes them, into cohort.npz.
"""

from functools import cache
from importlib.resources import files

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.faces.similarity import Similarity, warp_images


@cache
def _load_cohort() -> tuple[Array, Similarity]:
    """Load the cohort's faces (N, side, side), and their pose in their normalised coordinates."""
    with files(__package__).joinpath("cohort.npz").open("rb") as file, np.load(file) as archive:
        return archive["faces"], Similarity(archive["scale"], translation=archive["translation"])


def cohort_faces(pose: Similarity, shape: tuple[int, ...]) -> Array:
    """Return the cohort as thumbnails (N, *shape), with each face at the normalised `pose`."""
    faces, own_pose = _load_cohort()
    warps = own_pose @ pose.inverse() @ Similarity(scale=np.ones(len(faces)))
    return warp_images(faces, warps, output_shape=shape)
