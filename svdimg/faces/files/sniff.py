"""Tells svdimg's models and galleries from other `.npz` files, without loading them."""

import zipfile

_OWN_MEMBERS = {"version.npy", "kind.npy"}


def may_be_model(path: str) -> bool:
    """Say whether a file is a model or a gallery, or a `.npz` that is too damaged to tell."""
    try:
        with zipfile.ZipFile(path) as archive:
            return set(archive.namelist()) >= _OWN_MEMBERS
    except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
        return path.lower().endswith(".npz")
