"""Finding faces in photos: finding.py PORTRAITS ORL LARGE_PHOTO SCENES...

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


def set_into(scene: Image.Image, photo: Image.Image, width: int, seed: int) -> Image.Image:
    """`photo`, `width` pixels wide, somewhere in `scene`."""
    scene, photo = scene.copy(), photo.resize((width, photo.height * width // photo.width))
    room = np.subtract(scene.size, photo.size)
    scene.paste(photo, tuple(np.random.default_rng(seed).integers(room).tolist()))
    return scene


def portraits_rows(photos: list[Image.Image], people: list[str], scenes: list[Image.Image]) -> None:
    def turned(degrees: int) -> list[Image.Image]:
        return [photo.rotate(degrees * (-1) ** i, Image.BICUBIC) for i, photo in enumerate(photos)]

    # A face is about 0.37 of a portrait's width.
    wide = [scene.resize((1200, 900)) for scene in scenes]
    small = [set_into(wide[i % len(wide)], photo, 324, i) for i, photo in enumerate(photos)]
    heading("Portraits", "Found", "Named", "`--features pixels`")
    cases = {
        'With `detect="never"`': photos,
        "As they are": photos,
        "Turned by 15°": turned(15),
        "Turned by 35°": turned(35),
        "A tenth of the frame wide": small,
    }
    for name, images in cases.items():
        detect = "never" if "never" in name else "auto"
        results = [
            svdimg.evaluate(images, people, features=features, detect=detect)
            for features in ("gradients", "pixels")
        ]
        found = "" if detect == "never" else f"{results[0].tested} of {len(images)}"
        row(name, found, *(f"{result.accuracy:.1%}" for result in results))


def cropped_gallery_row(photos: list[Image.Image], people: list[str], orl: Path) -> None:
    """Against crops that svdimg did not make: the finder's boxes, cut by Pillow and not aligned."""
    boxes = [match.box for match in svdimg.enroll(photos, people).identify(photos)]
    others = svdimg.read_faces(orl)
    heading("Uncropped probes, against a gallery of", "Named")
    for name, margin in (("Tight crops", -0.15), ("Heads, among ORL's 40 people", 0.1)):
        crops = []
        for photo, (left, top, side, _) in zip(photos[::2], boxes[::2], strict=True):
            x, y, half = left + side / 2, top + side * (0.5 - margin / 2), side * (0.5 + margin)
            box = (x - half * 92 / 112, y - half, x + half * 92 / 112, y + half)
            crops.append(np.asarray(photo.crop(box).convert("L").resize((92, 112))))
        faces, names = crops, people[::2]
        if margin > 0:
            faces, names = [*faces, *others.faces], names + others.people
        matches = svdimg.enroll(np.array(faces), names, detect="never").identify(photos[1::2])
        row(
            name,
            f"{np.mean([m.person == p for m, p in zip(matches, people[1::2], strict=True)]):.1%}",
        )


def timing_rows(gallery: svdimg.Gallery, large: Image.Image, photo: Image.Image) -> None:
    heading(f"One {large.width * large.height / 1e6:.0f} MP JPEG, on one core", "Time")
    cases = {
        "A large face": set_into(large, photo, large.width * 7 // 10, 0),
        "A face a tenth of the frame wide": set_into(large, photo, large.width * 27 // 100, 0),
        "No face": large,
    }
    with TemporaryDirectory() as scratch, threadpool_limits(1):
        for name, image in cases.items():
            image.save(path := Path(scratch, "photo.jpg"), quality=92)
            start = time.perf_counter()
            [match] = gallery.identify(path)
            row(f"{name}: {match.person or 'unknown'}", f"{time.perf_counter() - start:.2f} s")


def main(portraits: Path, orl: Path, large: Path, *scene_folders: Path) -> None:
    paths = sorted(portraits.glob("*/*"))
    photos, people = [Image.open(p).convert("RGB") for p in paths], [p.parent.name for p in paths]
    scene_paths = [path for folder in scene_folders for path in sorted(folder.iterdir())[1::2]]
    scenes = [Image.open(path).convert("RGB").rotate(180) for path in scene_paths]
    portraits_rows(photos, people, scenes)
    cropped_gallery_row(photos, people, orl)
    matches = (gallery := svdimg.enroll(portraits)).identify(scenes)
    false, named = (sum(getattr(m, key) is not None for m in matches) for key in ("box", "person"))
    print(f"\nOf {len(scenes)} scenes, {false} have a false face, and {named} get a name")
    timing_rows(gallery, Image.open(large).convert("RGB"), photos[0])


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
