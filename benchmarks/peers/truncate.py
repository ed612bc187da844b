"""A plain script that truncates an image's SVD, with one SVD for each channel.

Usage: truncate.py INPUT OUTPUT L|RGB energy|rank AMOUNT
"""

import sys

import numpy as np
from PIL import Image

source, target, mode, rule, amount = sys.argv[1:]
image = np.atleast_3d(np.asarray(Image.open(source).convert(mode), dtype=float))
channels = []
for channel in np.moveaxis(image, 2, 0):
    if rule == "rank":
        # Here, so that the time of the other rule does not include it.
        from sklearn.utils.extmath import randomized_svd

        rank = int(amount)
        u, s, vt = randomized_svd(np.ascontiguousarray(channel), rank, random_state=0)
    else:
        u, s, vt = np.linalg.svd(channel, full_matrices=False)
        rank = int(np.searchsorted(np.cumsum(s) / s.sum(), float(amount))) + 1
    channels.append(np.rint(u[:, :rank] * s[:rank] @ vt[:rank]).clip(0, 255).astype(np.uint8))
Image.fromarray(np.dstack(channels).squeeze()).save(target, quality=95, subsampling=0)
