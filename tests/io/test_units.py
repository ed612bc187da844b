"""The size of a pixel and the meaning of a value, in each way that a TIFF states them."""

from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile

import svdimg
from tests.helpers import load

pytestmark = pytest.mark.usefixtures("here")
GDAL_METADATA = 42112
GDAL_NO_DATA = 42113
ORIENTATION = 274


@pytest.fixture
def gray(small):
    """Return a small 8-bit gray picture."""
    return small[..., 1].copy()


def text_tag(number, text):
    """Return tifffile's `extratags` for one tag that holds `text`."""
    return [(number, "s", 0, text, True)]


def gdal_items(scale, owner):
    """Return `extratags` for GDAL's metadata, with a scale of values and an owner."""
    items = f'<Item name="OWNER">{owner}</Item><Item name="SCALE" role="scale">{scale}</Item>'
    return text_tag(GDAL_METADATA, f"<GDALMetadata>{items}</GDALMetadata>")


@pytest.mark.parametrize("spelling", ["µm".encode(), "µm\n".encode("latin-1")])
def test_micrometres_are_written_as_imagej_spells_them(cli, gray, spelling):
    tifffile.imwrite("in.tif", gray, imagej=True, resolution=(3, 3), metadata={"unit": "xxm"})
    Path("in.tif").write_bytes(Path("in.tif").read_bytes().replace(b"xxm", spelling))
    cli("compress in.tif -r 3 -o out.tif")
    assert b"unit=\\u00B5m\n" in Path("out.tif").read_bytes()


@pytest.mark.parametrize(
    ("count", "options"),
    [
        (1e8, {}),
        (0.5, {}),
        (1.234, {}),
        (100 / 2.54, {"imagej": True, "metadata": {"unit": "cm"}}),
    ],
)
def test_pixels_to_the_centimetre_survive_at_any_size(cli, gray, count, options):
    tifffile.imwrite("in.tif", gray, resolution=(count, count), resolutionunit=3, **options)
    cli("compress in.tif")
    cli("decompress in.svd")
    with tifffile.TiffFile("in.decoded.tif") as file:
        assert file.pages[0].resolution == pytest.approx((count, count))
        assert file.pages[0].resolutionunit == 3


@pytest.mark.parametrize("unit", ["NONE", "INCH"])
def test_a_turn_swaps_the_sides_of_a_pixel(cli, gray, unit):
    turned = [(ORIENTATION, "H", 1, 6, True)]
    sizes = {"PhysicalSizeX": 2.0, "PhysicalSizeY": 1.0}
    options = {"resolution": (100, 200), "resolutionunit": unit, "extratags": turned}
    tifffile.imwrite("in.ome.tif", gray, metadata=sizes, **options)
    cli("compress in.ome.tif -r 3 -o out.tif")
    with tifffile.TiffFile("out.tif") as file:
        assert (file.pages[0].shape, file.pages[0].resolution) == ((60, 40), (200, 100))
        assert 'PhysicalSizeX="1.0"' in file.ome_metadata


