"""Fills in the missing pixels of an image."""
