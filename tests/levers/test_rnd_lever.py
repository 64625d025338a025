import jax
import jax.numpy as jnp
import numpy as np
import pytest

from levers.rnd import RND
from worldmodels import Config, Model, Transition
from worldmodels.model import Spaces
from worldmodels.profiles import DEBUG

LEVER, KEY = RND(weight=2.0), jax.random.key(0)
observe = jax.jit(RND.observe)


def forward(params, x):
    first, second, last = (np.asarray(layer["kernel"]) for layer in params["params"].values())
    return np.maximum(np.maximum(x @ first, 0) @ second, 0) @ last


def test_the_bonus_is_the_error_on_the_standardised_observation_over_its_running_deviation():
    model = Model(DEBUG.config, (LEVER,), Spaces(3, 1)).initialised(KEY)
    observations = np.random.default_rng(0).normal(5, 3, (45, 3)).astype(np.float32)
    errors, bonuses = [], []
    for seen, observation in enumerate(observations, 1):
        updates = max(0, seen - 5)
        transition = Transition(model, None, None, 0.0, jnp.array(observation), 0, updates, KEY)
        model = model.with_state(LEVER, observe(LEVER, transition))
        bonuses.append(float(LEVER.bonus(transition._replace(model=model))))
        if updates:
            x = (observation - observations[:seen].mean(axis=0)) / observations[:seen].std(axis=0)
            own = model[LEVER]
            errors.append(np.mean((forward(own.params, x) - forward(own.state.own, x)) ** 2))
    assert bonuses[-1] == pytest.approx(2 * errors[-1] / np.std(errors), rel=1e-3)
    assert np.flatnonzero(bonuses)[0] == 5 + 29  # after the random start, from the 30th error


def test_at_paper_size_it_has_two_layers_of_256_and_a_rate_of_one_ten_thousandth():
    own = LEVER.init(Model(Config(), (LEVER,), Spaces(3, 1)), KEY)
    shapes = [layer["kernel"].shape for layer in own.params["params"].values()]
    assert shapes == [(3, 256), (256, 256), (256, 64)]
    assert own.learning_rate == pytest.approx(1e-4)
