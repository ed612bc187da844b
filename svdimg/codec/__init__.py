"""The `.svd` file format, in memory. docs/format.md is its specification.

Decoding starts in `svd_file`. A file is a `container`, which starts with a `header`, around the
payload of a layout: the whole image's factors, patches, a lossless copy, the original image file,
the modes of a group of frames, or the index of a stack of such groups.
"""
