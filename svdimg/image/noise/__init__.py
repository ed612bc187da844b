"""Estimates the kind and the strength of an image's noise. `estimate.py` is the way in."""
