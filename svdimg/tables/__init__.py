"""The SVD on tables of numbers: PCA, filling empty cells, and recommendations.

csv/ reads a file into a `Table`. pca.py and complete.py hold the public functions that use one.
"""
