"""The original beside its rank-r pictures."""

from collections.abc import Sequence

from svdimg.codec.progression import Stage
from svdimg.figures.grid import Panel, draw_grid
from svdimg.units import bytes_text, psnr_text, share_text


def draw_montage(original: Panel, stages: Sequence[Stage], title: str, extension: str) -> bytes:
    panels = [original]
    for stage in stages:
        quality = psnr_text(stage.psnr).replace("lossless", "exact")  # the file is not lossless
        details = (
            f"{share_text(stage.energy)} energy, {quality}",
            f"{bytes_text(stage.file_bytes)}, {share_text(stage.stored_share)} of values",
        )
        panels.append(Panel(stage.pixels, f"Rank {stage.rank}", details))
    return draw_grid(panels, title, extension)
