"""Pictures: their values, colour, missing parts and quality measures."""
