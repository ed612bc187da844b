"""A damaged file gives a clear error, and never a huge allocation."""

import io
import struct
import tracemalloc
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pytest

import svdimg
from tests import fuzz


@pytest.fixture(params=[{"rank": 2}, {"quality": 30}], ids=["whole", "patch"])
def data(request, photo):
    """Return a small `.svd` file in each lossy layout."""
    return svdimg.compress(photo[:24, :24], **request.param).data


def test_any_changed_byte_or_cut_is_reported_as_damage(data):
    for at in range(len(data)):
        changed = [data[:at] + bytes([data[at] ^ bits]) + data[at + 1 :] for bits in (1, 128, 255)]
        for bad in (*changed, data[:at], data + bytes([at % 256])):
            with pytest.raises(svdimg.SvdimgError, match="damaged"):
                svdimg.decompress(bad)


def test_a_newer_version_says_so(data):
    with pytest.raises(svdimg.SvdimgError, match="newer svdimg"):
        svdimg.decompress(fuzz.sealed(data[:4] + b"\4" + data[5:-4]))


@pytest.mark.parametrize("size", [(16000, 16000), (2**32 - 1, 2**32 - 1), (1, 200_000_000)])
def test_a_huge_claim_is_refused_before_any_allocation(data, size):
    tracemalloc.start()
    with pytest.raises(svdimg.SvdimgError, match="above the limit"):
        svdimg.decompress(fuzz.sealed(data[:6] + struct.pack("<II", *size) + data[14:-4]))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100_000


def test_a_section_that_inflates_without_end_is_damage(data):
    bomb = zlib.compress(bytes(2**25))
    with pytest.raises(svdimg.SvdimgError, match="wrong length"):
        svdimg.decompress(fuzz.sealed(data[:-4] + struct.pack("<BI", 2, len(bomb)) + bomb))


def test_damaged_newer_and_foreign_models(cli):
    good = fuzz.archives()[0]
    arrays = dict(np.load(io.BytesIO(good)))
    Path("cut.npz").write_bytes(good[:-30])
    np.savez("newer.npz", **arrays | {"version": 4})
    np.savez("zero.npz", **arrays | {"version": 0})
    np.savez("pickled.npz", **arrays | {"mean": np.array([print], object)})
    np.savez("nan.npz", **arrays | {"mean": arrays["mean"] * np.nan})
    np.savez("garbled.npz", **arrays | {"kind": np.frombuffer(b"\xff" * 8, "U2").reshape(())})
    np.savez("foreign.npz", weights=np.ones(3))
    with zipfile.ZipFile("claim.npz", "w") as archive, archive.open("mean.npy", "w") as member:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
        np.lib.format.write_array_header_1_0(member, header)
    for name in ("cut", "newer", "zero", "pickled", "nan", "garbled", "foreign", "claim"):
        for command in (f"info {name}.npz", f"face reconstruct {name}.npz photo.jpg"):
            [line] = cli(command, status=1).stderr.splitlines()
            assert line.startswith(f"svdimg: {name}.npz: ")
            assert ("newer svdimg" if name == "newer" else "damaged") in line


@pytest.mark.slow
def test_fuzzing_gives_only_pictures_and_clear_errors():
    outcomes = fuzz.run(range(1200))
    assert outcomes["opened"] > 50
    assert len(outcomes) > 8
