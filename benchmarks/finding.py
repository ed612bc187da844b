"""Measures the finding of faces in photos: finding.py PORTRAITS ORL LFW LARGE_PHOTO KODAK.

PORTRAITS has a folder of uncropped photos for each person. The finder was fitted on none of them,
on none of Kodak's photos, and on none of LFW's `strangers` that are used here.
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from measure import SAMPLES, heading, row
from PIL import Image, ImageDraw, ImageFilter
from threadpoolctl import threadpool_limits

import svdimg

ORL_WIDTH = 92
ORL_HEIGHT = 112
TIGHT_BOX = (14, 30, 78, 104)  # of an ORL image: from the brows to the chin
SCENE_SIZE = (1200, 900)
# A face is about 0.37 of a portrait's width. So a portrait that takes these percentages of a
# scene's width has a face that takes a tenth, and a quarter.
SMALL_FACE_PERCENT = 27
LARGE_FACE_PERCENT = 70
KODAK_WITH_PEOPLE = ("04", "12", "14", "15", "17", "18")
# An everyday face is scaled, widened by its own edge, and set into a small scene as an oval.
EVERYDAY_SCENE_SIZE = (480, 320)
EVERYDAY_FACE_SIDE = 90
EVERYDAY_MARGIN = 18
MAX_CENTRE_ERROR = 25  # in pixels, of a face that counts as found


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
        ("On their side", [photo.rotate(90, expand=True) for photo in photos], "auto"),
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


def set_into(scene: Image.Image, crop: Path, seed: int) -> tuple[np.ndarray, complex]:
    """Return a small gray `scene` with the face of a tight `crop` in it, and that face's centre."""
    face = Image.open(crop).resize((EVERYDAY_FACE_SIDE, EVERYDAY_FACE_SIDE), Image.BICUBIC)
    head = Image.fromarray(np.pad(face, EVERYDAY_MARGIN, "edge"))
    oval = Image.new("L", head.size)
    ImageDraw.Draw(oval).ellipse((10, 2, head.width - 10, head.height - 2), fill=255)
    corner = np.random.default_rng(seed).integers(np.subtract(EVERYDAY_SCENE_SIZE, head.size))
    result = scene.convert("L").resize(EVERYDAY_SCENE_SIZE)
    result.paste(head, tuple(corner.tolist()), oval.filter(ImageFilter.GaussianBlur(3)))
    return np.asarray(result), complex(*(corner + head.width / 2))


def print_everyday_table(
    gallery: svdimg.Gallery, crops: list[Path], scenes: list[Image.Image]
) -> None:
    """Print how many of LFW's `crops` are found in `scenes`, and the false faces, beside OpenCV."""
    haar = cv2.CascadeClassifier(cv2.data.haarcascades + "haarcascade_frontalface_default.xml")

    def our_boxes(pixels: np.ndarray) -> list[svdimg.Box]:
        """Return the box of the main face, if there is one."""
        return [match.box for match in gallery.identify(pixels) if match.box]

    def haar_boxes(pixels: np.ndarray) -> np.ndarray:
        """Return the boxes of all the faces that the cascade finds, with its usual settings."""
        return haar.detectMultiScale(pixels, scaleFactor=1.1, minNeighbors=5)

    photos = [set_into(scenes[seed % len(scenes)], crop, seed) for seed, crop in enumerate(crops)]
    heading("Finder", f"Found, of {len(crops)}", f"False faces in {len(scenes)} scenes")
    for name, find in (("svdimg", our_boxes), ("OpenCV's Haar cascade", haar_boxes)):
        found = [
            any(
                abs(complex(left + width / 2, top + height / 2) - centre) < MAX_CENTRE_ERROR
                for left, top, width, height in find(pixels)
            )
            for pixels, centre in photos
        ]
        false_faces = sum(len(find(np.asarray(scene.convert("L")))) for scene in scenes)
        row(name, f"{np.mean(found):.1%}", false_faces)


def print_tight_crop_rates(crops: list[Path], orl: Path) -> None:
    """Print how many of LFW's `crops` are faces to the samples' model, and ORL's named if tight."""
    model = svdimg.eigenfaces(SAMPLES / "faces")
    are_faces = [model.reconstruct(crop).is_face for crop in crops]
    faces = svdimg.read_faces(orl)
    people = np.array(faces.people)
    gallery = svdimg.enroll(faces.faces[::2], people[::2])
    matches = gallery.identify(
        [Image.fromarray(face).crop(TIGHT_BOX) for face in faces.faces[1::2]]
    )
    named = np.array([match.person for match in matches]) == people[1::2]
    print(f"\nOf tight crops, {np.mean(are_faces):.1%} are faces and {named.mean():.1%} are named")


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


def main(portraits: Path, orl: Path, lfw: Path, large: Path, kodak: Path) -> None:
    """Print every table."""
    paths = sorted(portraits.glob("*/*"))
    photos = [Image.open(path).convert("RGB") for path in paths]
    people = [path.parent.name for path in paths]
    scene_paths = [path for path in sorted(kodak.iterdir()) if path.stem not in KODAK_WITH_PEOPLE]
    scenes = [Image.open(path).convert("RGB") for path in scene_paths]
    crops = sorted((lfw / "strangers").iterdir())[::5]
    print_portrait_table(photos, people, scenes)
    print_cropped_gallery_table(photos, people, orl)

    gallery = svdimg.enroll(portraits)
    print_everyday_table(gallery, crops, scenes)
    print_tight_crop_rates(crops, orl)
    print_timing_table(gallery, Image.open(large).convert("RGB"), photos[0])


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
