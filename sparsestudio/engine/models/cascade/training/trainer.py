"""Training one network: Muon for its matrices, Adam for the rest, on a GPU when there is one."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.util import find_spec

import numpy as np
import torch
from torch import Tensor

from ..structure import Layout
from .crops import Crops
from .exercises import exercise
from .network import Batch, Network
from .weights import first_weights, grown

MATRICES = ("analysis", "synthesis", "coupling", "gating", "likeness")
ADAM_SHARE = 0.25  # of the learning rate
WEIGHT_DECAY = 0.01
LOSS_SCALE = 4096.0  # keeps half-precision gradients from vanishing
POOLING_GAIN = 1.2  # at most; unbounded, the context grows exponentially from stage to stage
VALIDATION_CROPS = 16


def orthogonalised(matrices: Tensor) -> Tensor:
    """All singular values pushed to about 1 by Newton–Schulz steps, with Muon's coefficients."""
    x = matrices / (matrices.norm(dim=(-2, -1), keepdim=True) + 1e-12)
    for _ in range(5):
        gram = x @ x.mT
        x = 3.4445 * x + (2.0315 * gram @ gram - 4.775 * gram) @ x
    return x


def squared_errors(batch: Batch, restored: Tensor) -> Tensor:
    """The mean squared error of each crop's grey, or of its R, G and B."""
    restored = batch.resized(restored) if batch.resized else restored
    misses = (restored - batch.clean) * (1 if batch.scored is None else batch.scored)
    return misses.square().mean(dim=(2, 3), keepdim=True).sum(1, keepdim=True)


def depth_errors(batch: Batch, restored: Tensor) -> Tensor:
    """The absolute error, whose best guess between two surfaces is one of them, not their mean.

    It is squared for each crop, to stand in for the squared error.
    """
    assert batch.scored is not None
    misses = ((restored - batch.clean)[:, :1].square() + 1e-3**2).sqrt() - 1e-3
    return (misses * batch.scored).mean(dim=(2, 3), keepdim=True).square()


class Trainer:
    """One network's weights, its exercise and its optimisers, advanced a step at a time."""

    def __init__(
        self,
        name: str,
        layout: Layout,
        start: Mapping[str, np.ndarray] | None,
        pieces: tuple[Sequence[np.ndarray], Sequence[np.ndarray]],
        batch_shape: tuple[int, int],
        seed: int,
    ) -> None:
        """`pieces` are to train on and to validate on; `batch_shape` is (crops, side)."""
        accelerator = torch.accelerator.current_accelerator(check_available=True)
        self.device = accelerator or torch.device("cpu")
        on_cuda = self.device.type == "cuda"
        # Other GPUs lack some of what the exercises need, so there the processor draws the batches.
        self.drawing_device = self.device if on_cuda else torch.device("cpu")
        self.count, side = batch_shape
        self.seeds = np.random.default_rng(0)
        self.errors = depth_errors if layout.guide_atoms else squared_errors
        with self._own_chance(), self.drawing_device:
            self.exercise = exercise(name, layout, side)
            held_back = Crops(pieces[1], side, name == "depth").draw(VALIDATION_CROPS)
            self.validation = self.exercise(held_back).to(self.device)
            self.crops = Crops(pieces[0], side, name == "depth")
        self.seeds = np.random.default_rng([1, seed])
        with self._own_chance():
            weights = grown(start, layout) if start else first_weights(layout)
        self.weights = {key: weight.to(self.device) for key, weight in weights.items()}
        with self.device:
            # Compiling for CUDA needs Triton, which PyTorch for Windows does not bring.
            self.network = Network(layout, self.weights, on_cuda and bool(find_spec("triton")))
            self.checker = Network(layout, self.weights)
            self.rate, self.adam_rate, self.loss = torch.zeros(3).unbind()
        self.momenta = {
            key: torch.zeros_like(w) for key, w in self.weights.items() if key in MATRICES
        }
        for weight in self.weights.values():
            weight.requires_grad_()
        others = [weight for key, weight in self.weights.items() if key not in MATRICES]
        self.adam = torch.optim.Adam(
            others, self.adam_rate, (0.9, 0.99), fused=True, capturable=on_cuda
        )
        with self._own_chance():
            self.graph = self._recorded() if on_cuda else None

    @contextmanager
    def _own_chance(self) -> Iterator[None]:
        """Seeds PyTorch's generators for a while, and leaves them as the host program had them."""
        gpus = [torch.cuda.current_device()] if self.drawing_device.type == "cuda" else []
        with torch.random.fork_rng(gpus, device_type="cuda"):
            seed = int(self.seeds.integers(2**62))
            for generator in (
                torch.default_generator,
                *(torch.cuda.default_generators[k] for k in gpus),
            ):
                generator.manual_seed(seed)
            yield

    def step(self, rate: float) -> Tensor:
        """One batch. The loss is the log of the squared error, so that PSNR is what improves."""
        self.rate.fill_(rate)
        self.adam_rate.fill_(rate * ADAM_SHARE)
        with self._own_chance():
            if self.graph:
                self.graph.replay()
            else:
                self._step()
        return self.loss

    def _recorded(self) -> torch.cuda.CUDAGraph:
        """A step is a thousand small kernels; replaying a graph spares launching each."""
        torch.backends.cudnn.benchmark = True
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.cuda.synchronize()
            for _ in range(3):
                self._step()
            torch.cuda.synchronize()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(
            graph, capture_error_mode="thread_local"
        ):  # a preview may use the GPU
            self._step()
        return graph

    def _step(self) -> None:
        with self.drawing_device:
            batch = self.exercise(self.crops.draw(self.count)).to(self.device)
        errors = self.errors(batch, self.network(batch))
        tolerance = batch.tolerance**2 * self.network.layout.restored
        loss = torch.log1p(errors / tolerance).mean()
        weights = list(self.weights.values())
        gradients = torch.autograd.grad(loss * LOSS_SCALE, weights)
        with torch.no_grad():
            self.loss.copy_(loss)
            for weight, gradient in zip(weights, gradients, strict=True):
                weight.grad = (gradient / LOSS_SCALE).nan_to_num(0, 0, 0).contiguous()
            torch.nn.utils.clip_grad_norm_(weights, 0.5)
            self.adam.step()
            for name, momentum in self.momenta.items():
                weight = self.weights[name]
                assert weight.grad is not None
                ahead = weight.grad.lerp(momentum.lerp_(weight.grad, 0.1), 0.9)
                weight -= self.rate * (orthogonalised(ahead) + WEIGHT_DECAY * weight)
            pooling = self.weights["pooling"]
            pooling /= (pooling.abs().sum(dim=(2, 3), keepdim=True) / POOLING_GAIN).clip(1)

    def validation_psnr(self) -> float:
        with torch.no_grad():
            errors = self.errors(self.validation, self.checker(self.validation))
        return float(-10 * torch.log10(errors + 1e-7).mean())

    def arrays(self) -> dict[str, np.ndarray]:
        """Rounded to half precision, which is what the GPU trains in, and halves the file."""
        return {name: weight.detach().half().cpu().numpy() for name, weight in self.weights.items()}
