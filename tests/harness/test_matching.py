from types import SimpleNamespace

import numpy as np
import pytest

from levergate import LevergateError
from levergate.arm import Run
from levergate.matching import Finished, logged_budget
from levergate.stats import Curve


def arm(*schedules, phase=None):
    def finished(seed, steps):
        returns = np.random.default_rng(seed).random((len(steps), 1))
        job = SimpleNamespace(slot=SimpleNamespace(folder="run"))
        run = Run(returns.tolist(), {"scores from": phase})
        return Finished(job, run, Curve(str(seed), np.array(steps), returns))

    return [finished(*each) for each in enumerate(schedules)]


def test_an_extra_last_evaluation_does_not_hide_a_denser_schedule():
    sparse, dense = ([*range(every, 1001, every), 1001] for every in (200, 20))
    with pytest.raises(LevergateError, match="evaluations 6 against 51"):
        logged_budget("a", {"baseline": arm(sparse, sparse), "candidate": arm(dense, dense)}, None)


def test_logs_of_training_episodes_may_differ_in_number_and_end_one_episode_early():
    few, many = [30, 200, 550, 1000], [10, 25, 60, 100, 180, 300, 700, 940]
    arms = {"baseline": arm(few, few, phase="training"), "candidate": arm(many, phase="training")}
    assert logged_budget("a", arms, None) == 1000
    arms["candidate"] += arm(many[:-2], phase="training")
    with pytest.raises(LevergateError, match="Its log ends at step 300 of 1,000"):
        logged_budget("a", arms, None)
