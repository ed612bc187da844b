"""Reads a set of faces into gray arrays of one size."""
