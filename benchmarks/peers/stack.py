"""The usual script: stack.py INPUT.tif OUTPUT.tif RANK."""

import sys

import numpy as np
import tifffile

frames, rank = tifffile.imread(sys.argv[1]), int(sys.argv[3])
rows = frames.reshape(len(frames), -1).astype(float)
mean = rows.mean(axis=0)
rows -= mean
u, s, vt = np.linalg.svd(rows, full_matrices=False)
kept = np.rint(mean + u[:, :rank] * s[:rank] @ vt[:rank]).clip(0, 255)
tifffile.imwrite(sys.argv[2], kept.astype(np.uint8).reshape(frames.shape))
