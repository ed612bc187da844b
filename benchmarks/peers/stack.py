"""A plain script that does the job of `svdimg stack`.

Usage: stack.py INPUT.tif OUTPUT.tif RANK
"""

import sys

import numpy as np
import tifffile

source, output, rank_text = sys.argv[1:]
rank = int(rank_text)
frames = tifffile.imread(source)
rows = frames.reshape(len(frames), -1).astype(float)
mean = rows.mean(axis=0)
rows -= mean
u, s, vt = np.linalg.svd(rows, full_matrices=False)
low_rank = np.rint(mean + u[:, :rank] * s[:rank] @ vt[:rank]).clip(0, 255)
tifffile.imwrite(output, low_rank.astype(np.uint8).reshape(frames.shape))
