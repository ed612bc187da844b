"""The same SVD on tables of numbers."""
