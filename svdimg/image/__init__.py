"""The `Picture` type, and operations on pixels: colour, display, resizing, filters and metrics.

Start with picture.py. These words have one meaning throughout svdimg:

pixels
    The whole array: (H, W) for gray, or (H, W, C) for gray with alpha, RGB and RGBA.
colour
    The pixels without alpha: (H, W) or (H, W, 3).
planes
    The colour as the maths takes it, (H, W, 1 or 3). Three equal channels are one plane.
missing
    A value that is NaN, infinite, a fill value, or the file's no-data value.
masked
    A value that is missing or fully transparent. It counts in no range and in no error.
    `Picture.unseen` marks them.
"""
