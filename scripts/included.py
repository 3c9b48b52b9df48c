"""How the included models are listed. `python scripts/included.py` writes this into their files."""

from sparsestudio.files.models import read_model, save_model
from sparsestudio.files.places import RESOURCES

# In the order of the lists: a title, what it is for, and any kinds of problem that it is limited to.
LISTINGS = {
    "cascade": ("Cascade (best)", "For almost everything: the cleanest results."),
    "goal": ("GOAL", "For tuning by hand, and for following the thesis."),
    "jid": ("Coupled operators", "For depth maps, by the method of the thesis."),
    "goal-separable": ("GOAL, separable", "For large batches: nearly GOAL, and much quicker."),
    "sedil": ("SeDiL", "For comparing: a dictionary with distinct atoms."),
    "sedil-separable": ("SeDiL, separable", "For stacks that are to be taken as one volume."),
    "ksvd": ("K-SVD", "For comparing: the classic learned dictionary."),
    "odct": ("Overcomplete DCT", "For when nothing may be learned from other pictures."),
    "transform": ("Adaptive transform", "For unusual textures: it learns from your picture."),
    "faces": ("Faces", "For holes in grey faces of 64×64 pixels.", "inpaint"),
    "tv": ("Total variation", "For a quick look and flat shapes; it loses texture."),
}


def include(model, name):
    """Saves a model as the included one of that name."""
    title, summary, *kinds = LISTINGS[name]
    listing = {"title": title, "summary": summary, "rank": [*LISTINGS].index(name), "kinds": kinds}
    save_model(model.with_record(listing=listing), RESOURCES / "models" / f"{name}.npz")


if __name__ == "__main__":
    for name in LISTINGS:
        include(read_model(RESOURCES / "models" / f"{name}.npz"), name)
