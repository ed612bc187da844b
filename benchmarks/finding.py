"""Measures the finding of faces in photos: finding.py PORTRAITS ORL LARGE_PHOTO SCENES...

PORTRAITS has a folder of uncropped photos for each person. Of the folders of SCENES it takes the
images that the finder was not fitted on, upside down so that they hold no upright face.
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measure import heading, row
from PIL import Image
from threadpoolctl import threadpool_limits

import svdimg

ORL_WIDTH = 92
ORL_HEIGHT = 112
SCENE_SIZE = (1200, 900)
# A face is about 0.37 of a portrait's width. So a portrait that takes these percentages of a
# scene's width has a face that takes a tenth, and a quarter.
SMALL_FACE_PERCENT = 27
LARGE_FACE_PERCENT = 70


def paste_into(scene: Image.Image, photo: Image.Image, percent: int, seed: int) -> Image.Image:
    """Return `scene` with `photo` at a random place in it, scaled to `percent` of its width."""
    width = scene.width * percent // 100
    scaled = photo.resize((width, photo.height * width // photo.width))
    corner = np.random.default_rng(seed).integers(np.subtract(scene.size, scaled.size))
    result = scene.copy()
    result.paste(scaled, tuple(corner.tolist()))
    return result


def tilt_alternately(photos: list[Image.Image], degrees: int) -> list[Image.Image]:
    """Return `photos` turned by `degrees`, to the left and to the right in turn."""
    return [photo.rotate(degrees * (-1) ** i, Image.BICUBIC) for i, photo in enumerate(photos)]


def print_portrait_table(
    photos: list[Image.Image], people: list[str], scenes: list[Image.Image]
) -> None:
    """Print how many faces are found and named in the portraits: whole, tilted and small."""
    backgrounds = [scene.resize(SCENE_SIZE) for scene in scenes]
    small = [
        paste_into(backgrounds[index % len(backgrounds)], photo, SMALL_FACE_PERCENT, seed=index)
        for index, photo in enumerate(photos)
    ]
    cases = [
        ('With `detect="never"`', photos, "never"),
        ("As they are", photos, "auto"),
        ("Turned by 15°", tilt_alternately(photos, 15), "auto"),
        ("Turned by 35°", tilt_alternately(photos, 35), "auto"),
        ("A tenth of the frame wide", small, "auto"),
    ]
    heading("Portraits", "Found", "Named", "`--features pixels`")
    for name, images, detect in cases:
        default = svdimg.evaluate(images, people, detect=detect)
        textbook = svdimg.evaluate(images, people, features="pixels", detect=detect)
        found = "" if detect == "never" else f"{default.tested} of {len(images)}"
        row(name, found, f"{default.accuracy:.1%}", f"{textbook.accuracy:.1%}")


def crop_with_pillow(photo: Image.Image, box: svdimg.Box, margin: float) -> np.ndarray:
    """Cut out `box`, unaligned and in ORL's shape, with a `margin` that is a share of its side."""
    x = box.left + box.width / 2
    y = box.top + box.width * (0.5 - margin / 2)  # a head reaches further up than down
    half_height = box.width * (0.5 + margin)
    half_width = half_height * ORL_WIDTH / ORL_HEIGHT
    crop = photo.crop((x - half_width, y - half_height, x + half_width, y + half_height))
    return np.asarray(crop.convert("L").resize((ORL_WIDTH, ORL_HEIGHT)))


def print_cropped_gallery_table(photos: list[Image.Image], people: list[str], orl: Path) -> None:
    """Print how many portraits are named against galleries of crops that svdimg did not make."""
    boxes = [match.box for match in svdimg.enroll(photos, people).identify(photos)]
    others = svdimg.read_faces(orl)
    heading("Uncropped probes, against a gallery of", "Named")
    cases = [("Tight crops", -0.15, False), ("Heads, among ORL's 40 people", 0.1, True)]
    for name, margin, with_orl in cases:
        enrolled = zip(photos[::2], boxes[::2], strict=True)
        faces = [crop_with_pillow(photo, box, margin) for photo, box in enrolled]
        names = people[::2]
        if with_orl:
            faces += list(others.faces)
            names += others.people
        gallery = svdimg.enroll(np.array(faces), names, detect="never")
        named = np.array([match.person for match in gallery.identify(photos[1::2])])
        row(name, f"{np.mean(named == people[1::2]):.1%}")


def print_timing_table(gallery: svdimg.Gallery, large: Image.Image, photo: Image.Image) -> None:
    """Print the time to identify the `large` picture, with `photo` in it and without."""
    heading(f"One {large.width * large.height / 1e6:.0f} MP JPEG, on one core", "Time")
    cases = {
        "A large face": paste_into(large, photo, LARGE_FACE_PERCENT, seed=0),
        "A face a tenth of the frame wide": paste_into(large, photo, SMALL_FACE_PERCENT, seed=0),
        "No face": large,
    }
    with TemporaryDirectory() as scratch, threadpool_limits(1):
        path = Path(scratch, "photo.jpg")
        for name, image in cases.items():
            image.save(path, quality=92)
            start = time.perf_counter()
            [match] = gallery.identify(path)
            row(f"{name}: {match.person or 'unknown'}", f"{time.perf_counter() - start:.2f} s")


def main(portraits: Path, orl: Path, large: Path, *scene_folders: Path) -> None:
    """Print every table, and the number of false faces in the scenes."""
    paths = sorted(portraits.glob("*/*"))
    photos = [Image.open(path).convert("RGB") for path in paths]
    people = [path.parent.name for path in paths]
    scene_paths = [path for folder in scene_folders for path in sorted(folder.iterdir())[1::2]]
    scenes = [Image.open(path).convert("RGB").rotate(180) for path in scene_paths]
    print_portrait_table(photos, people, scenes)
    print_cropped_gallery_table(photos, people, orl)

    gallery = svdimg.enroll(portraits)
    matches = gallery.identify(scenes)
    false_faces = sum(match.box is not None for match in matches)
    named = sum(match.person is not None for match in matches)
    print(f"\nOf {len(scenes)} scenes, {false_faces} have a false face, and {named} get a name")
    print_timing_table(gallery, Image.open(large).convert("RGB"), photos[0])


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
