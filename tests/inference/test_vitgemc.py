from dataclasses import replace

import numpy as np
import pytest

from evaluation.errors import InputError
from inference.interface import Breast
from inference.run import Run
from tests.inference.examples import breast, contents, examples, load, train_part


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("experts")
    other_backbone = {"backbone": "convnext_atto", "view_rows": 96, "epochs": 0}
    return [
        train_part(folder / "plain"),
        train_part(folder / "striped", "tiny", examples("striped"), Run(seed=5), **other_backbone),
    ]


def test_unseen_breasts_go_to_their_own_datasets_expert_whatever_its_backbone(parts):
    datasets = ["plain", "striped"] * 4
    answers = load("tiny", *parts).predict([breast(100 + n, d) for n, d in enumerate(datasets)])
    assert [answer.expert for answer in answers] == datasets


def test_each_stage_answers_as_the_model_did_when_it_had_only_those_experts(parts):
    first, both = load("tiny", parts[0]), load("tiny", *parts)
    for given in (breast(100), breast(100, "striped")):
        (earlier,), (final,) = first.predict([given]), both.predict([given])
        stages = both.predict_by_stage(given, final)
        assert [each.probability for each in stages] == [earlier.probability, final.probability]


def test_another_seed_gives_another_expert_but_the_same_embedder(parts, tmp_path):
    before, after = contents(parts[0]), contents(train_part(tmp_path, run=Run(seed=1)))
    assert before["backbone.safetensors"] != after["backbone.safetensors"]
    assert before["embedder.safetensors"] == after["embedder.safetensors"]


def test_experts_whose_embeddings_cannot_be_compared_are_refused(parts, tmp_path):
    other = train_part(tmp_path, embedder_options={"img_size": 64, "depth": 1}, epochs=0)
    with pytest.raises(InputError, match="different weights"):
        load("tiny", parts[0], other)


def test_a_blank_view_is_left_out_of_training_by_name(tmp_path):
    training, notes = examples(patients=13), []
    blank = Breast("L", {"CC": np.zeros((96, 64), np.uint8)})
    training[4] = replace(training[4], load=lambda: blank)
    train_part(tmp_path, "tiny", training, Run(note=notes.append), epochs=0)
    assert notes == ["Left out breast 4. The CC view is blank."]


def test_cached_images_are_not_loaded_again(tmp_path):
    run = Run()
    first = train_part(tmp_path / "first", run=run, epochs=0)
    unloadable = [replace(each, load=None) for each in examples()]
    again = train_part(tmp_path / "again", "tiny", unloadable, run, epochs=0)
    assert contents(again) == contents(first)
