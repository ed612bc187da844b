"""The name that plot/montage.py still imports."""

from svdimg.truncation.approximate import Approximation

Truncation = Approximation  # TEMPORARY
