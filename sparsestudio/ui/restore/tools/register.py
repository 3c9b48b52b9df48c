"""The tasks that need more controls than their declarations give."""

from .auto import AutoTools
from .base import Tools
from .deblur import DeblurTools
from .depth import DepthTools
from .inpaint import InpaintTools
from .upscale import UpscaleTools

TOOLS: dict[str, type[Tools]] = {
    "inpaint": InpaintTools, "upscale": UpscaleTools, "deblur": DeblurTools, "depth": DepthTools,
    "restore": AutoTools,
}  # fmt: skip
