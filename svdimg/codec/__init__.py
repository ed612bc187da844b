"""The `.svd` file, in memory. docs/format.md is its specification."""
