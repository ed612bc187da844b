"""Estimates the kind and the strength of noise.

`estimate.py` is the way in for one image, and `stack_noise.py` for a series of frames.
"""
