"""The library leaves the settings of the program that calls it as they are."""

import io
import logging
import os
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import matplotlib
import pytest
from PIL import Image
from threadpoolctl import ThreadpoolController, threadpool_info, threadpool_limits

import svdimg
from svdimg._shared import threads as parallel


def blas_threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


def settings():
    """Those that another thread of the host would feel at once."""
    return (
        list(warnings.filters),
        dict(dict.items(matplotlib.rcParams)),
        Image.MAX_IMAGE_PIXELS,
        logging.root.level,
        list(logging.root.handlers),
        dict(os.environ),
    )


@pytest.fixture
def calls(here, faces, rng):
    """A call of each kind that reads, writes, computes or draws."""
    model = svdimg.eigenfaces(faces[:10], rank=3)
    svdimg.save_model("model.npz", model)
    svdimg.write_image("a.tif", faces[0])
    table = rng.normal(size=(9, 4))
    evaluation = svdimg.evaluate(faces[:20], ["a", "b"] * 10, features="pixels", ranks=[1, 2])
    return {
        "load_model": lambda: svdimg.load_model("model.npz"),
        "read_image": lambda: svdimg.read_image("a.tif"),
        "compress": lambda: svdimg.compress("photo.jpg"),
        "denoise": lambda: svdimg.denoise(faces[0]),
        "plot_spectrum": lambda: svdimg.plot_spectrum("photo.jpg"),
        "plot_montage": lambda: svdimg.plot_montage("photo.jpg", [2]),
        "plot_eigenfaces": lambda: svdimg.plot_eigenfaces(model),
        "plot_biplot": lambda: svdimg.plot_biplot(svdimg.table_pca(table)),
        "plot_scatter": lambda: svdimg.plot_scatter(model, ["a", "b"] * 5),
        "plot_accuracy": lambda: svdimg.plot_accuracy(evaluation),
        "plot_confusion": lambda: svdimg.plot_confusion(evaluation),
        "plot_modes": lambda: svdimg.plot_modes(svdimg.stack(faces[:4], rank=1)),
        "in a notebook": lambda: svdimg.plot_spectrum("photo.jpg")._repr_png_(),
    }


def test_no_call_swaps_the_hosts_settings_even_for_a_moment(calls):
    """Settings that are swapped and put back stay swapped when two threads overlap."""
    swapped = set()
    for name, call in calls.items():
        call()  # importing a library may add a filter of its own
        with matplotlib.rc_context({"font.size": 7}):
            filters = warnings.filters

            def watch(*_, name=name, filters=filters):
                font_size = dict.get(matplotlib.rcParams, "font.size")
                if warnings.filters is not filters or font_size != 7:
                    swapped.add(name)

            sys.setprofile(watch)
            try:
                call()
            finally:
                sys.setprofile(None)
    assert not swapped


@pytest.mark.slow
def test_calls_from_several_threads_leave_the_hosts_settings(calls, monkeypatch):
    monkeypatch.setattr(parallel, "_threads_taken_over", None)
    for call in calls.values():
        call()
    with matplotlib.rc_context({"font.size": 7}), threadpool_limits(2, "blas"):
        before = settings(), blas_threads()
        with ThreadPoolExecutor(4) as pool:
            for running in [pool.submit(call) for call in calls.values() for _ in range(4)]:
                running.result()
        assert (settings(), blas_threads()) == before


def test_overlapping_work_gives_the_blas_its_threads_back(monkeypatch):
    monkeypatch.setattr(parallel, "_allowed_threads", lambda: 2)
    with threadpool_limits(2, "blas"):
        before = blas_threads()
        first, second = (parallel.imap_threads(abs, range(9), "") for _ in range(2))
        next(first), next(second)
        list(first), list(second)
        assert blas_threads() == before


def test_the_hosts_style_does_not_spoil_a_figure(small):
    def painted():
        buffer = io.BytesIO()
        svdimg.plot_montage(small, [2]).savefig(buffer, format="raw")
        return buffer.getvalue()

    plain = painted()
    with matplotlib.rc_context({"image.origin": "lower", "image.cmap": "jet", "text.usetex": True}):
        assert painted() == plain


def test_the_hosts_own_decoding_is_still_logged(here):
    host = "import logging, svdimg; svdimg.read_image('photo.jpg')\n"
    host += "logging.getLogger('imagecodecs').warning('of the host')"
    result = subprocess.run([sys.executable, "-c", host], capture_output=True, text=True)
    assert result.stderr == "of the host\n"


@pytest.mark.parametrize(
    ("openmp", "accelerate", "threads"),
    [("2", "", 2), ("", "3", 3), ("4", "1", 1), ("3,2", "", 3), ("", "", 6), ("0", "many", 6)],
)
def test_the_environment_limits_threads_where_no_blas_is_seen(
    monkeypatch, openmp, accelerate, threads
):
    monkeypatch.setattr("os.cpu_count", lambda: 6)
    monkeypatch.setattr(
        parallel, "_numpy_blas", lambda: ThreadpoolController().select(user_api="none")
    )
    monkeypatch.setattr(parallel, "_threads_taken_over", None)
    monkeypatch.setenv("OMP_NUM_THREADS", openmp)
    monkeypatch.setenv("VECLIB_MAXIMUM_THREADS", accelerate)
    assert parallel.thread_count() == threads
    parallel.take_over_blas()
    assert os.environ["VECLIB_MAXIMUM_THREADS"] == str(threads)
