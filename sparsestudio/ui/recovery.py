"""Keeping unfinished work on disk, so that the next start can offer it after a crash or a kill."""

import json
import shutil
from pathlib import Path
from secrets import token_hex
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QLockFile, QObject, QTimer

from ..engine.errors import InputError
from ..engine.runs import finish
from ..files.models import save_model
from ..files.picture import Picture
from ..files.places import user_folder
from ..files.saving import write_bytes
from ..files.steps import Step, apply_steps
from . import jobs
from .session import Document

if TYPE_CHECKING:
    from .window import Window

VERSION = 1
MILLISECONDS = 5000
INDEX = "work.json"


def _lock(folder: Path) -> QLockFile:
    lock = QLockFile(str(folder / "lock"))
    lock.setStaleLockTime(0)  # stale only once its process is gone
    return lock


class Recovery(QObject):
    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self.window, self.session = window, window.session
        self.folder = user_folder() / "unfinished" / token_hex(6)
        self.lock = _lock(self.folder)
        self.kept: object = ([], None)
        self.is_writing = False
        self.timer = QTimer(self, interval=MILLISECONDS)
        self.timer.timeout.connect(self.keep)
        self.timer.start()

    def keep(self) -> None:
        chains = [
            (d.path or d.history.states[0], tuple(d.history.applied))
            for d in self.session.documents
            if d.is_unsaved and d.history.applied
        ]
        train = self.window.workspaces.get("train")
        run = (
            (train.latest.model, train.panel.method.name, train.panel.sources)
            if train and train.unsaved()
            else None
        )
        if (chains, run) != self.kept and not self.is_writing:
            self.kept, self.is_writing = (chains, run), True
            jobs.call(
                lambda: self._write(chains, run),
                lambda _: setattr(self, "is_writing", False),
                self._give_up,
            )

    def _give_up(self, message: str) -> None:
        self.session.fail(f"Unfinished work cannot be kept against a crash: {message}")

    def _write(self, chains: list[tuple[Path | Picture, tuple[Step, ...]]], run: Any) -> None:
        from ..files.recipes import write_recipe
        from ..files.writing import write_picture

        self.folder.mkdir(parents=True, exist_ok=True)
        self.lock.tryLock(0)

        def located(source: Path | Picture) -> str:
            """What was pasted, or is trained on as it stands, has no file of its own yet."""
            if (
                isinstance(source, Picture)
                and not (path := self.folder / f"{id(source)}.tif").exists()
            ):
                write_picture(source, path)
            return str(path if isinstance(source, Picture) else source.absolute())

        index: dict[str, Any] = {"version": VERSION, "chains": []}
        for source, steps in chains:
            write_recipe(steps, self.folder / (recipe := f"{id(steps[-1])}.toml"), overwrite=True)
            index["chains"].append({"picture": located(source), "recipe": recipe})
        if run:
            save_model(run[0], self.folder / "unfinished.npz")
            index["training"] = {"method": run[1], "sources": [*map(located, run[2])]}
        write_bytes(json.dumps(index).encode(), self.folder / INDEX)

    def close(self) -> None:
        """After the jobs have ended: the user has been asked, so nothing is left to offer."""
        self.timer.stop()
        self.lock.unlock()
        shutil.rmtree(self.folder, ignore_errors=True)

    def offer(self) -> None:
        """The newest work that no running window owns."""
        for path in sorted(
            self.folder.parent.glob(f"*/{INDEX}"), key=lambda path: -path.stat().st_mtime
        ):
            if not (lock := _lock(path.parent)).tryLock(0):
                continue
            lock.unlock()
            try:
                index = json.loads(path.read_bytes())
                names = [Path(chain["picture"]).name for chain in index["chains"]] + [
                    "a training run"
                ] * ("training" in index)
            except (OSError, ValueError, LookupError, TypeError):
                names = []
            if names:
                text = f"SparseStudio did not close properly. Unfinished: {', '.join(names)}."
                self.session.offered.emit(
                    text,
                    "Recover",
                    lambda p=path, i=index: self._recover(p.parent, i),
                    lambda p=path: shutil.rmtree(p.parent, ignore_errors=True),
                )
                return
            shutil.rmtree(path.parent, ignore_errors=True)

    def _recover(self, folder: Path, index: dict[str, Any]) -> None:
        def replayed() -> list[Document]:
            from ..files.reading import read_picture
            from ..files.recipes import read_recipe

            if index.get("version") != VERSION:
                raise InputError("That work was kept by a newer SparseStudio; please upgrade.")
            documents = []
            for chain in index["chains"]:
                documents.append(
                    document := Document.of(read_picture(path := Path(chain["picture"])), path)
                )
                for step in read_recipe(folder / chain["recipe"]):
                    result = finish(apply_steps(document.history.current, [step])).picture
                    assert result
                    document.history.push(step, result)
            return documents

        def recovered(documents: list[Document]) -> None:
            # This window carries on in that folder, so the work is never without a copy.
            self.lock.unlock()
            shutil.rmtree(self.folder, ignore_errors=True)
            self.folder, self.lock = folder, _lock(folder)
            self.lock.tryLock(0)
            self.session.add(documents)
            if run := index.get("training"):
                self.window.tabs.choose("train")
                panel = self.window.workspace("train").panel
                panel.choose_method(run["method"])
                panel.set_sources([*map(Path, run["sources"])])
                panel.start.choose(str(folder / "unfinished.npz"))

        self.session.in_background("Recovering", replayed, recovered)
