"""Splits a stack of frames into a low-rank part and the rest."""
