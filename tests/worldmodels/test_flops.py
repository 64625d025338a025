from dataclasses import dataclass, replace

import jax
import jax.numpy as jnp
import pytest
from clock import clock_trainer

from levergate.arm import Effort, Setting
from worldmodels import TDMPC2, Config, Lever, Model, estimates, flops, learner
from worldmodels.model import Spaces
from worldmodels.planner import planner_of
from worldmodels.profiles import DEBUG, LAPTOP
from worldmodels.training import train

SQUARE, KEY = jnp.ones((4, 4)), jax.random.PRNGKey(0)


def test_a_scan_costs_every_pass_a_branch_its_dearer_side_and_an_unused_result_nothing():
    def program(x):
        x @ x @ x
        x, _ = jax.lax.scan(lambda x, _: (jnp.tanh(x @ x), None), x, length=5)
        return jax.lax.cond(x[0, 0] > 0, lambda: x @ x @ x, lambda: x @ x)

    assert flops.count(program, SQUARE) == ((5 + 2) * 2 * 4**3, 5 * 16)


def test_a_convolution_costs_two_for_each_weight_at_each_place():
    image, kernel = jnp.ones((1, 3, 8, 8)), jnp.ones((5, 3, 2, 2))
    count = flops.count(lambda *pair: jax.lax.conv(*pair, (1, 1), "VALID"), image, kernel)
    assert count.products == 2 * (5 * 3 * 2 * 2) * 7 * 7


def weights(config, observation, action):
    """Of the encoder, dynamics, reward or one Q head, and policy."""
    z, w, e = config.latent_size, config.width, config.encoder_width
    trunk = (z + action) * w + w * w
    policy = z * w + w * w + w * 2 * action
    return observation * e + e * z, trunk + w * z, trunk + w * config.bins, policy


def shapes_of(config):
    return jax.eval_shape(Model(config, (), Spaces(17, 6)).initialised, KEY)


def plan(model):
    planner = planner_of(model)
    return planner.act(jnp.zeros(model.config.latent_size), planner.memory, KEY, True)


def test_a_plan_of_the_official_agent_costs_what_a_hand_count_says():
    _, dynamics, head, policy = weights(Config(), 17, 6)
    candidate = 3 * (dynamics + head) + policy + 2 * head
    by_hand = 2 * (6 * 512 * candidate + 24 * 3 * (policy + dynamics))
    count = flops.count(plan, shapes_of(Config()))
    # The first step's product with the latent may be shared among the candidates.
    shared = 2 * 6 * 512 * 2 * 512**2
    assert 0.99 * (by_hand - shared) <= count.products <= 1.01 * by_hand
    assert count.others < 0.03 * by_hand
    assert estimates.rough_flops(Config())[1] == pytest.approx(by_hand, rel=0.5)


def test_an_update_costs_what_a_hand_count_says():
    config = LAPTOP.config
    encoder, dynamics, head, policy = weights(config, 3, 1)
    # In forward passes of a batch: training costs three, and a gradient to the input alone two.
    world = 3 * encoder + 3 * 3 * (dynamics + head + 2 * head)
    targets = 3 * (encoder + policy + 2 * head)
    prior = 4 * (3 * policy + 2 * 2 * head)
    by_hand = 2 * config.batch_size * (world + targets + prior)
    state = clock_trainer(config=config).start(0)
    count = flops.count(learner.update, state.learner, state.replay, 0, KEY)
    # The hand count includes gradients to observations and detached latents, which are not made.
    assert 0.9 * by_hand <= count.products <= by_hand
    assert estimates.rough_flops(config)[0] == pytest.approx(by_hand, rel=0.5)


@dataclass(frozen=True)
class ThinksWhenWatched(Lever):
    def planner(self, model, inner):
        def act(latent, memory, key, explore):
            action, memory = inner.act(latent, memory, key, explore)
            return action + (0 if explore else (jnp.ones((100, 16)) @ latent).sum()), memory

        return inner._replace(act=act)


def run_flops(*levers, **options):
    trainer = clock_trainer(*levers, **options)
    return flops.of_run(trainer.start(0), trainer.schedule)


def test_planning_that_happens_only_in_evaluations_is_counted():
    plain, watched = run_flops(), run_flops(ThinksWhenWatched())
    assert watched["learning"] == plain["learning"]
    decisions = 2 * 4 * 10
    assert watched["acting"] - plain["acting"] == pytest.approx(decisions * 3300, rel=0.01)


def test_an_effort_buys_that_many_times_the_flops():
    plain, more = (
        TDMPC2().configuration(Setting("debug", "CartpoleSwingup", effort=effort))
        for effort in (Effort(), Effort(learning=1.37, acting=2.5))
    )
    schedule = {name: more[name] for name in ("first_updates", "updates_per_hundred")}
    assert (plain["first_updates"], schedule["first_updates"]) == (10, 14)
    config = replace(DEBUG.config, samples=more["samples"])
    assert 2.5 <= run_flops(config=config)["acting"] / run_flops()["acting"] <= 2.9
    trainer = clock_trainer(**schedule)
    assert train(trainer, 0).state.learner.updates == trainer.schedule.updates == 14 + 45
