"""Rank rules, solvers and principal components, on plain matrices."""
