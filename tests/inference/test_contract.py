"""What every model must do, the documented plug-in included."""

import re
from pathlib import Path

import numpy as np
import pytest

from evaluation.errors import InputError
from inference.cost import measure_cost
from inference.families import families, presets
from inference.interface import Breast
from inference.run import Run
from tests.factories import breast_pixels
from tests.inference.examples import QUICK, breast, contents, load, train_part


def documented_plug_in():
    page = (Path(__file__).parents[2] / "docs/other-models.md").read_text(encoding="utf-8")
    return re.findall(r"```python\n(.*?)```", page, re.DOTALL)


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    return {preset: train_part(tmp_path_factory.mktemp("part"), preset) for preset in QUICK}


@pytest.fixture(scope="module", params=[*QUICK, "plug-in"])
def model(request, folders):
    if request.param in QUICK:
        return load(request.param, folders[request.param])
    module = {}
    exec(documented_plug_in()[1], module)
    return module["load"]([])


def test_every_family_is_tested():
    assert {presets()[preset][0] for preset in QUICK} == set(families())


@pytest.mark.parametrize("views", [("CC", "MLO"), ("CC",), ("MLO",)])
def test_output_is_well_formed_and_only_on_the_views_given(model, views):
    given = Breast("R", {view: breast_pixels(len(view), "R", (130, 70)) for view in views})
    (prediction,) = model.predict([given])
    assert type(prediction.probability) is float
    assert type(prediction.positive) is bool
    assert 0 <= prediction.probability <= 1
    assert {*prediction.heatmaps, *(mark.view for mark in prediction.marks)} <= set(views)
    for heatmap in prediction.heatmaps.values():
        assert 0 <= heatmap.values.min() <= heatmap.values.max() <= 1
    for left, top, right, bottom in (
        each.box for each in (*prediction.heatmaps.values(), *prediction.marks)
    ):
        assert 0 <= left < right <= 1
        assert 0 <= top < bottom <= 1


def numbers(prediction):
    return (prediction.probability, *(edge for mark in prediction.marks for edge in mark.box))


def test_an_answer_does_not_depend_on_the_rest_of_its_batch(model):
    breasts = [breast(50, malignant=True), Breast("L", {"MLO": breast_pixels(1)}), breast(51)]
    alone = [numbers(model.predict([each])[0]) for each in breasts]
    for prediction, expected in zip(model.predict(breasts), alone, strict=True):
        assert numbers(prediction) == pytest.approx(expected, abs=1e-4)
    assert len(set(alone)) > 1


def test_a_blank_view_is_refused_by_name(model):
    with pytest.raises(InputError, match="The MLO view is blank"):
        model.predict([Breast("L", {"CC": breast_pixels(1), "MLO": np.zeros((96, 64), np.uint8)})])


def test_its_cost_can_be_measured(model):
    cost = measure_cost(model, breast(1))
    assert cost.seconds > 0
    assert not model.networks or (cost.flops > 0 and cost.peak_bytes > 4 * cost.parameters > 0)


@pytest.mark.parametrize("preset", QUICK)
def test_its_folder_holds_no_pickle(folders, preset):
    assert {path.suffix for path in folders[preset].iterdir()} == {".json", ".safetensors"}


@pytest.mark.parametrize("preset", QUICK)
def test_training_stopped_at_every_checkpoint_ends_bit_for_bit_the_same(
    folders, preset, tmp_path, monkeypatch
):
    class Killing(dict):
        def __setitem__(self, key, data):
            super().__setitem__(key, data)
            if len(key) < 64:  # A network's checkpoint, and not one breast's arrays.
                raise KeyboardInterrupt

    monkeypatch.setattr("inference.trainer.CHECKPOINT_SECONDS", 0)
    run, kills = Run(checkpoints=Killing()), 0
    while True:
        try:
            train_part(tmp_path, preset, run=run)
            break
        except KeyboardInterrupt:
            kills += 1
    assert kills > 1
    assert contents(tmp_path) == contents(folders[preset])
