"""The `.npz` files of models and galleries, which docs/format.md specifies.

`archive` reads and checks the container, `model_file` and `gallery_file` map its arrays to objects,
and `store` has the public functions. `sniff` tells such a file without reading it.
"""
