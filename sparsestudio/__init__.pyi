from .api.evaluating import evaluate
from .api.learning import train
from .api.models import Model, load_model
from .api.pictures import diagnose, measure_noise, read, read_frames, write, write_frames
from .api.restoring import (
    apply,
    deblur,
    denoise,
    estimate_blur,
    filled_pixels,
    find_specks,
    inpaint,
    restore,
    upsample_depth,
    upscale,
)
from .api.signals import planted, reconstruct
from .api.watching import Progress, Stopped
from .engine.core.errors import InputError
from .engine.measuring.findings import Finding
from .files.pictures.picture import Picture

__all__ = [
    "Finding", "InputError", "Model", "Picture", "Progress", "Stopped", "apply", "deblur", "denoise",
    "diagnose", "estimate_blur", "evaluate", "filled_pixels", "find_specks", "inpaint", "load_model",
    "measure_noise", "planted", "read", "read_frames", "reconstruct", "restore", "train",
    "upsample_depth", "upscale", "write", "write_frames",
]  # fmt: skip
__version__: str
