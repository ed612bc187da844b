"""Removes noise from an image."""
