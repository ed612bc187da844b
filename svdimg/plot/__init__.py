"""Figures, animations and the slider page.

Importing matplotlib takes longer than many commands do, so the modules that commands import load
it only inside the functions that draw.
"""
