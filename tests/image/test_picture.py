import numpy as np
import pytest
from matplotlib.figure import Figure

from svdimg import Picture

PIXELS = np.arange(36, dtype=np.uint8).reshape(3, 4, 3)


def test_numpy_takes_a_picture_and_copies_only_when_asked():
    picture = Picture(PIXELS)
    assert np.asarray(picture) is PIXELS
    assert np.array_equal(np.array(picture), PIXELS)
    assert not np.shares_memory(np.array(picture), PIXELS)
    assert picture.__array__(np.float32).dtype == np.float32
    with pytest.raises(ValueError, match="copy"):
        np.asarray(picture, dtype=float, copy=False)


def test_matplotlib_shows_a_picture():
    shown = Figure().subplots().imshow(Picture(PIXELS))
    assert np.array_equal(shown.get_array(), PIXELS)
