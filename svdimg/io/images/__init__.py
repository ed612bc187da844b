"""Image files: the only Pillow, tifffile and imagecodecs."""
