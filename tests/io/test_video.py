"""Video as phones, cameras and editors write it, on every PyAV that is supported."""

import io
import os
import struct
import subprocess
import sys
from itertools import product
from pathlib import Path

import av
import numpy as np
import pytest
import tifffile
from PIL import Image

import svdimg

pytestmark = pytest.mark.usefixtures("here")
BT709 = 1
BT601 = 6
BT2020 = 9
DISPLAY_P3 = 12
PQ = 16
HLG = 18
# The shares of red and blue in luma, from ITU-R BT.709, BT.601 and BT.2020.
LUMA_SHARES = {BT709: (0.2126, 0.0722), BT601: (0.299, 0.114), BT2020: (0.2627, 0.0593)}
SIGNS = list(product((1, -1), repeat=2))
MATRICES = [[[a, 0], [0, d]] for a, d in SIGNS] + [[[0, b], [c, 0]] for b, c in SIGNS]


def write_gray(path, frames, codec="png", pixels="gray", matrix=None, **options):
    """Write gray `frames` as a video, with a display `matrix` if one is given."""
    with av.open(path, "w", options=options) as file:
        file.metadata["title"] = "cafe"
        height, width = frames.shape[1:]
        stream = file.add_stream(codec, rate=25, width=width, height=height, pix_fmt=pixels)
        if matrix:
            stream.set_display_matrix(fixed_point(matrix))
        for frame in frames:
            file.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "gray")))
        file.mux(stream.encode())


def fixed_point(matrix):
    """Return a 2x2 matrix as the nine fixed-point numbers of an MP4's display matrix."""
    (a, b), (c, d) = matrix
    return [a << 16, b << 16, 0, c << 16, d << 16, 0, 0, 0, 1 << 30]


def as_a_player_shows(frame, matrix):
    """ISO/IEC 14496-12 moves the pixel at (x, y) to (x, y) times the matrix."""
    y, x = np.indices(frame.shape).reshape(2, -1)
    places = np.transpose([x, y]) @ matrix
    places -= places.min(axis=0)
    shown = np.zeros(places.max(axis=0)[::-1] + 1, frame.dtype)
    shown[places[:, 1], places[:, 0]] = frame[y, x]
    return shown


