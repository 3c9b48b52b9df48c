"""Cascades: stages of analysis operators with coupled co-supports, trained on restoration error.

Each stage looks at patches two pixels apart, in units of the noise:

    v = Ω x                                 the atoms' responses
    f = log₂(1 + (v / gain)²)               how active each atom is
    h ← pool(h + C f) + b                   context: what is active together, here and nearby
    z = v · sigmoid(G max(h, 0) + c − a f)  the part of each response that is co-sparse
    x ← x − Uᵀ z − λ (x − data) + m (x − previous x)

The first stages work at a half or a quarter of the size. `structure` holds what restoring and
training share; `model` restores with numba; `training` needs PyTorch.
"""
