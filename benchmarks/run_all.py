"""Runs every benchmark: run_all.py DATA. docs/benchmarks.md says what DATA holds."""

import subprocess
import sys
from pathlib import Path

from measure import SAMPLES, images_in


def main(data: Path) -> None:
    """Run each script on its part of the folder `data`, and stop at the first that fails."""
    large_photos = sorted(images_in(data / "large"), key=lambda path: path.stat().st_size)
    photo = large_photos[0]
    kodak = data / "kodak"
    orl = data / "orl"
    runs = [
        ("codec_speed", *large_photos, images_in(kodak)[1]),
        ("svd_speed", photo, data / "yaleb"),
        ("scale", photo, kodak),
        ("stacks", data / "stacks", data / "yaleb"),
        ("noisy_stacks", data / "stacks", kodak),
        ("long_movie",),
        ("crowd", photo, orl),
        ("tenfold", large_photos[-1], orl),
        ("slider", SAMPLES / "photo.jpg", photo),
        ("faces", orl, data / "yaleb", data / "lfw"),
        ("finding", data / "portraits", orl, data / "lfw", photo, kodak),
        ("restore", data / "set12", kodak, photo, data / "polyu"),
        ("tables", *data.glob("u.data")),  # which is optional
        ("everything", photo, orl),
        ("look", kodak),
        ("size", kodak, "curves.png"),
        ("size", data / "cid22", "curves-cid22.png"),
    ]
    for name, *arguments in runs:
        print(f"\n## {name}", flush=True)
        script = Path(__file__).with_name(f"{name}.py")
        subprocess.run([sys.executable, script, *arguments], check=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
