import numpy as np
from helpers import photo, save

import sparsestudio as ss
from sparsestudio.workflows.kept_runs import kept_runs


def test_a_run_that_was_dragged_is_kept_and_replays_everywhere(studio):
    train = studio.enter("train")
    train.panel.form.set_values({"patch_size": 3, "patches": 500, "iterations": 10})
    studio.drop(save(photo(), "in.png"))
    studio.click("Start")
    studio.until(lambda: train.latest and train.latest.progress >= 1)
    kappa = train.panel.form.live.controls["kappa"]
    for position in (300, 200, 100):  # whenever the run happens to take them
        kappa.slider.setValue(position)
        studio.qtbot.wait(2)
    studio.until(
        lambda: (
            train.latest.model.record["settings"]["kappa"] == kappa.value
            and train.kept is train.latest.model
        )
    )
    bent, last = train.latest.model, kappa.value
    studio.click("Reset: back to the start")
    (path,) = kept_runs()
    assert not studio.questions and np.array_equal(ss.load_model(path).atoms, bent.atoms)
    assert np.array_equal(ss.train("goal", ["in.png"], replay=path).atoms, bent.atoms)

    told = []
    studio.session.told.connect(lambda message, _: told.append(message))
    studio.drop(path)
    studio.until(train.replay.isVisible)
    studio.click("Replay")
    studio.until(lambda: "The replay gave the same atoms." in told)
    assert np.array_equal(train.latest.model.atoms, bent.atoms) and kappa.value == last
    assert train.progress.cost.marks and [each.stem for each in kept_runs()] == ["goal 2", "goal 1"]

    studio.type(kappa, 1e4)  # and it goes on as any run
    studio.until(lambda: train.latest.model.record["settings"]["kappa"] == 1e4)
