"""Figures are laid out once, as a `Sheet`. Pillow paints PNG files, and matplotlib the rest."""
