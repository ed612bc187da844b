"""Everything that touches matplotlib. It is imported only to draw."""
