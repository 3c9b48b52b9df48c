"""The one list of picture formats. A new format is a module in `formats`, and an entry here."""

from .formats import bmp, gif, jpeg, netpbm, npy, png, tiff, webp

FORMATS = [
    png.PNG, tiff.TIFF, jpeg.JPEG, webp.WEBP, bmp.BMP, gif.GIF, netpbm.PNM, netpbm.PBM, netpbm.PFM,
    npy.NPY,
]  # fmt: skip
