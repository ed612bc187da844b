import concurrent.futures
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from svdimg.cli.runner import workers
from tests.helpers import files_in, load, save


@pytest.fixture
def album(here):
    for name in ("a.jpg", "a.png", "b.JPG", "trip/c.jpg", "trip/day 2/c.jpg"):
        save(f"album/{name}", load("photo.jpg")[:40, :40])
    Path("album/notes.txt").write_text("hello")
    Path("album/.DS_Store").write_bytes(b"\0")
    return Path("album")


@pytest.mark.usefixtures("album")
def test_a_folder_is_mirrored_and_comes_back(cli):
    result = cli("compress album --recursive -o out")
    assert files_in("out") == ["a.jpg.svd", "a.png.svd", "b.svd", "trip/c.svd", "trip/day 2/c.svd"]
    assert result.stderr.splitlines()[-1].startswith("total: 5 files done")
    assert result.stderr.endswith("2 skipped\n")
    assert "skipped album/notes.txt\n" in result.stderr
    cli("decompress out -R -o back --format tif")
    assert files_in("back")[-1] == "trip/day 2/c.decoded.tif"


@pytest.mark.usefixtures("album")
def test_without_recursive_subfolders_are_left(cli):
    result = cli("compress album --json")
    assert (len(result.records), "--recursive" in result.stderr) == (3, True)
    Path("empty/inner").mkdir(parents=True)
    assert "--recursive" in cli("compress empty", status=1).stderr


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_bad_file_does_not_stop_the_rest(cli, album, jobs):
    (album / "ab.jpg").write_bytes(Path("photo.jpg").read_bytes()[:2000])
    result = cli(f"compress album missing.png -q --json -j {jobs}", status=1)
    assert ["error" in record for record in result.records] == [False, False, True, False, True]
    assert [set(record) for record in result.records if "error" in record] == [
        {"input", "error", "notices"}
    ] * 2
    assert len(result.stderr.splitlines()) == 2
    assert Path("album/b.svd").exists()


@pytest.mark.usefixtures("album")
def test_skip_existing_resumes(cli):
    cli("compress album -R -o album/out")
    Path("album/out/b.svd").unlink()
    result = cli("compress album -R -o album/out --skip-existing --json")
    assert [record["output"] for record in result.records] == ["album/out/b.svd"]
    assert "4 already there" in result.stderr


@pytest.mark.usefixtures("album")
def test_a_clash_is_refused_before_any_work(cli):
    line = "compress album/b.JPG album/trip/c.jpg 'album/trip/day 2/c.jpg' -f -o out"
    assert "both" in cli(line, status=2).stderr
    assert not Path("out").exists()


@pytest.mark.parametrize(("budget", "at_once"), [(3500, 2), (1000, 1), (10**6, 5)])
@pytest.mark.usefixtures("album")
def test_large_files_wait_for_the_memory_budget(cli, monkeypatch, budget, at_once):
    waiting, most = set(), []

    class Pool:
        """Works only when a result is asked for, so that what is in hand can be counted."""

        def __init__(self, initargs, **_):
            self.work = initargs[0]

        def submit(self, _, job):
            waiting.add(job)
            most.append(len(waiting))
            return SimpleNamespace(result=lambda: waiting.remove(job) or self.work(job))

        def shutdown(self, cancel_futures):
            assert not waiting

    monkeypatch.setattr(concurrent.futures, "ProcessPoolExecutor", Pool)
    monkeypatch.setattr(workers, "MAX_PIXELS_IN_PROGRESS", budget)
    cli("compress album -R -j 2 -o out")
    assert max(most) == at_once


def test_a_file_named_twice_is_done_once(cli):
    assert len(cli("compress photo.jpg ./photo.jpg --json").records) == 1


def test_one_inputs_output_may_not_be_another_input(cli):
    shutil.copy("photo.jpg", "photo.compressed.png")
    cli("compress photo.jpg photo.compressed.png --format png -f", status=1)
    assert Path("photo.compressed.png").read_bytes() == Path("photo.jpg").read_bytes()


@pytest.mark.parametrize(
    ("line", "status", "hint"),
    [
        ("montgae photo.jpg", 2, "Did you mean montage?"),
        ("montage photo.jpg out.png", 2, " -o slide.pdf"),
        ("decompress small -r -o back", 2, "--recursive"),
        ("face identify photo.jpg", 2, "faces.gallery.npz probe.png"),
        ("face identify photo.jpg photo.jpg", 1, "svdimg face enroll"),
        ("face identify . photo.jpg", 1, "svdimg face enroll"),
        ("face reconstruct . photo.jpg", 1, "svdimg eigenfaces"),
        ("table pca photo.jpg", 1, "save it as CSV"),
    ],
)
def test_a_slip_is_told_what_to_do_next(cli, line, status, hint):
    assert hint in cli(line, status=status).stderr
