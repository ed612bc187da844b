"""The singular value decomposition, applied to images. docs/python.md describes this API."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from svdimg.api import (
        SvdimgError,
        approximate,
        complete,
        compress,
        decompress,
        denoise,
        eigenfaces,
        enroll,
        evaluate,
        inpaint,
        load_gallery,
        load_model,
        progression,
        psnr,
        read_faces,
        read_image,
        register_pillow,
        save_model,
        spectrum,
        stack,
        svd,
        table_pca,
        write_image,
    )

__version__ = "0.1.0"
__all__ = [
    "SvdimgError",
    "approximate",
    "complete",
    "compress",
    "decompress",
    "denoise",
    "eigenfaces",
    "enroll",
    "evaluate",
    "inpaint",
    "load_gallery",
    "load_model",
    "progression",
    "psnr",
    "read_faces",
    "read_image",
    "register_pillow",
    "save_model",
    "spectrum",
    "stack",
    "svd",
    "table_pca",
    "write_image",
]

if not TYPE_CHECKING:
    # Loaded on first use, so that each command imports only what it needs.
    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module 'svdimg' has no attribute {name!r}")
        from svdimg import api

        return getattr(api, name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
