"""The patch layout: the SVD of the image seen as (patch, row, column, colour)."""
