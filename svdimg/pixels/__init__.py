"""Image arrays: their forms, colour and quality measures."""
