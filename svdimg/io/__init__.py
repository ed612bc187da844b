"""Reads and writes image files of every format but `.svd`, lists folders, and saves outputs."""
