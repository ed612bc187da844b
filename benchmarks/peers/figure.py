"""A plain script that does the job of `svdimg spectrum` or `svdimg montage`.

Usage: figure.py spectrum|montage INPUT OUTPUT
"""

import sys

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

RANKS = (1, 5, 20, 50)

job, source, output = sys.argv[1:]
image = np.asarray(Image.open(source), dtype=float)
matrix = image.reshape(len(image), -1)
figure = Figure((13, 6))
if job == "spectrum":
    values = np.linalg.svd(matrix, compute_uv=False)
    left, right = figure.subplots(1, 2)
    left.semilogy(values)
    right.plot(values.cumsum() / values.sum())
else:
    u, s, vt = np.linalg.svd(matrix, full_matrices=False)
    for axes, rank in zip(figure.subplots(2, 2).flat, RANKS, strict=True):
        picture = (u[:, :rank] * s[:rank] @ vt[:rank]).clip(0, 255).reshape(image.shape)
        psnr = 10 * np.log10(255**2 / np.mean((picture - image) ** 2))
        axes.imshow(picture.astype(np.uint8))
        axes.set_title(f"{rank}: {psnr:.1f} dB")
figure.savefig(output, dpi=150)
