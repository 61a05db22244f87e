"""Which candidate wins on validation samples, and that finishing it does not spoil it."""

import numpy as np
import pytest

from modpla.chip.progress import silent
from modpla.tools.learn.boosted import Boosting, Stage
from modpla.tools.learn.boosting import Booster
from modpla.tools.learn.problem import Candidate, Limit, Offer, Problem
from modpla.tools.learn.validation import Validation

VECTORS = np.random.default_rng(0).integers(0, 2, (1000, 8), np.uint8)
CLASSES = (VECTORS[:, 0] & VECTORS[:, 1]).astype(int)
PROBLEM = Problem(VECTORS, CLASSES, 2, np.ones(1000), Offer(np.zeros(8), np.ones(8, bool)))
EVERYONE = np.arange(1000)
VALIDATION = Validation(PROBLEM, EVERYONE, np.random.default_rng(0))


def erring(area, first, count):
    guesses = CLASSES[VALIDATION.held]
    guesses[first : first + count] ^= 1
    return Candidate("any", area, np.eye(2)[:, guesses], None)


@pytest.mark.parametrize(
    ("errors_by_area", "wanted"),
    [
        ({4000: 30, 2000: 33, 600: 60}, 2000),
        ({4000: 30, 2000: 42, 600: 60}, 4000),
        ({4000: 30, 2000: 33, 600: 42}, 600),
        ({4000: 30, 400: 33, 100: 36}, 400),
        ({4000: 30, 400: 33, 100: 33}, 100),
    ],
)
def test_the_smallest_that_cannot_be_told_from_the_best_wins_or_the_best_speck(
    errors_by_area, wanted
):
    pairs = enumerate(errors_by_area.items())
    candidates = [erring(area, 100 * k, count) for k, (area, count) in pairs]
    assert VALIDATION.choose(candidates, wants_small=True)[0].area == wanted


def test_a_squeezed_booster_that_lost_its_term_gives_way_to_another_fold(monkeypatch):
    emptied, sound = Booster(PROBLEM, 0), Booster(PROBLEM, 1)
    sound.terms, sound.bias = [(np.array([0, 2]), np.array([0, 4]))], np.array([0, -2])
    monkeypatch.setattr(Booster, "fit", lambda *_: None)
    stage = Stage([[emptied], [sound]], np.zeros((2, 1000)), 0.01, None, area=100)
    boosting = Boosting(PROBLEM, VALIDATION, 1, np.random.default_rng(0), silent)
    model = boosting._candidate(stage, 1).finish(EVERYONE, Limit(100, 1000), None)
    assert PROBLEM.loss_of(model, EVERYONE) == 0 < PROBLEM.loss_of(emptied.model(), EVERYONE)