def write_colour(path, rgb, primaries, transfer, luma):
    """Two flat frames of 10-bit, limited-range YCbCr."""
    red, blue = LUMA_SHARES[luma]
    y = np.dot(rgb, [red, 1 - red - blue, blue])
    chroma = [(rgb[2] - y) / (2 - 2 * blue), (rgb[0] - y) / (2 - 2 * red)]
    levels = np.round([64 + 876 * y, *(512 + 896 * np.array(chroma))]).astype("<u2")
    with av.open(path, "w") as file:
        stream = file.add_stream("libx264", rate=25, options={"qp": "0"})
        codec = stream.codec_context
        codec.height = 64
        codec.width = 64
        codec.pix_fmt = "yuv420p10le"
        codec.color_primaries = primaries
        codec.color_trc = transfer
        codec.colorspace = luma
        for _ in range(2):
            frame = av.VideoFrame(64, 64, "yuv420p10le")
            for plane, level in zip(frame.planes, levels, strict=True):
                plane.update(np.full(plane.buffer_size // 2, level))
            file.mux(stream.encode(frame))
        file.mux(stream.encode())


@pytest.fixture
def ramp():
    """Thirty flat frames, of which the nth has the value 8 n."""
    return np.arange(0, 240, 8, dtype=np.uint8)[:, None, None] * np.ones((32, 48), np.uint8)


@pytest.mark.parametrize("matrix", MATRICES, ids=str)
def test_each_display_matrix_is_followed(rng, matrix):
    frames = rng.integers(0, 256, (2, 16, 24), np.uint8)
    write_gray("a.mov", frames, matrix=matrix)
    expected = [as_a_player_shows(frame, matrix) for frame in frames]
    assert np.array_equal(svdimg.stack("a.mov").original.pixels, expected)


def test_side_data_that_pyav_cannot_name_does_not_stop_a_turn(camera):
    """FFmpeg hands on the EXIF of a camera's Motion JPEG, which PyAV 17 has no name for."""
    exif = Image.Exif()
    exif[271] = "A camera"
    jpeg = io.BytesIO()
    Image.fromarray(camera[100:132, 200:248]).save(jpeg, "JPEG", exif=exif)
    quarter_turn = [[0, 1], [-1, 0]]
    with av.open("a.mov", "w") as file:
        stream = file.add_stream("mjpeg", rate=25, width=48, height=32, pix_fmt="yuvj420p")
        stream.set_display_matrix(fixed_point(quarter_turn))
        for time in range(2):
            packet = av.Packet(jpeg.getvalue())
            packet.stream = stream
            packet.pts = time
            packet.dts = time
            file.mux(packet)
    expected = as_a_player_shows(np.asarray(Image.open(jpeg)), quarter_turn)
    assert np.allclose(svdimg.stack("a.mov").original.pixels[0], expected, atol=2)


@pytest.mark.parametrize(
    ("primaries", "transfer", "luma", "tag"),
    [
        (BT2020, HLG, BT2020, bytes([9, 18, 0, 1])),
        (BT2020, PQ, BT2020, bytes([9, 16, 0, 1])),
        (DISPLAY_P3, BT709, BT709, bytes([12, 1, 0, 1])),
        (BT709, BT709, BT709, b""),
        (BT601, BT601, BT601, b""),
    ],
)
def test_ten_bit_colour_keeps_its_values_and_its_tag(primaries, transfer, luma, tag):
    rgb = np.array([0.7, 0.4, 0.2])
    write_colour("a.mp4", rgb, primaries, transfer, luma)
    result = svdimg.stack("a.mp4")
    assert np.allclose(result.frames / 65535, rgb, atol=0.006)
    assert result.picture.metadata.signal == tag


@pytest.mark.parametrize("transfer", [HLG, PQ])
def test_an_hdr_gray_card_is_one_in_srgb(cli, transfer):
    """ITU-R BT.2408 puts a gray card at 38% of either signal: 26 cd/m2, where white has 203."""
    write_colour("a.mp4", np.full(3, 0.38), BT2020, transfer, BT2020)
    assert "became sRGB" in cli("stack a.mp4 -r 0").stderr
    expected = 1.055 * (26 / 203) ** (1 / 2.4) - 0.055
    assert np.allclose(tifffile.imread("a.lowrank.tif") / 65535, expected, atol=0.005)


def trim(path, first, count):
    """Rewrite the one entry of the edit list, as a phone's editor does. A frame lasts 40 ms."""
    data = bytearray(Path(path).read_bytes())
    [movie_scale] = struct.unpack_from(">I", data, data.index(b"mvhd") + 16)
    [track_scale] = struct.unpack_from(">I", data, data.index(b"mdhd") + 16)
    entry = data.index(b"elst") + 12
    _, start = struct.unpack_from(">II", data, entry)
    edit = (count * movie_scale // 25, start + first * track_scale // 25)
    struct.pack_into(">II", data, entry, *edit)
    Path(path).write_bytes(data)


@pytest.mark.parametrize("codec", ["mpeg4", "libx264"])
@pytest.mark.parametrize(("first", "count"), [(10, 20), (0, 20), (14, 5)])
def test_a_trimmed_video_has_the_frames_that_are_shown_and_no_notice(ramp, codec, first, count):
    write_gray("a.mp4", ramp, codec, "yuv420p")
    trim("a.mp4", first, count)
    result = svdimg.stack("a.mp4")
    shown = ramp[first : first + count]
    assert np.allclose(result.original.pixels.reshape(count, -1).mean(1), shown[:, 0, 0], atol=3.9)
    assert result.notices == ()


@pytest.mark.parametrize("into_frame", [0, 5])
@pytest.mark.parametrize("first", [0, 10])
def test_a_video_that_is_cut_off_says_so_even_if_it_was_trimmed(cli, ramp, first, into_frame):
    write_gray("a.mp4", ramp, "libx264", "yuv420p", movflags="faststart")
    with av.open("a.mp4") as file:
        end = file.streams.video[0].index_entries[22].pos + into_frame
    trim("a.mp4", first, 30 - first)
    os.truncate("a.mp4", end)
    assert f"only {22 - first} of its {30 - first} frames" in cli("stack a.mp4").stderr


def test_a_fragmented_video_is_whole(ramp):
    write_gray("a.mp4", ramp, "mpeg4", "yuv420p", movflags="frag_keyframe+empty_moov")
    result = svdimg.stack("a.mp4")
    assert (len(result.frames), result.notices) == (30, ())


def test_a_title_need_not_be_utf_8(ramp):
    write_gray("a.avi", ramp)
    Path("a.avi").write_bytes(Path("a.avi").read_bytes().replace(b"cafe", b"caf\xe9"))
    assert np.array_equal(svdimg.stack("a.avi").original.pixels, ramp)


FORKING_HOST = """
import multiprocessing, av, svdimg
svdimg.stack("a.mp4")
next(av.open("a.mp4").decode()).to_ndarray(format="rgb24", threads=2)  # the host's own use
child = multiprocessing.get_context("fork").Process(target=svdimg.stack, args=["a.mp4"])
child.start()
child.join(60)
child.kill()
raise SystemExit(child.exitcode != 0)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="forking is safe on Linux alone")
def test_a_forked_child_reads_video_after_its_parent_did(ramp):
    write_gray("a.mp4", ramp, "mpeg4", "yuv420p")
    subprocess.run([sys.executable, "-c", FORKING_HOST], check=True)
