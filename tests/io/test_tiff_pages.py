"""A TIFF's pages are read in order and by their own tags, and none may be missing."""

import logging
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

import svdimg
from tests.helpers import SWAPPED

pytestmark = pytest.mark.usefixtures("here")
OME = '<?xml version="1.0"?><OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06"{}</OME>'
BINARY_ONLY = OME.format('><BinaryOnly MetadataFile="a.companion.ome"/>')


def frames_of(path):
    """Return the frames as `stack` reads them."""
    return svdimg.stack(path, rank=0).original.pixels


def write_pages(pages):
    """Write pages.tif from pairs of values and tifffile's options."""
    with tifffile.TiffWriter("pages.tif") as file:
        for values, options in pages:
            file.write(values, metadata=None, **options)


def ome_of_planes(count, own, is_spread=True):
    """Return the OME-XML of a time series of 9x8 planes, each in a file of its own or not."""
    places = "".join(
        f'<TiffData FirstT="{n}" IFD="0" PlaneCount="1">'
        f'<UUID FileName="t{n}.ome.tif">urn:uuid:{n}</UUID></TiffData>'
        for n in range(count)
    )
    return OME.format(
        f' UUID="urn:uuid:{own}"><Image ID="Image:0"><Pixels ID="Pixels:0" DimensionOrder="XYCZT"'
        f' Type="uint8" SizeX="9" SizeY="8" SizeC="1" SizeZ="1" SizeT="{count}"'
        f' PhysicalSizeX="0.25">{places if is_spread else "<TiffData/>"}</Pixels></Image>'
    )


@pytest.fixture
def movie(rng):
    """Return twelve small frames of noise."""
    return rng.integers(0, 256, (12, 8, 9), "u1")


def test_each_page_has_its_own_palette(photo):
    pages = [Image.fromarray(photo[:20, 50 * n :][:, :30]).quantize(16) for n in range(9)]
    pages[0].save("pages.tif", save_all=True, append_images=pages[1:])
    assert np.array_equal(frames_of("pages.tif"), [page.convert("RGB") for page in pages])


@pytest.mark.parametrize("odd_ones", [(1, 3, 5), (3,)])
@pytest.mark.parametrize("odd", [{"compression": "lzw"}, {"rowsperstrip": 2}, {"tile": (16, 16)}])
def test_pages_that_are_stored_differently_keep_their_order(movie, odd_ones, odd):
    write_pages((frame, odd if n in odd_ones else {}) for n, frame in enumerate(movie))
    assert np.array_equal(frames_of("pages.tif"), movie)


def test_each_page_has_its_own_colour_model_and_orientation(small):
    gray = small[..., 0]
    turned = {"extratags": [(274, "H", 1, 6, True)]}
    write_pages(
        [
            (gray, {}),
            (255 - gray, {"photometric": "miniswhite"}),
            (np.rot90(small), turned),
            (gray > 99, {"photometric": "minisblack"}),
        ]
    )
    as_colour = np.dstack([gray] * 3)
    expected = [as_colour, as_colour, small, (as_colour > 99) * 255]
    assert np.array_equal(frames_of("pages.tif"), expected)


def test_each_page_has_its_own_profile(small):
    write_pages([(small, {}), (small[..., ::-1], {"iccprofile": SWAPPED})])
    assert np.abs(frames_of("pages.tif").astype(int) - small).max() <= 1


def test_a_smaller_page_is_a_further_picture_unless_it_is_marked_as_a_thumbnail(small):
    odd = small[:39, :59]
    write_pages([(odd, {}), (odd[::2, ::2], {"subfiletype": 1})])
    assert not svdimg.read_picture("pages.tif").notices
    write_pages([(odd, {}), (odd[::2, ::2], {})])
    picture = svdimg.read_picture("pages.tif")
    assert np.array_equal(picture.pixels, odd)
    assert picture.extras == ("its smaller pages were taken for previews",)


def test_an_ome_file_whose_metadata_is_elsewhere_is_a_plain_tiff(movie):
    tifffile.imwrite("one.ome.tif", movie[0], description=BINARY_ONLY, metadata=None)
    tifffile.imwrite("all.ome.tif", movie, description=BINARY_ONLY, metadata=None)
    assert np.array_equal(svdimg.read_image("one.ome.tif"), movie[0])
    assert b"OME" not in svdimg.read_picture("one.ome.tif", metadata="all").metadata.exif
    assert np.array_equal(frames_of("all.ome.tif"), movie)


@pytest.mark.parametrize("is_repeated", [True, False])
def test_a_folder_of_ome_planes_is_a_stack(cli, movie, is_repeated):
    Path("set").mkdir()
    for n, frame in enumerate(movie):
        xml = ome_of_planes(len(movie), n) if is_repeated or n == 0 else BINARY_ONLY
        tifffile.imwrite(f"set/t{n}.ome.tif", frame, description=xml, metadata=None)
    assert np.array_equal(svdimg.read_image("set/t0.ome.tif"), movie[0])
    cli("stack set -e 1")
    with tifffile.TiffFile("set.lowrank.tif") as file:
        assert np.array_equal(file.asarray(), movie)
        assert 'PhysicalSizeX="0.25"' in file.ome_metadata


@pytest.mark.parametrize(
    "damage", ["cut", "cut imagej", "cut ome", "few pages", "few ome planes", "few strips"]
)
def test_damage_is_found_though_the_host_has_turned_logging_off(movie, damage):
    path = Path("pages.tif")
    if damage == "cut":
        write_pages((frame, {}) for frame in movie)
    elif damage.startswith("cut"):
        tifffile.imwrite(path, movie, **{damage.split()[1]: True})
    elif damage == "few pages":
        described = {"description": '{"shape": [20, 8, 9]}', "metadata": None}
        tifffile.imwrite(path, movie, compression="zlib", **described)
    elif damage == "few ome planes":
        tifffile.imwrite(path, movie, description=ome_of_planes(20, 0, False), metadata=None)
    else:
        write_pages((frame, {"rowsperstrip": 2, "compression": "zlib"}) for frame in movie)
        with tifffile.TiffFile(path, mode="r+") as file:
            page = file.pages[5].aspage()
            page.tags["StripOffsets"].overwrite(page.dataoffsets[:3])
    if damage.startswith("cut"):
        path.write_bytes(path.read_bytes()[:1000])
    logging.disable()
    try:
        with pytest.raises(svdimg.SvdimgError, match="damaged"):
            frames_of(path)
    finally:
        logging.disable(logging.NOTSET)


@pytest.mark.parametrize("options", [{}, {"compression": "lzw"}, {"tile": (16, 16)}])
@pytest.mark.parametrize("share", [0.5, 0.98])
def test_pixels_that_are_cut_short_are_never_padded(rng, caplog, options, share):
    write_pages([(rng.integers(0, 256, (64, 64), "u1"), {"rowsperstrip": 16} | options)])
    data = Path("pages.tif").read_bytes()
    Path("pages.tif").write_bytes(data[: int(share * len(data))])
    with pytest.raises(svdimg.SvdimgError, match="damaged"):
        svdimg.read_image("pages.tif")
    assert not caplog.records


def test_a_page_that_has_lost_its_height_is_a_missing_frame(movie):
    tifffile.imwrite("a.ome.tif", movie, metadata={"axes": "TYX"})
    with tifffile.TiffFile("a.ome.tif", mode="r+") as file:
        file.pages[1].aspage().tags["ImageLength"].overwrite(0)
    with pytest.raises(svdimg.SvdimgError, match="only 11 of its 12 frames"):
        frames_of("a.ome.tif")
