"""Reads the tags that image files carry, and chooses which of them an output keeps."""
