"""Finds faces in photos, and cuts them out."""
