"""The usual scripts: figure.py spectrum|montage INPUT OUTPUT."""

import sys

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

job, source, output = sys.argv[1:]
image = np.asarray(Image.open(source), dtype=float)
matrix, figure = image.reshape(len(image), -1), Figure((13, 6))
if job == "spectrum":
    values, (left, right) = np.linalg.svd(matrix, compute_uv=False), figure.subplots(1, 2)
    left.semilogy(values)
    right.plot(values.cumsum() / values.sum())
else:
    u, s, vt = np.linalg.svd(matrix, full_matrices=False)
    for axes, rank in zip(figure.subplots(2, 2).flat, (1, 5, 20, 50), strict=True):
        picture = (u[:, :rank] * s[:rank] @ vt[:rank]).clip(0, 255).reshape(image.shape)
        axes.imshow(picture.astype(np.uint8))
        axes.set_title(f"{rank}: {10 * np.log10(255**2 / np.mean((picture - image) ** 2)):.1f} dB")
figure.savefig(output, dpi=150)
