"""Every benchmark: run_all.py DATA. docs/benchmarks.md says what DATA holds."""

import subprocess
import sys
from pathlib import Path

from measure import images_in

data = Path(sys.argv[1])
large = sorted(images_in(data / "large"), key=lambda path: path.stat().st_size)
for script, *arguments in (
    ("codec_speed", *large, images_in(data / "kodak")[1]),
    ("svd_speed", large[0], data / "yaleb"),
    ("scale", large[0], data / "kodak"),
    ("crowd", large[0], data / "orl"),
    ("slider", Path(__file__).parent.parent / "sample_images/photo.jpg", large[0]),
    ("faces", data / "orl", data / "yaleb"),
    ("finding", data / "portraits", data / "orl", large[0], data / "cid22", data / "kodak"),
    ("restore", data / "set12", data / "kodak", large[0], data / "polyu"),
    ("tables", *data.glob("u.data")),
    ("everything", large[0], data / "orl"),
    ("size", data / "kodak", "curves.png"),
    ("size", data / "cid22", "curves-cid22.png"),
):
    print(f"\n## {script}", flush=True)
    subprocess.run(
        [sys.executable, Path(__file__).with_name(f"{script}.py"), *arguments], check=True
    )
