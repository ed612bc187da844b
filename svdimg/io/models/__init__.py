"""Models, galleries and factors, as archives of arrays."""
