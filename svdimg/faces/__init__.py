"""Eigenfaces."""
