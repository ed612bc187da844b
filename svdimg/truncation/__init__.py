"""The SVD of one image, and the pictures that its first terms make."""
