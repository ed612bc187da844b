"""Strips an image file to its picture and the allowed tags, without decoding it.

Each format has a list of the parts that are kept, so that one that nobody thought of cannot leak.
"""
