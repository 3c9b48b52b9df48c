"""Large files, folders, kills and refusals, through the command line."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import tifffile
from common import noisy, read, report, run, seconds
from processor_time import spent

import sparsestudio as ss
from sparsestudio.cli import main

WORK = tempfile.TemporaryDirectory()
HERE = Path(WORK.name)


def command(*words, program=("-m", "sparsestudio"), **options):
    """Seconds, peak bytes and exit status of a whole process."""
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *program, *map(str, words)], **options)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    return time.perf_counter() - started, usage.ru_maxrss * 1024, process.returncode


def tiled_photo(height, width):
    tile = noisy(read("set5/baby.png"), 12).clip(0, 255).astype(np.uint8)
    return np.tile(tile, (height // 512 + 1, width // 512 + 1, 1))[:height, :width]


def large():
    found = []
    for shape in ((1000, 1500), (1000, 1500), (4000, 6000)):
        ss.write(tiled_photo(*shape), HERE / "in.jpg", overwrite=True)
        spent, peak, _ = command("denoise", HERE / "in.jpg", "-o", HERE / "out.jpg", "--overwrite")
        found.append((spent, spent / np.prod(shape), peak))
    report(
        "24 megapixels: whole process", f"{found[2][0]:.0f} s, {found[2][2] / 1e9:.2f} GB", "1.5 GB"
    )
    report("  time a pixel, against 1.5 megapixels", f"{found[2][1] / found[1][1]:.2f}×", "1.2×")


def stacks():
    """Peak memory on 1 GB of 16-bit planes. With σ = 0 the tiles are only copied, which is quick."""
    shape, source, out = (120, 2048, 2048), HERE / "stacks" / "in.tif", HERE / "out.tif"
    plane = tiled_photo(*shape[1:])[..., 1] * np.uint16(16)
    source.parent.mkdir()

    def make(planes, **options):
        tifffile.imwrite(source, planes, shape=shape, dtype=plane.dtype, **options)

    def peak(what, *words, **options):
        spent, most, status = command(*words, **options)
        assert status == 0
        report(f"1 GB stack, {what}", f"{most / 1e9:.2f} GB, {spent:.0f} s", "1.3 GB; aim 0.6")

    copied = ("--sigma", 0, "--overwrite")
    for what, options in {
        "ImageJ": {"imagej": True, "metadata": {"axes": "ZYX"}},
        "OME": {"ome": True, "metadata": {"axes": "ZYX"}},
        "compressed": {"compression": "zstd", "metadata": None},
        "plain": {"metadata": None},
    }.items():
        make((plane + np.uint16(number) for number in range(shape[0])), **options)
        peak(what, "denoise", source, "-o", out, *copied)
    script = (
        "import sys, sparsestudio as ss\n"
        "ss.write(ss.denoise(ss.read(sys.argv[1]), 0), sys.argv[2], overwrite=True)"
    )
    peak("in Python", source, out, program=("-c", script))
    peak("in place, as a batch", "denoise", source.parent, "-o", source.parent, *copied)
    for number in range(shape[0]):
        tifffile.imwrite(source.with_name(f"{number}.tif"), plane)
    peak("as frames", "denoise", source.parent, "-o", HERE / "frames", "--sequence", *copied)
    make((plane if number == 60 else 0 * plane for number in range(shape[0])), metadata=None)
    peak("default settings, one plane not blank", "denoise", source, "-o", out, "--overwrite")


def many():
    arrays = [
        noisy(tiled_photo(256, 256), 5, seed).clip(0, 255).astype(np.uint8) for seed in range(200)
    ]
    for number, array in enumerate(arrays):
        ss.write(array, HERE / "many" / f"{number}.png")
    in_memory = seconds(lambda: [ss.denoise(array) for array in arrays[:50]], 1) * 4
    spent = command("denoise", HERE / "many", "-o", HERE / "done")[0]
    report(
        "200 files of 256×256: whole process, in memory",
        f"{spent:.1f} s, {in_memory:.1f} s: {spent / in_memory:.2f}×",
        "1.15×",
    )


def cores():
    """What keeps 16 cores from being used, as shares of all processor time.

    Reading, measuring and saving are serial as far as the calling thread does them itself.
    """

    def shares(what, **stages):
        whole = sum(stage.all for stage in stages.values())
        serial, locked = (
            sum(getattr(stage, part) for stage in stages.values()) / whole
            for part in ("own", "locked")
        )
        report(what, f"{whole:.1f} s: {serial:.1%} serial, {locked:.1%} locked", "1/16 each")
        for name, stage in stages.items():
            parts = (100 * part / whole for part in stage)
            report(f"  {name}: in all, serial, locked", "{:.1f}, {:.1f}, {:.1f} %".format(*parts))

    def reading(path):
        return spent(lambda: ss.read(path))

    def saving(picture, path):
        return spent(lambda: ss.write(picture, path, overwrite=True))

    photo = (
        noisy(tiled_photo(1500, 2000), 5).clip(0, 255).astype(np.uint8)
    )  # so that nothing repeats
    ss.denoise(photo[:256, :256]), ss.denoise(photo[:256, :256, 1])  # loads the kernels
    ss.write(photo, HERE / "photo.tif")
    picture = ss.read(HERE / "photo.tif")
    work = {"measuring": spent(lambda: ss.diagnose(picture))}
    results = []
    work["restoring"] = spent(lambda: results.append(ss.denoise(picture)))
    for path in (HERE / f"photo.{suffix}" for suffix in ("png", "jpg", "tif")):
        saved = saving(results[0], path)
        ss.write(picture, path, overwrite=True)
        shares(f"3 megapixels, {path.name}", reading=reading(path), **work, saving=saved)

    planes = np.stack([photo[top : top + 512, :512, 1] for top in range(8)]) * np.uint16(16)
    tifffile.imwrite(path := HERE / "planes.tif", planes, compression="zlib", metadata=None)
    read, stack = reading(path), ss.read(path)
    work = spent(lambda: ss.denoise(stack))
    shares("8 planes of 512×512", reading=read, restoring=work, saving=saving(stack, path))

    for number in range(20):
        ss.write(photo[number : number + 256, :256], HERE / "small" / f"{number}.png")
    words = ["denoise", str(HERE / "small"), "-o", str(HERE / "small-done")]
    shares("20 files of 256×256", batch=spent(lambda: main(words)))


def kills():
    """A child saves two pictures in turn over one file, and is killed at a random moment."""
    pictures = [tiled_photo(400, 400), 255 - tiled_photo(400, 400)]
    target = HERE / "killed.png"
    rng = np.random.default_rng(0)
    whole = 0
    ss.write(pictures[0], target)
    for _ in range(100):
        if (child := os.fork()) == 0:
            while True:
                for picture in pictures:
                    ss.write(picture, target, overwrite=True)
        time.sleep(rng.uniform(0.005, 0.06))
        os.kill(child, 9)
        os.waitpid(child, 0)
        whole += any(np.array_equal(ss.read(target).image.pixels, picture) for picture in pictures)
    report("saves killed at random: whole files", f"{whole} of 100", "100")


def refusals():
    ss.write(tiled_photo(2000, 2000), HERE / "good.png")
    (HERE / "cut.png").write_bytes((HERE / "good.png").read_bytes()[:-5000])
    (HERE / "huge.pgm").write_bytes(b"P5 100000 100000 255\n")
    (HERE / "cut.npz").write_bytes(b"PK\x03\x04" + bytes(99))
    out, cap = ("-o", HERE / "refused.png"), (2 * 10**9,) * 2
    for words in (
        ("denoise", HERE / "cut.png", *out),
        ("denoise", HERE / "huge.pgm", *out),
        ("denoise", HERE / "good.png", *out, "--model", HERE / "cut.npz"),
        ("run", HERE / "good.png", HERE / "good.png", *out),
    ):
        spent, _, status = command(
            *words, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, cap)
        )
        report("  that refusal, under a cap of 2 GB", f"{spent:.2f} s, status {status}", "1 s")


if __name__ == "__main__":
    run(large, stacks, many, cores, kills, refusals)
