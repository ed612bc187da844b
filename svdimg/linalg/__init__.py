"""Linear algebra on plain matrices: rank rules, SVD solvers, PCA and matrix completion."""
