"""The training loop, batching and the measuring of cost."""

import pytest
import torch

from evaluation.errors import InputError
from inference.batching import predict_each
from inference.cost import measure_cost
from inference.interface import Prediction, Predictor
from inference.networks import frozen
from inference.run import Run
from inference.settings import Schedule
from inference.trainer import Task, fit
from tests.inference.examples import breast


class Echo(Predictor):
    """Its breasts are numbers, and its answers the same numbers."""

    view_rows = 64

    def __init__(self, room):
        self.room, self.batches = room, []

    def predict(self, breasts):
        self.batches.append(len(breasts))
        if len(breasts) > self.room:
            raise torch.OutOfMemoryError
        return [Prediction(float(each), positive=False) for each in breasts]


def outcomes(model, breasts):
    found = predict_each(model, [lambda each=each: each for each in breasts])
    return [getattr(each, "probability", type(each)) for each in found]


def test_a_lack_of_memory_shrinks_the_batch():
    model, breasts = Echo(room=2), [n / 10 for n in range(9)]
    assert outcomes(model, breasts) == breasts
    assert model.batches == [8, 4, 2, 2, 2, 2, 1]
    with pytest.raises(InputError, match="too little memory"):
        outcomes(Echo(room=0), breasts)


def test_one_bad_case_does_not_fail_the_rest():
    model = Echo(room=8)
    found = outcomes(model, [0.1, "nan", 0.3, None, *[0.5] * 12])
    assert found == [0.1, InputError, 0.3, TypeError, *[0.5] * 12]
    assert model.batches[-1] == 8


def test_early_stopping_keeps_the_best_epoch_and_classes_are_drawn_equally():
    network, curves, drawn = torch.nn.Linear(1, 1, bias=False), {}, []
    torch.nn.init.zeros_(network.weight)

    def loss(rows):
        drawn.extend(rows * network.training)
        return (network.weight.sum() - (10 if network.training else 1)) ** 2

    schedule = Schedule(epochs=50, batch_size=100, learning_rate=0.25, warm_up=0, patience=3)
    task = Task("Line", network, loss, {row: row < 5 for row in range(100)}, validation=[100])
    fit(task, schedule, Run(plot=curves.__setitem__))
    assert len(curves["Line"]["validation"]) == 4 + 3
    assert network.weight.item() == pytest.approx(1, abs=0.05)
    assert sum(row < 5 for row in drawn) / len(drawn) == pytest.approx(0.5, abs=0.06)


def test_a_validation_loss_that_is_not_a_number_is_a_clear_error():
    network = torch.nn.Linear(1, 1)

    def loss(rows):
        return network.weight.sum() * (1 if network.training else torch.nan)

    with pytest.raises(InputError, match="diverged"):
        fit(Task("Line", network, loss, {0: True}, validation=[1]), Schedule(epochs=1), Run())


def test_cost_equals_a_count_by_hand():
    layer = frozen(torch.nn.Linear(64, 32))

    class Attending(Predictor):
        networks = (layer,)

        def predict(self, breasts):
            tokens = layer(torch.ones(1, 1, 1000, 64))
            torch.nn.functional.scaled_dot_product_attention(tokens, tokens, tokens)
            torch.ones(10**7)

    cost = measure_cost(Attending(), breast(0))
    assert cost.parameters == 64 * 32 + 32
    assert cost.flops == 2 * 1000 * 64 * 32 + 2 * 2 * 1000 * 1000 * 32
    assert cost.peak_bytes == pytest.approx(4 * 10**7, rel=0.01)
