"""Makes svdimg/faces/recognise/cohort.npz: fit_cohort.py LFW.

The faces of LFW's people with the fewest images are aligned and clustered by their edges. The mean
of each cluster is one face of the cohort. No benchmark measures on those people.
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.cluster import KMeans

from svdimg.faces.detect.network import correct_crops
from svdimg.faces.features import edge_features, to_working_size
from svdimg.faces.recognise import cohort
from svdimg.faces.recognise.descriptors import find_usual_pose
from svdimg.faces.similarity import warp_images

MAX_IMAGES = 10  # of a person who is used
CLUSTERS = 110
MIN_PEOPLE_PER_CLUSTER = 4  # so that no face of the cohort is somebody's


def main(lfw: Path) -> None:
    """Cluster the faces, and replace cohort.npz."""
    people = [sorted(person.iterdir()) for person in sorted((lfw / "people").iterdir())]
    paths = [path for own in people if len(own) <= MAX_IMAGES for path in own]
    names = np.array([path.parent.name for path in paths])
    thumbnails = to_working_size(np.array([Image.open(path).convert("L") for path in paths]))
    pose = find_usual_pose(thumbnails)
    aligned = warp_images(thumbnails, correct_crops(thumbnails, pose) @ pose.inverse())
    clusters = KMeans(CLUSTERS, n_init=3, random_state=0).fit_predict(edge_features(aligned))
    members = [clusters == cluster for cluster in range(CLUSTERS)]
    faces = [
        aligned[is_member].mean(axis=0)
        for is_member in members
        if len(set(names[is_member])) >= MIN_PEOPLE_PER_CLUSTER
    ]
    print(len(faces), "faces from", len(paths))
    np.savez_compressed(
        Path(cohort.__file__).with_name("cohort.npz"),
        faces=np.rint(faces).astype(np.uint8),
        scale=pose.scale,
        translation=pose.translation,
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
