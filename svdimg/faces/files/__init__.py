"""The `.npz` files of models and galleries."""