@pytest.mark.parametrize(
    ("options", "stated"),
    [
        ({"ome": True, "metadata": {"PhysicalSizeX": 0.3}}, 'PhysicalSizeX="0.3"'),
        ({"imagej": True, "metadata": {"unit": "um"}}, "unit=um"),
    ],
)
def test_a_folder_of_calibrated_frames_gives_a_calibrated_stack(cli, gray, options, stated):
    Path("frames").mkdir()
    for number in (1, 2, 3):
        tifffile.imwrite(f"frames/{number}.tif", gray // number, **options)
    cli("stack frames -r 1 -o out.tif")
    with tifffile.TiffFile("out.tif") as file:
        assert (file.series[0].axes, stated in file.pages[0].description) == ("TYX", True)


def test_units_that_ome_cannot_hold_survive_a_second_run(cli, rng):
    with tifffile.TiffWriter("wells.ome.tif") as file:
        for well in rng.random((2, 5, 8, 9)):
            file.write(well, metadata={"axes": "TYX", "PhysicalSizeX": 0.3})
    cli("stack wells.ome.tif -r 2 -o once.tif")
    cli("stack once.tif -r 1 -o twice.tif")
    with tifffile.TiffFile("twice.tif") as file:
        assert file.shaped_metadata[0]["PhysicalSizeX"] == 0.3


def test_a_slice_keeps_its_name_and_not_its_patient(cli, gray):
    labels = [f"IM{number}\n0010,0010 Patient's Name: SECRET" for number in (1, 2)]
    metadata = {"axes": "ZYX", "Labels": labels}
    tifffile.imwrite("in.tif", np.stack([gray, gray // 2]), imagej=True, metadata=metadata)
    cli("stack in.tif -r 1 -o out.tif")
    with tifffile.TiffFile("out.tif") as file:
        assert file.imagej_metadata["Labels"] == ["IM1", "IM2"]


def test_metadata_none_keeps_gdals_scale_and_not_its_notes(cli, gray):
    tifffile.imwrite("in.tif", gray, extratags=gdal_items(0.02, "SECRET"))
    cli("compress in.tif --metadata none -o out.tif")
    written = Path("out.tif").read_bytes()
    assert (b'role="scale">0.02<' in written, b"SECRET" in written) == (True, False)


@pytest.mark.parametrize(
    ("tags", "cause"),
    [
        (gdal_items(1, "Bob"), None),
        (gdal_items(2, "Ann"), "another scale"),
        (gdal_items(1, "Ann") + text_tag(GDAL_NO_DATA, "7"), "another no-data"),
    ],
)
def test_frames_must_agree_on_what_their_values_mean(cli, gray, tags, cause):
    Path("frames").mkdir()
    tifffile.imwrite("frames/1.tif", gray, extratags=gdal_items(1, "Ann"))
    tifffile.imwrite("frames/2.tif", gray // 2, extratags=tags)
    assert (cause or "2 frames") in cli("stack frames -r 1", status=1 if cause else 0).stderr


def test_imagejs_tint_is_not_taken_for_the_values(gray, rng):
    green = np.outer([0, 257, 0], range(256)).astype("u2")
    tifffile.imwrite("tinted.tif", gray, imagej=True, colormap=green)
    with pytest.warns(UserWarning, match="lookup table"):
        assert np.array_equal(svdimg.read_image("tinted.tif"), gray)
    palette = rng.integers(0, 256, (3, 256), "u2") * 256
    tifffile.imwrite("indexed.tif", gray, imagej=True, colormap=palette)
    assert np.array_equal(svdimg.read_image("indexed.tif"), load("indexed.tif", "RGB"))


def test_a_palettes_no_data_is_an_index_and_not_a_level():
    classes = np.arange(48, dtype="u1").reshape(6, 8) % 3
    palette = np.zeros((3, 256), "u2")
    palette[:, :3] = 65535 * np.eye(3)
    tifffile.imwrite("map.tif", classes, colormap=palette, extratags=text_tag(GDAL_NO_DATA, "0"))
    colours = np.array([[255, 0, 0, 0], [0, 255, 0, 255], [0, 0, 255, 255]])
    assert svdimg.read_image("map.tif").tolist() == colours[classes].tolist()


@pytest.mark.parametrize("channels", [2, 4])
@pytest.mark.parametrize("name", ["in.tif", "in.jp2"])
def test_opaque_at_12_bits_stays_opaque(small, name, channels):
    colour = small[..., : channels - 1] * np.uint16(16)
    values = np.dstack([colour, np.full(small.shape[:2], 4095, "u2")])
    if name == "in.jp2":
        data = imagecodecs.jpeg2k_encode(values, bitspersample=12, codecformat="jp2")
        Path(name).write_bytes(data)
    else:
        kind = {"photometric": "rgb" if channels == 4 else "minisblack", "extrasamples": [2]}
        tifffile.imwrite(name, values, bitspersample=12, planarconfig="contig", **kind)
    read = svdimg.read_image(name)
    assert np.array_equal(read[..., :-1], colour)
    assert (read[..., -1] == 65535).all()


@pytest.mark.parametrize(("name", "dtype"), [("in.npy", "u1"), ("in.tif", "f4")])
def test_a_stack_of_equal_channels_keeps_its_shape(gray, name, dtype):
    frames = np.stack([np.dstack([gray // number] * 3) for number in (1, 2)]).astype(dtype)
    np.save("in.npy", frames)
    tifffile.imwrite("in.tif", frames, photometric="rgb")
    assert svdimg.stack(name, rank=1).frames.shape == frames.shape


def test_hundredths_show_that_names_hold_decimals():
    Path("frames").mkdir()
    for time in ("0.05", "0.10", "0.5"):
        np.save(f"frames/t_{time}.npy", np.full((5, 5), float(time)))
    assert svdimg.stack("frames", rank=1).frames[:, 0, 0] == pytest.approx([0.05, 0.1, 0.5])


def test_what_is_missing_is_black_in_a_format_that_cannot_mark_it(cli, gray):
    values = gray.astype("i2")
    values[:4] = 9999
    tifffile.imwrite("in.tif", values, extratags=text_tag(GDAL_NO_DATA, "9999"))
    assert "what is missing 0" in cli("compress in.tif -r 9 -o out.png").stderr
    assert not load("out.png")[:4].any()


def test_gray_is_missing_where_any_channel_is(small):
    values = small.astype("f4")
    values[1, 2, 0] = np.nan
    values[3, 4, 2] = np.nan
    assert np.argwhere(np.isnan(svdimg.read_image(values, gray=True))).tolist() == [[1, 2], [3, 4]]
