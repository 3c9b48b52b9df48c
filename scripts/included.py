"""How the included models are listed. `python scripts/included.py` writes this into their files."""

from sparsestudio.files.models import read_model, save_model
from sparsestudio.files.places import RESOURCES

# In the order of the lists: a title, a summary, and any kinds of problem that it is limited to.
LISTINGS = {
    "cascade": ("Cascade (best)", "Stages of analysis operators, trained for each task."),
    "goal": ("GOAL", "The thesis's analysis operator: 128 learned atoms of 8×8."),
    "jid": ("Coupled operators", "The thesis's pair of operators for intensity and depth."),
    "goal-separable": ("GOAL, separable", "Two small factors: nearly as good as GOAL, and faster."),
    "sedil": ("SeDiL", "A learned dictionary of 256 atoms."),
    "sedil-separable": (
        "SeDiL, separable",
        "A dictionary of two factors; it takes a stack as a volume.",
    ),
    "ksvd": ("K-SVD", "The classic learned dictionary, with 256 atoms."),
    "odct": ("Overcomplete DCT", "A separable dictionary of cosines, not learned."),
    "transform": (
        "Adaptive transform",
        "Learns a sparsifying transform from the noisy image itself.",
    ),
    "faces": ("Faces", "One separable dictionary for whole faces of 64×64.", "inpaint"),
    "tv": ("Total variation", "Two finite differences: the classic, not learned."),
}


def include(model, name):
    """Saves a model as the included one of that name."""
    title, summary, *kinds = LISTINGS[name]
    listing = {"title": title, "summary": summary, "rank": [*LISTINGS].index(name), "kinds": kinds}
    save_model(model.with_record(listing=listing), RESOURCES / "models" / f"{name}.npz")


if __name__ == "__main__":
    for name in LISTINGS:
        include(read_model(RESOURCES / "models" / f"{name}.npz"), name)
