"""Input that is unusual, but fair."""

import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import svdimg
from tests.helpers import load, noisy, plain_psnr, save

pytestmark = pytest.mark.usefixtures("blank_figures", "here")


def test_a_pillow_image_is_not_read_from_a_file_that_has_taken_its_name(small):
    save("a.png", small)
    save("other/a.png", small[:7, :7])
    with Image.open("a.png") as image:
        os.chdir("other")
        assert np.array_equal(svdimg.read_image(image), small)


def test_a_residual_is_of_the_frames_as_they_were_given(faces):
    frames = faces[:6].copy()
    result = svdimg.stack(frames, rank=2)
    frames[:] = 0
    assert np.array_equal(result.residual.pixels, faces[:6].astype(int) - result.frames)


def test_frames_of_two_types_are_refused():
    with pytest.raises(svdimg.SvdimgError, match="frame 2 is 4x4 of float64"):
        svdimg.stack([np.full((4, 4), 200, "u1"), np.full((4, 4), 0.5)])


def test_two_ranks_are_refused(faces):
    with pytest.raises(svdimg.SvdimgError, match="only one"):
        svdimg.eigenfaces(faces[:9]).reconstruct(faces[0], 3, energy=0.5)
    with pytest.raises(svdimg.SvdimgError, match="only one"):
        svdimg.stack(faces[:3], rank=0, energy=0.5)


def test_a_test_set_inside_the_training_folder_or_as_a_tuple(face_folder):
    for person in ("s5", "s6"):
        (face_folder / "test" / person).mkdir(parents=True)
        (face_folder / person / "1.png").rename(face_folder / "test" / person / "1.png")
    assert svdimg.evaluate("faces", test="faces/test", features="pixels").tested == 2
    with pytest.raises(svdimg.SvdimgError, match="`people` must name them"):
        svdimg.evaluate("faces", test=tuple(Path("faces/test").glob("*/*")), features="pixels")


def test_the_pages_threshold_takes_noise_in_the_images_own_units(cli, camera):
    save("deep.png", noisy(camera[::4, ::4].astype("u2") * 100 + 9000, 500))
    kept = cli("spectrum deep.png -t --noise 500 --json").record["cuts"]["threshold"]
    page = svdimg.slider_page("deep.png", threshold=True, noise=500).data.decode()
    assert kept > 10
    assert any(
        f'":{rank}' in page.replace(" ", "").partition("thresholdfornoise")[2][:20]
        for rank in (kept - 1, kept, kept + 1)
    )


def test_the_last_singular_value_of_a_square_picture_is_lapacks(camera):
    last = np.linalg.svd(camera.astype(float), compute_uv=False)[-1]
    assert svdimg.spectrum(camera).singular_values[-1] == pytest.approx(last)
    assert svdimg.svd(camera).rank == 512


def test_a_share_that_an_offset_holds_alone_is_noted(camera):
    assert "level alone" in svdimg.compress(30_000 + camera.astype("u2"), energy=0.9).notices[0]
    assert not svdimg.compress(camera, energy=0.9).notices


@pytest.mark.parametrize("shape", [(1, 4000), (4000, 1), (3, 1501), (1501, 9)])
def test_a_thin_picture_is_denoised_at_the_cost_of_its_pixels(shape, monkeypatch):
    from svdimg.restore.denoise import whitening

    sizes = []
    denoise_multiscale = whitening.denoise_multiscale

    def record_size(planes, *arguments):
        sizes.append(planes.size)
        return denoise_multiscale(planes, *arguments)

    monkeypatch.setattr(whitening, "denoise_multiscale", record_size)
    clean = (128 + 70 * np.sin(np.indices(shape).sum(axis=0) / 23)).round().astype("u1")
    result = svdimg.denoise(grainy := noisy(clean, 12))
    assert result.noise == pytest.approx(12, rel=0.15)
    assert plain_psnr(clean, result.pixels) > plain_psnr(clean, grainy) + 4
    assert sizes[0] < 1.05 * clean.size


@pytest.mark.parametrize(
    ("names", "people"),
    [
        ("J.Smith.jpg J.Jones.jpg A.Lee.jpg", "J.Smith J.Jones A.Lee"),
        ("ann.lee_1.jpg ann.lee_2.jpg ann.kim.jpg", "ann.lee ann.lee ann.kim"),
        ("ann.sad.png ann.happy.png bob.sad.png bob.happy.png", "ann ann bob bob"),
        ("subject01.happy subject01.sad.png ann.1.jpg", "subject01 subject01 ann"),
    ],
)
def test_what_follows_a_dot_is_a_pose_or_part_of_the_name(faces, names, people):
    for name, face in zip(names.split(), faces, strict=False):
        save(f"class/{name}", face, format="PNG")
    assert sorted(svdimg.read_faces("class").people) == sorted(people.split())


def test_a_jpeg_that_was_stored_as_it_was_comes_back_so(cli):
    cli("compress photo.jpg --lossless")
    cli("decompress photo.svd -o back.jpg")
    svdimg.write_image("library.jpg", svdimg.decompress_picture("photo.svd"))
    assert np.array_equal(load("back.jpg"), load("photo.jpg"))
    assert Path("library.jpg").read_bytes() == Path("back.jpg").read_bytes()


def test_folders_stand_for_their_files(cli, small):
    mask = np.zeros(small.shape[:2], "u1")
    mask[9, 9] = 255
    for name, pixels in (("a", small), ("b", small[::-1]), ("mask", mask)):
        save(f"set/{name}.png", pixels)
    assert len(cli("spectrum set -o s.csv --json").records) == 3
    assert len(cli("inpaint set --mask set/mask.png -o out/ --json").records) == 2
    cli("compress set -o small/")
    assert [record["kind"] for record in cli("info small --json").records] == ["svd"] * 3
    cli("factors photo.jpg -r 2")
    assert "holds the factors" in cli("info photo.factors.npz", status=1).stderr
    assert "patches" not in cli("compress photo.jpg --lossless -o exact.png").stderr


def test_a_verdict_gives_its_reason(cli, face_folder):
    cli("eigenfaces faces")
    save("wall.png", np.full((112, 92), 120, "u1"))
    assert "without a face's edges" in cli("face reconstruct faces.eigenfaces wall.png").stderr
    assert " 0 from face space" in cli("face reconstruct faces.eigenfaces faces/s5/1.png").stderr


@pytest.mark.parametrize("shape", [(300, 1), (5000, 2), (1, 5000), (900, 1, 3), (3, 3, 4)])
@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_narrow_noise_is_written_as_png(rng, shape, dtype):
    noise = rng.integers(1, np.iinfo(dtype).max, shape, dtype)
    svdimg.write_image("noise.png", noise)
    assert np.array_equal(svdimg.read_image("noise.png"), noise)


def test_a_stored_jpeg_that_was_changed_is_written_as_changed():
    back = svdimg.decompress_picture(svdimg.compress("photo.jpg", lossless=True))
    back.pixels[:] = 0
    svdimg.write_image("black.jpg", back)
    assert not load("black.jpg").any()
