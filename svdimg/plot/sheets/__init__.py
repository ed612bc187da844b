"""Figure layouts."""
