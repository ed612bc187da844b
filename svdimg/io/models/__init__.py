"""Models and galleries, as NumPy archives."""
