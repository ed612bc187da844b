"""Measures how time and memory grow with ten times the input: tenfold.py LARGE_PHOTO FACES.

Each job runs as a command and as a call of the library, in a process of its own. FACES has a folder
for each person, and about 400 images in all.
"""

import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import tifffile
from long_movie import SIDE, frames
from measure import SVDIMG, cost_of, heading, images_in, row
from PIL import Image

FRAMES = 40  # of the smaller movie
PEOPLE = 4  # in the smaller folder
GROWTH = 10


@dataclass(frozen=True)
class Job:
    """A command's `arguments` and the library's `call`, with {} for the folder of the inputs."""

    name: str
    arguments: str
    call: str


def compress_job(name: str, source: str, flags: str = "", keywords: str = "") -> Job:
    """Return the job that compresses the file `source`, with these `flags` or `keywords`."""
    return Job(
        name, f"compress {{}}/{source} {flags}", f"compress('{{}}/{source}', {keywords}).psnr"
    )


JOBS = [
    compress_job("Photo: `--energy 0.9`", "photo.jpg", "--energy 0.9", "energy=0.9"),
    compress_job("`--max-error 4`", "photo.jpg", "--max-error 4", "max_error=4"),
    compress_job(
        "`--lossless --metadata all`",
        "photo.jpg",
        "--lossless --metadata all",
        "lossless=True, metadata='all'",
    ),
    compress_job(
        "`--max-size 300k` as JPEG",
        "photo.jpg",
        "--max-size 300k --format jpg",
        "max_size=300_000, file_format='jpg'",
    ),
    compress_job("HDR floats: `compress`", "hdr.npy"),
    compress_job("Movie: `compress`", "movie.tif"),
    Job("`decompress`", "decompress {}/movie.svd", "decompress('{}/movie.svd')"),
    compress_job("`--max-error 20`", "movie.tif", "--max-error 20", "max_error=20"),
    compress_job("`--max-size 1M`", "movie.tif", "--max-size 1M", "max_size=10**6"),
    compress_job("`--lossless`", "movie.tif", "--lossless", "lossless=True"),
    compress_job("`--threshold`", "movie.tif", "--threshold", "threshold=True"),
    Job("`denoise`", "denoise {}/movie.tif", "denoise('{}/movie.tif')"),
    Job("`stack`", "stack {}/movie.tif", "stack('{}/movie.tif').frames"),
    Job("`--robust`", "stack {}/movie.tif --robust", "stack('{}/movie.tif', robust=True).frames"),
    Job("Faces: `enroll`", "face enroll {}/faces", "enroll('{}/faces')"),
    Job(
        "`identify`",
        "face identify {}/faces.gallery.npz {}/faces --recursive",
        "load_gallery('{}/faces.gallery.npz').identify('{}/faces')",
    ),
]


def write_inputs(folder: Path, photo: Path, faces: Path, size: int) -> None:
    """Write a photo, its HDR form, a movie and faces to `folder`, `size` times the smallest."""
    image = Image.open(photo)
    scale = (size / GROWTH) ** 0.5
    image = image.resize((round(image.width * scale), round(image.height * scale)))
    image.save(folder / "photo.jpg", quality=92)
    light = (np.asarray(image, np.float32) / 255) ** 2.2
    light[: len(light) // 8] *= 100
    np.save(folder / "hdr.npy", light)

    count = FRAMES * size
    tifffile.imwrite(folder / "movie.tif", frames(count), shape=(count, SIDE, SIDE), dtype="u2")
    people = sorted({path.parent for path in images_in(faces)})
    for person in people[: PEOPLE * size]:
        shutil.copytree(person, folder / "faces" / person.name, copy_function=shutil.copyfile)


def main(photo: Path, faces: Path, scratch: Path) -> None:
    """Print the cost of each job on the small and the large inputs."""
    folders = []
    for size in (1, GROWTH):
        folder = scratch / str(size)
        folder.mkdir()
        write_inputs(folder, photo, faces, size)
        folders.append(folder)
    heading("Job", "Command, small", "Command, large", "Library, small", "Library, large")
    for job in JOBS:
        commands = []
        calls = []
        for folder in folders:
            arguments = [word.replace("{}", str(folder)) for word in job.arguments.split()]
            force = [] if "identify" in arguments else ["--force"]
            commands.append([*SVDIMG, *arguments, *force, "--quiet"])
            script = f"import svdimg; svdimg.{job.call.replace('{}', folder.as_posix())}"
            calls.append([sys.executable, "-c", script])
        row(job.name, *map(cost_of, commands + calls))


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        main(*map(Path, sys.argv[1:]), Path(temporary))
