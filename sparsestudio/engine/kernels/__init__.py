"""The hot loops: serial numba kernels that release the GIL.

Importing these modules loads numba, so the rest of the engine imports them where they are used.
numba's cache does not notice an edit to a callee in another file: after changing one that others
import, delete this folder's `__pycache__`.
"""
