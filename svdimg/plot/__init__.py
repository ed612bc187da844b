"""Figures, animations and the slider page."""
