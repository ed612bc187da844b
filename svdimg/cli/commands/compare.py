"""`svdimg montage --compare`: svdimg, JPEG and WebP at the same bytes."""

import os
from typing import Any

from svdimg.cli.runner.jobs import Job
from svdimg.cli.runner.report import Outcome
from svdimg.codec.compress import compress
from svdimg.codec.targets import Quality, Request, Target
from svdimg.io.images.profiles import without_profile
from svdimg.io.images.reader import read_image
from svdimg.io.images.resize import preview
from svdimg.io.images.rivals import RIVALS, rival_at
from svdimg.pixels.colour import for_display
from svdimg.pixels.crops import busiest_crop
from svdimg.pixels.metrics import psnr
from svdimg.pixels.picture import Picture
from svdimg.progress import tracked
from svdimg.units import bytes_text, psnr_text

# Low enough for the formats' faults to be seen.
COMPARED_QUALITY = Quality(40)


def compare(job: Job, target: Target | None, gray: bool, extension: str) -> Outcome:
    from svdimg.figures.grid import Panel, draw_grid

    source = without_profile(read_image(job.source, gray=gray))
    # All three get what JPEG can hold: 8 bits, no alpha, and no metadata.
    picture = Picture(image := for_display(source.pixels, source.pixels))
    ours = compress(picture, Request(target or COMPARED_QUALITY))
    results = {"svdimg": (len(ours.data), ours.pixels)}
    for name in tracked(RIVALS, "comparing", len(RIVALS)):
        results[name] = rival_at(image, name, len(ours.data))
    window = busiest_crop(image)
    height, width = image.shape[:2]
    (top, bottom), (left, right) = ((side.start, side.stop) for side in window)
    outline = (left / width, top / height, (right - left) / width, (bottom - top) / height)
    wholes = [Panel(preview(image, picture), "Original", [f"{width}x{height}"], outline)]
    crops, figures = [Panel(image[window])], dict[str, Any]()
    for name, (size, pixels) in results.items():
        figures[name.lower()] = {"bytes": size, "psnr": (quality := psnr(image, pixels))}
        label = f"{bytes_text(size)}, {psnr_text(quality)}"
        wholes.append(Panel(preview(pixels, picture), name, [label]))
        crops.append(Panel(pixels[window]))
    title = f"{os.path.basename(job.source)} at the same size in three formats"
    data = draw_grid(wholes + crops, title, extension, columns=len(wholes))
    summary = "; ".join(f"{panel.heading} {panel.details[0]}" for panel in wholes[1:])
    return Outcome({"compare": figures}, summary, {job.target: data}, source.notices)
