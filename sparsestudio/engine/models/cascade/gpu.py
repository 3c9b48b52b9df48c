"""Running a cascade's network on a GPU, through PyTorch. Without one, PyTorch is not imported."""

import logging
import os
import platform
import runpy
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property, partial
from importlib.util import find_spec
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any

import numpy as np

from ...core.image import EVERYTHING, Window
from .inference import TrainedNetwork, changed, level_windows

if TYPE_CHECKING:
    from .training.network import Network

SMALLEST = 32  # pixels a side; the kernels are quicker with less, and mirror it more than once
# Of NVIDIA, AMD and WSL, and NVIDIA's on Windows.
DRIVERS = ("/dev/nvidiactl", "/dev/kfd", "/dev/dxg", r"%SystemRoot%\System32\nvcuda.dll")


def may_have_gpu() -> bool:
    """Whether there is a driver, and a PyTorch that was built for one. Importing it takes seconds."""
    is_apple = sys.platform == "darwin" and platform.machine() == "arm64"
    has_driver = is_apple or any(Path(os.path.expandvars(each)).exists() for each in DRIVERS)
    if not (has_driver and (spec := find_spec("torch")) and spec.origin):
        return False
    build = runpy.run_path(str(Path(spec.origin).with_name("version.py")))
    return is_apple or bool(build.get("cuda") or build.get("hip"))


class Gpu:
    """The device that networks run on: looked for once, used by one thread at a time."""

    def __init__(self) -> None:
        self.lock = Lock()  # Apple's backend is not safe for several threads
        self.has_failed = False

    @cached_property
    def device(self) -> str | None:
        """As PyTorch names it; None if there is none, or if the user wants none."""
        if os.environ.get("SPARSESTUDIO_GPU") == "0" or not may_have_gpu():
            return None
        import torch

        if torch.cuda.is_available():
            return "cuda"
        return "mps" if torch.backends.mps.is_available() else None

    def give_up(self, error: Exception) -> None:
        """Leaves all further work to the processor. A warning could be set to raise, so this logs."""
        if not self.has_failed:
            self.has_failed = True
            reason = str(error).partition("\n")[0]
            logging.getLogger("sparsestudio").warning(
                "The GPU failed, so the processor takes over: %s", reason
            )


GPU = Gpu()


class GpuNetwork(TrainedNetwork):
    """A network that runs on the GPU if there is one that works, and else with the kernels."""

    def run(
        self,
        start: np.ndarray,
        unit: float,
        conditions: np.ndarray,
        gain: np.ndarray | None = None,
        known: np.ndarray | None = None,
        projection: Callable[[np.ndarray], np.ndarray] | None = None,
        core: Window = EVERYTHING,
        margins: Sequence[int] = (),
        misfit_of: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None,
        is_rough: bool = False,
    ) -> Iterator[Callable[[], np.ndarray]]:
        """As the kernels' `run`, but in float32 throughout, and with all stages done at once."""
        layout, (height, width) = self.layout, start.shape[1:]
        given = start, unit, conditions, gain, known, projection
        if not GPU.has_failed and min(height, width) >= SMALLEST:
            parts = level_windows(layout, (height, width), core, margins)
            try:
                changes = self._changes(*given, parts, misfit_of) if GPU.device else []
            except Exception as error:  # drivers, and a lack of memory, fail in many ways
                changes = []
                GPU.give_up(error)
            if changes:
                if projection and not layout.guide_atoms:
                    changes.append((last := changes[-1][:, :height, :width]) - projection(last))
                coarse = [start.copy] * sum(layout.levels[:-1])
                return iter(
                    coarse + [partial(changed, start, parts[-1], unit, each) for each in changes]
                )
        return super().run(*given, core, margins, misfit_of, is_rough)

    @cached_property
    def _network(self) -> Network:
        import torch

        from .training.network import Network

        with torch.device(GPU.device or "cpu"):
            return Network(
                self.layout, {key: torch.tensor(each) for key, each in self.weights.items()}
            )

    def _changes(
        self,
        start: np.ndarray,
        unit: float,
        conditions: np.ndarray,
        gain: np.ndarray | None,
        known: np.ndarray | None,
        projection: Callable[[np.ndarray], np.ndarray] | None,
        parts: Sequence[Window],
        misfit_of: Callable[[np.ndarray, np.ndarray], np.ndarray] | None,
    ) -> list[np.ndarray]:
        """What has changed after each stage of the finest level."""
        import torch

        from .training.network import Batch

        (channels, height, width), turn = start.shape, ExitStack()
        widths = [(0, 0), *((0, -side % self.layout.multiple) for side in (height, width))]

        def take_turn() -> None:
            turn.enter_context(GPU.lock)
            # cuDNN would otherwise round to 10 bits, and might not give the same pixels twice.
            turn.enter_context(
                torch.backends.cudnn.flags(True, deterministic=True, allow_tf32=False)
            )

        def sent(array: Any) -> torch.Tensor:
            return torch.tensor(np.array(array, np.float32, order="C"), device=GPU.device)[None]

        def padded(planes: np.ndarray) -> torch.Tensor:
            return sent(np.pad(planes.reshape(-1, height, width), widths, "symmetric"))

        def on_host(function: Callable[..., np.ndarray], *tensors: torch.Tensor) -> torch.Tensor:
            """The degradation is NumPy's work, during which another tile can have the GPU."""
            arrays = [each[0, :channels, :height, :width].cpu().numpy() for each in tensors]
            turn.close()
            result = function(*arrays)
            take_turn()
            return padded(result)

        with turn, torch.no_grad():
            take_turn()
            picture = padded(start)
            batch = Batch(
                picture, picture, sent([[[unit]]]), sent(conditions), 0.0,
                gain=None if gain is None else padded(gain),
                known=None if known is None else padded(known),
                projection=partial(on_host, projection) if projection else None,
                misfit=partial(on_host, misfit_of) if misfit_of else None,
            )  # fmt: skip
            finest = [*self._network.changes(batch, parts)][-self.layout.levels[-1] :]
            changes = torch.cat(finest).cpu().numpy()
        if not np.isfinite(changes[-1]).all():
            raise ArithmeticError("its result is not finite")
        return list(changes)
