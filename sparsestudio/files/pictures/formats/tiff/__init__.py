"""TIFF, through tifffile: every sample type, stacks, and the dialects of ImageJ, OME and GeoTIFF."""

from ...blocks.exif import Exif
from ...blocks.geotiff import GeoTiff
from ...blocks.imagej import ImageJ
from ...blocks.instruments import PrivateTags
from ...blocks.ome import Ome
from ...blocks.photoshop import Iptc, Resources
from ...blocks.xmp import Xmp
from ...format import Format
from .layout import TiffLayout
from .reading import read
from .writing import write

INTEGERS = [f"{kind}int{bits}" for bits in (8, 16, 32, 64) for kind in ("u", "")]
TIFF = Format(
    "TIFF", (".tif", ".tiff"), rb"II[*+]\0|MM\0[*+]", read, write,
    (*INTEGERS, "float16", "float32", "float64"),
    alpha=True, stacks=True, pages=True, profile=True, resolution=True, no_data=True,
    blocks=(Exif, Xmp, Iptc, Resources, ImageJ, Ome, GeoTiff, PrivateTags, TiffLayout),
)  # fmt: skip
