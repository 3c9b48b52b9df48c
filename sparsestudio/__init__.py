"""Restore images with learned sparse models. Importing this loads no Qt, and no PyTorch.

An image is an array of shape (H, W) or (H, W, channels), or a `Picture` from `read`. Start with
`restore`, `denoise`, `inpaint`, `upscale`, `deblur`, `upsample_depth` or `train`.
"""

import lazy_loader

__version__ = "0.2.0"

# On first use, so that the window does not wait for libraries that it needs only later.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
