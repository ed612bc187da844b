"""The library takes what a notebook has, and agrees with the command."""

import io
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import svdimg
from tests.helpers import SWAPPED, lapack_psnr, load, plain_psnr, save, true_psnr


@pytest.fixture(params=["photo.jpg", "palette.png", "print.jpg", "turned.jpg", "wide.png"])
def awkward(request, here):
    image, exif = Image.open("photo.jpg"), Image.Exif()
    exif.update({274: 6, 315: "Ann"})
    image.quantize().save("palette.png")
    image.convert("CMYK").save("print.jpg")
    image.save("turned.jpg", exif=exif)
    image.save("wide.png", icc_profile=SWAPPED)
    return request.param


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        ("--energy 0.9", {"energy": 0.9}),
        ("", {}),
        ("-r 9 --gray --metadata none", {"rank": 9, "gray": True, "metadata": "none"}),
    ],
)
def test_a_path_and_a_pillow_image_give_the_commands_bytes(cli, awkward, flags, keywords):
    cli(f"compress {awkward} {flags} -o out.svd")
    for image in (awkward, Path(awkward), Image.open(awkward)):
        assert svdimg.compress(image, **keywords).data == Path("out.svd").read_bytes()


def test_a_palette_is_taken_as_its_colours(here):
    Image.open("photo.jpg").quantize().save("palette.png")
    low = svdimg.approximate(Image.open("palette.png"), rank=50)
    assert low.psnr == pytest.approx(lapack_psnr(load("palette.png", "RGB"), 50), abs=0.01)


CALLS = {
    "approximate": lambda image: svdimg.approximate(image, rank=4).pixels,
    "progression": lambda image: svdimg.progression(image, [2, 4])[1].pixels,
    "svd": lambda image: svdimg.svd(image, rank=4).right,
    "spectrum": lambda image: svdimg.spectrum(image).singular_values,
    "denoise": lambda image: svdimg.denoise(image, noise=5).pixels,
    "inpaint": lambda image: svdimg.inpaint(image, np.eye(40, 60)),
    "psnr": lambda image: svdimg.psnr(image, np.zeros((40, 60, 3), "u1")),
    "stack": lambda image: svdimg.stack([image, np.zeros((40, 60, 3), "u1")], rank=1).frames,
    "read_image": svdimg.read_image,
}


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.usefixtures("here")
def test_every_function_takes_every_form_of_an_image(name, small):
    save("small.png", small)
    expected = CALLS[name](small)
    for image in ("small.png", Image.open("small.png"), svdimg.read_picture(small), small.tolist()):
        assert np.array_equal(CALLS[name](image), expected)


def test_faces_are_taken_as_folders_paths_and_pillow_images(face_folder):
    folder, path = svdimg.read_faces("faces"), "faces/s6/3.png"
    expected = svdimg.eigenfaces(folder.faces, rank=5).reconstruct(load(path)).pixels
    for faces in ("faces", folder, folder.paths, [Image.open(each) for each in folder.paths]):
        model = svdimg.eigenfaces(faces, rank=5)
        assert np.array_equal(model.reconstruct(path).pixels, expected)
    for face in (Image.open(path), load(path, "RGB")):
        assert np.array_equal(model.reconstruct(face, rank=5).pixels, expected)
    gallery = svdimg.enroll(face_folder, features="pixels")
    for probe in (path, Image.open(path).resize((184, 224)), [path], load(path, "RGB")):
        assert [match.person for match in gallery.identify(probe)] == ["s6"]
    assert {match.person for match in gallery.identify("faces/s5")} == {"s5"}


def test_evaluate_takes_a_folder_that_was_read_as_its_test(face_folder):
    for person in ("s5", "s6"):
        Path("test", person).mkdir(parents=True)
        (face_folder / person / "1.png").rename(f"test/{person}/1.png")
    train = svdimg.read_faces("faces")
    for test in (svdimg.read_faces("test"), "test"):
        result = svdimg.evaluate(train.faces, train.people, test)
        assert (result.tested, result.accuracy) == (2, 1)


