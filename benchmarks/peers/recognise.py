"""OpenCV's eigenface recogniser: recognise.py TRAIN TEST, each with a folder per person."""

import sys
from pathlib import Path

import cv2
import numpy as np

train, test = (sorted(Path(folder).glob("*/*")) for folder in sys.argv[1:])
names, labels = np.unique([path.parent.name for path in train], return_inverse=True)
recogniser = cv2.face.EigenFaceRecognizer_create()
recogniser.train([cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in train], labels)
for path in test:
    print(path, names[recogniser.predict(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE))[0]])
