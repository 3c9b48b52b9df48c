"""Restore images with learned sparse models. Importing this loads no Qt, and no PyTorch."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api import (
        InputError,
        Model,
        deblur,
        denoise,
        filled_pixels,
        inpaint,
        load_model,
        measure_noise,
        read,
        train,
        upsample_depth,
        upscale,
        write,
    )

__all__ = [
    "InputError", "Model", "deblur", "denoise", "filled_pixels", "inpaint", "load_model",
    "measure_noise", "read", "train", "upsample_depth", "upscale", "write",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    # On first use, so that the window does not wait for libraries that it needs only later.
    if name in __all__:
        from . import api

        return getattr(api, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
