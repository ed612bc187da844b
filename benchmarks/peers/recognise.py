"""A plain script that enrols and identifies faces with OpenCV's eigenface recogniser.

Usage: recognise.py TRAIN TEST, each with a folder per person
"""

import sys
from pathlib import Path

import cv2
import numpy as np

train_paths = sorted(Path(sys.argv[1]).glob("*/*"))
test_paths = sorted(Path(sys.argv[2]).glob("*/*"))
names, labels = np.unique([path.parent.name for path in train_paths], return_inverse=True)
recogniser = cv2.face.EigenFaceRecognizer_create()
recogniser.train([cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in train_paths], labels)
for path in test_paths:
    label, _distance = recogniser.predict(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE))
    print(path, names[label])
