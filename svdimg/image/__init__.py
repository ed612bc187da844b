"""The `Picture` type, and operations on pixels: colour, display, resizing, filters and metrics."""
