"""The codec for Zarr."""

import subprocess
import sys

import numpy as np
import pytest
import zarr

import svdimg
from tests.helpers import true_psnr


def create(path, values, chunks, **target):
    codec = svdimg.SvdCodec(**target)
    options = {"chunks": chunks, "serializer": codec, "compressors": None}
    return zarr.create_array(path, shape=values.shape, dtype=values.dtype, **options)


@pytest.mark.parametrize(
    ("shape", "chunks"),
    [
        ((20, 30, 3), (8, 30, 3)),
        ((2, 5, 9, 20), (2, 5, 9, 16)),
        ((30, 60), (16, 16)),
        ((1800,), (700,)),
    ],
)
@pytest.mark.parametrize("dtype", ["u1", ">i2", "f4"])
def test_a_bound_holds_in_chunks_of_any_shape(tmp_path, faces, shape, chunks, dtype):
    values = faces.ravel()[:1800].reshape(shape).astype(dtype)
    create(tmp_path, values, chunks, max_error=4)[:] = values
    back = zarr.open(tmp_path)[:]
    assert (back.shape, back.dtype.name) == (shape, values.dtype.name)
    assert np.abs(back - values.astype(float)).max() <= 4


def test_the_padding_of_an_edge_chunk_does_not_lower_its_psnr(tmp_path, faces):
    values = faces[:3] + np.float32(5000)
    create(tmp_path, values, (10, 112, 92), psnr=40)[:] = values
    assert 40 <= true_psnr(values.reshape(-1, 92), zarr.open(tmp_path)[:].reshape(-1, 92)) < 43


@pytest.mark.parametrize("target", [{}, {"psnr": 40, "max_error": 1}, {"max_error": -1}])
def test_it_needs_one_valid_target(target):
    with pytest.raises(svdimg.SvdimgError, match="max_error"):
        svdimg.SvdCodec(**target)


@pytest.mark.slow
def test_dask_workers_write_and_a_plain_zarr_reads(tmp_path, faces):
    np.save(tmp_path / "faces.npy", faces[:40])
    create(tmp_path / "a.zarr", faces[:40], (10, 112, 92), psnr=35)
    # This script never imports svdimg, so Zarr has to find the codec by its entry point.
    (tmp_path / "script.py").write_text("""
import dask.array, distributed, numpy, zarr
if __name__ == "__main__":
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=2, **options) as cluster, distributed.Client(cluster):
        movie = dask.array.from_array(numpy.load("faces.npy"), chunks=(10, 112, 92))
        dask.array.store(movie, zarr.open("a.zarr", mode="r+"), lock=False)
        numpy.save("back.npy", dask.array.from_zarr("a.zarr").compute())
""")
    subprocess.run([sys.executable, "script.py"], cwd=tmp_path, check=True, timeout=300)
    error = np.mean((np.load(tmp_path / "back.npy") - faces[:40].astype(float)) ** 2)
    assert 35 <= 10 * np.log10(255**2 / error) < 35.2
    chunks = [path for path in (tmp_path / "a.zarr/c").rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in chunks) < faces[:40].nbytes / 4
    assert svdimg.info(chunks[0])["frames"] == 10


def test_the_rest_of_the_library_needs_no_zarr():
    script = "import sys; sys.modules['zarr'] = None; from svdimg import *; import svdimg, inspect"
    script += "; inspect.getmembers(svdimg); svdimg.SvdCodec"
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert 'SvdCodec needs Zarr 3: pip install "svdimg[zarr]"' in run.stderr.splitlines()[-1]
