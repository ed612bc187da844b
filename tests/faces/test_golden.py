"""Galleries of format version 3 give the answers that they gave when they were written.

Each is of images 1 to 3 of two people in sample_images/faces. The default one holds `filters` and a
`pose`, so it also pins the features, the aligner and the judge. The textbook one has rank 2.
"""

import json
from pathlib import Path

import pytest

import svdimg
from tests.helpers import SAMPLES

GOLDEN = Path(__file__).parents[1] / "codec/golden/version-3"


@pytest.mark.parametrize(
    ("name", "features"), [("gallery", "gradients"), ("gallery-pixels", "pixels")]
)
def test_a_gallery_of_version_3_gives_what_it_gave(name, features):
    expected = json.loads((GOLDEN / "faces.json").read_text())[name]
    path = GOLDEN / f"{name}.npz"
    gallery = svdimg.load_gallery(path)
    assert svdimg.info(path)["version"] == 3
    assert (gallery.features, gallery.people) == (features, ("s5", "s6"))
    assert gallery.threshold == pytest.approx(expected["threshold"], abs=1e-4)
    for probe, stored in expected["matches"].items():
        [match] = gallery.identify(SAMPLES / "faces" / probe)
        assert match.person == stored["person"]
        assert dict(match.ranking) == pytest.approx(stored["scores"], abs=2e-3)
