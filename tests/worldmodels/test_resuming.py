"""Seeds that are interrupted, or trained side by side, end as they would have alone."""

from dataclasses import dataclass, replace
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from clock import clock_trainer

from levergate import LevergateError
from levergate.arm import Seed
from worldmodels import Lever, Own, batching, checkpoint, resuming
from worldmodels.checkpoint import Progress
from worldmodels.training import stretches, train


@dataclass(frozen=True)
class Poison(Lever):
    """Pays NaN once its state is set, and refuses to refit what has diverged."""

    def init(self, model, key):
        return Own(state=0.0)

    def bonus(self, transition):
        return transition.model[self].state

    def refit_every(self, budget):
        return 70

    def refit(self, rollout):
        assert np.isfinite(rollout.latents).all()
        return rollout.model[self].state + 0.5


@pytest.fixture(scope="module")
def trainer():
    return clock_trainer(Poison(), terminates=True)


@pytest.fixture
def seeds(tmp_path, monkeypatch):
    monkeypatch.setattr(resuming, "_LEAST_SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(resuming, "_MOST_SHARE_OF_TIME_SAVING", float("inf"))
    return [Seed(number, tmp_path / str(number)) for number in range(3)]


def finish(trainer, seeds, at_once=1, report=lambda share: None):
    runs = resuming.finish(trainer, seeds, at_once, report)
    return {seed.number: replace(run, facts={}) for seed, run in runs}


def interrupt(trainer, seeds, after):
    def report(share):
        if share > after:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        finish(trainer, seeds, report=report)


def test_an_interrupted_run_resumes_from_its_checkpoint_bit_for_bit(trainer, seeds):
    undisturbed, shares = finish(trainer, seeds[:1]), []
    interrupt(trainer, seeds[:1], after=0.6)
    assert finish(trainer, seeds[:1], report=shares.append) == undisturbed
    assert shares == [1.0]
    assert list(seeds[0].folder.iterdir()) == []


def test_a_truncated_checkpoint_is_named_and_left_as_it_is(trainer, seeds):
    interrupt(trainer, seeds[:1], after=0)
    path = seeds[0].folder / checkpoint.NAME
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(LevergateError, match=r"checkpoint\.npz is damaged"):
        finish(trainer, seeds[:1])
    assert path.stat().st_size == 5000


def together(trainer, group):
    list(stretches(trainer, group))
    return group


@pytest.fixture(scope="module")
def batch(trainer):
    return together(trainer, [Progress.start(trainer, seed) for seed in range(3)])


def test_seeds_side_by_side_learn_and_plan_as_they_do_alone_but_for_rounding(trainer):
    # Only briefly: rounding soon reorders two near-equal elites, and then the runs part.
    states = batching.advance(trainer, [trainer.start(seed) for seed in range(3)], 23)
    for seed, state in enumerate(states):
        alone = trainer.advance(trainer.start(seed), 23)
        assert state.learner.updates == 8
        jax.tree.map(partial(np.testing.assert_allclose, rtol=1e-3, atol=1e-3), state, alone)


def test_seeds_side_by_side_have_the_episodes_refits_and_evaluations_they_have_alone(
    trainer, batch
):
    def outline(done):
        return done.returns, done.state.replay.steps.reward, done.state.replay.ages

    for seed, done in enumerate(batch):
        jax.tree.map(np.testing.assert_array_equal, outline(done), outline(train(trainer, seed)))
    assert len({done.state.replay.ages.tobytes() for done in batch}) == 3  # they reset apart


def test_a_diverged_seed_changes_no_bit_of_its_neighbours(trainer, batch):
    group = [Progress.start(trainer, seed) for seed in range(3)]
    state = group[1].state
    model = state.learner.model.with_state(Poison(), jnp.float32("nan"))
    group[1].state = state._replace(learner=state.learner._replace(model=model))
    together(trainer, group)
    assert np.isnan(group[1].returns).all()
    for seed in (0, 2):
        jax.tree.map(np.testing.assert_array_equal, group[seed].state, batch[seed].state)


def test_a_batch_never_selects_between_whole_replay_buffers_within_an_episode(trainer):
    states = batching._stack([trainer.start(seed) for seed in range(3)])
    advance = jax.make_jaxpr(batching._advance, static_argnums=0)
    program = str(advance(trainer.environment, states, 53, trainer.pace))
    assert "select_n" in program
    assert not [line for line in program.splitlines() if "[3,53,3] = select_n" in line]


def test_only_seeds_that_have_got_equally_far_share_a_batch(trainer, seeds):
    alone = finish(trainer, seeds[:2])
    interrupt(trainer, seeds[1:2], after=0)
    assert finish(trainer, seeds[:2], at_once=2) == alone


def test_a_batch_that_runs_out_of_memory_is_halved(trainer, seeds, monkeypatch):
    alone = finish(trainer, seeds)

    def too_large(trees):
        raise jax.errors.JaxRuntimeError("RESOURCE_EXHAUSTED: Out of memory")

    monkeypatch.setattr(batching, "_stack", too_large)
    assert finish(trainer, seeds, at_once=3) == alone
