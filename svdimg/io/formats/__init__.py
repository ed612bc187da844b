"""One reader or writer for each image format."""
