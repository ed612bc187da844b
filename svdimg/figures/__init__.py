"""Everything that touches matplotlib, which is imported only to draw; and the slider page."""