@pytest.mark.parametrize(("gain", "offset"), [(1 / 255, 0), (0.01, -1), (1e-9, 0), (1, 1e6)])
def test_the_psnr_of_floats_does_not_depend_on_their_scale(camera, rng, gain, offset):
    noisy = camera + rng.normal(0, 10, camera.shape)
    first, second = camera * gain + offset, noisy * gain + offset
    assert svdimg.psnr(first, second) == pytest.approx(true_psnr(first, second))
    assert svdimg.psnr(first, second, peak=255 * gain) == pytest.approx(plain_psnr(camera, noisy))
    with pytest.raises(svdimg.SvdimgError, match="peak"):
        svdimg.psnr(first, second, peak=0)


def test_a_gray_file_of_three_channels_can_be_compared_with_its_array(here, camera):
    save("gray.png", array := np.dstack([camera[:30, :40]] * 3))
    assert svdimg.psnr("gray.png", array) == svdimg.psnr(array, "gray.png") == np.inf


def test_progression_agrees_with_lapack(photo):
    image = photo[:90, :120]
    stages = svdimg.progression(image, [1, 7, 999])
    assert [stage.rank for stage in stages] == [1, 7, 90]
    assert plain_psnr(image, stages[1].pixels) == pytest.approx(lapack_psnr(image, 7), abs=0.01)
    assert svdimg.progression(image, energy=0.8)[-1].rank == svdimg.svd(image, energy=0.8).rank


def test_results_are_exported_print_briefly_and_show_their_picture(faces, small):
    model, names = svdimg.eigenfaces(faces[:9]), ["a"] * 10 + ["b"] * 10
    gallery = svdimg.enroll(faces[:20], names)
    with_pictures = [
        svdimg.compress(small),
        svdimg.decompress_picture(svdimg.compress(small)),
        svdimg.approximate(small / 255),
        svdimg.progression(small)[-1],
        svdimg.denoise(small, noise=3),
        svdimg.inpaint_picture(small, np.eye(40, 60)),
        svdimg.stack(faces[:4], rank=2),
        model,
        model.reconstruct(faces[0]),
    ]
    others = [
        svdimg.svd(small),
        svdimg.spectrum(small),
        svdimg.read_picture(small),
        gallery,
        gallery.identify(faces[0])[0],
        svdimg.evaluate(faces[:20], names, features="pixels"),
        svdimg.table_pca(small[..., 0]),
        svdimg.complete(small[:8, :5, 0], rank=1),
    ]
    for result in with_pictures + others:
        assert getattr(svdimg, type(result).__name__) is type(result)
        assert re.fullmatch(r".{20,100}", repr(result))
    for result in with_pictures:
        shown = load(io.BytesIO(result._repr_png_()))
        expected = model.mean if result is model else result.pixels
        expected = expected[0] if isinstance(result, svdimg.LowRankStack) else expected
        assert np.corrcoef(shown.ravel(), expected.ravel())[0, 1] > 0.99


def test_an_unknown_keyword_is_a_type_error(small):
    for function in (svdimg.compress, svdimg.svd, svdimg.plot_spectrum):
        with pytest.raises(TypeError, match="rnak"):
            function(small, rnak=3)


def test_an_error_names_a_parameter_and_the_command_its_flag(cli):
    with pytest.raises(svdimg.SvdimgError, match=r"photo\.jpg: .*`max_size=\d+`"):
        svdimg.compress("photo.jpg", max_size=9)
    assert re.search(r"is --max-size \d+$", cli("compress photo.jpg --max-size 9", status=1).stderr)


def test_nothing_below_the_command_spells_out_a_flag():
    package = Path(svdimg.__file__).parent
    sources = [path for path in package.rglob("*.py") if package / "cli" not in path.parents]
    assert len(sources) > 50
    for path in sources:
        assert not re.search(r"\s--[a-z]", re.sub(r"``.*?``", "", path.read_text("utf-8"))), path
