"""Trains one network of the cascade further: python scripts/train_cascade.py DATA OUT NETWORK [FLAG...]

It goes on from OUT's checkpoint, from OUT, or else from the included cascade. The batches suit a GPU;
on a processor, add flags such as --crops 6 --crop-size 64 --learning-rate 0.0015. To include the
result, copy it over resources/models/cascade.npz, and run scripts/included.py.
"""

import sys
import tempfile
from pathlib import Path

import torch

from sparsestudio.cli import main
from sparsestudio.engine.models.cascade.model import Cascade
from sparsestudio.engine.models.cascade.structure import LAYOUTS
from sparsestudio.files import library
from sparsestudio.files.models import save_model

FLAGS = {
    "grey": "--crops 24 --crop-size 128 --learning-rate 0.008 --iterations 15000",
    "colour": "--crops 24 --crop-size 128 --learning-rate 0.008 --iterations 15000",
    "upscale": "--crops 64 --crop-size 160 --learning-rate 0.012 --iterations 25000",
    "inpaint": "--crops 32 --crop-size 96 --learning-rate 0.008 --iterations 10000",
    "deblur": "--crops 16 --crop-size 128 --learning-rate 0.008 --iterations 12000",
    "depth": "--crops 32 --crop-size 96 --learning-rate 0.005 --iterations 6000",
}


def sources(data, network):
    if network == "depth":
        return ["depth-cascade", data / "middlebury/train"]
    photos = sorted((data / "train-photos").iterdir())
    del photos[::12]  # held back for measuring
    folders = ["train-colour", "train-screens", *["train400"] * (network == "grey")]
    return ["cascade", *photos, *(data / folder for folder in folders), "--network", network]


def start_for(out, network, folder):
    """A network of another stride cannot grow into the usual layout, so it begins anew."""
    path = next((each for each in (Path(f"{out}.checkpoint"), out) if each.exists()), "cascade")
    model = library.load(path)
    if model.networks[network].layout.stride == LAYOUTS[network].stride:
        return path
    entries = {name: entry for name, entry in model.record["networks"].items() if name != network}
    record = {**model.record, "networks": entries, "shown": next(iter(entries))}
    save_model(Cascade(model.arrays, record), folder / "start.npz")
    return folder / "start.npz"


if __name__ == "__main__":
    data, out, network, *flags = sys.argv[1:]
    torch.set_flush_denormal(True)  # closed gates give tiny numbers, which are slow on a processor
    with tempfile.TemporaryDirectory() as folder:
        start = start_for(Path(out), network, Path(folder))
        words = ["train", *sources(Path(data), network), "-o", out, "--start", start, "--overwrite"]
        sys.exit(main([*map(str, words), *FLAGS[network].split(), *flags]))
