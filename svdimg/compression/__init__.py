"""Compresses images to `.svd` files, and gets them back."""
