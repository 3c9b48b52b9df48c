"""The networks that find things. Like the noise meter, they serve every model alike."""

from functools import cache
from importlib.resources import files

import numpy as np

from ..models.cascade.inference import TrainedNetwork
from ..models.cascade.structure import LAYOUTS


@cache
def included_network(name: str) -> TrainedNetwork:
    """The network `sharpen` or `specks`, which scripts/train_finder.py makes."""
    with files(__package__).joinpath(f"{name}.npz").open("rb") as file, np.load(file) as stored:
        return TrainedNetwork(LAYOUTS[name], {key: stored[key].astype("f4") for key in stored})
