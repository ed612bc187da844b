"""Eigenfaces, finding faces in photos, and recognising people."""
