"""The `.svd` file format, in memory. docs/format.md is its specification.

Decoding starts in `svd_file`. A file is a `container`, which starts with a `header`, around the
payload of one of four layouts: the whole image's factors, patches, a lossless copy, or the
original image file.
"""
