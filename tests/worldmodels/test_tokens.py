"""The token transformer, on the task whose observations count its steps."""

from dataclasses import dataclass, replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from clock import SCHEDULE, clock

from levergate import LevergateError
from levergate.arm import Effort, Setting
from levers.jumpy import Jumpy
from levers.rnd import RND
from worldmodels import Lever, TokenTransformer, twohot
from worldmodels.devices import compiled
from worldmodels.probing import Subject
from worldmodels.summary import summarise
from worldmodels.tokens import acting, learner, probing  # noqa: F401 (they register with the loop)
from worldmodels.tokens.losses import lambda_returns
from worldmodels.trainer import Trainer
from worldmodels.training import train

SETTING = Setting("debug", "CartpoleSwingup")
CONFIG = replace(TokenTransformer.profiles["debug"].config, discount=0.8)
TOKENS = CONFIG.horizon


def trainer_with(*levers, **schedule):
    schedule = replace(SCHEDULE, **schedule)
    return Trainer(clock(terminates=False), CONFIG, levers, schedule, 0, TokenTransformer.kind)


@pytest.fixture(scope="module")
def subject():
    trainer = trainer_with(first_updates=1500)
    return Subject(trainer, train(trainer, seed=100).state, probing.states)


@pytest.fixture(scope="module")
def arrays(subject):
    return probing.rollouts(subject)


def test_lambda_returns_mix_every_n_step_return():
    rewards, values = np.float32([1, 2, 3]), np.float32([10, 20, 30])
    steps = [1 + 0.5 * 10, 1 + 0.5 * 2 + 0.25 * 20, 1 + 0.5 * 2 + 0.25 * 3 + 0.125 * 30]
    returns = lambda_returns(rewards, np.full(3, 0.5), values, 0.8)
    assert returns[0] == pytest.approx(np.dot([0.2, 0.2 * 0.8, 0.8**2], steps))
    assert lambda_returns(rewards, np.float32([0.5, 0, 0.5]), values, 0.8)[1] == 2


def _window(model, observations, actions):
    embeddings = model.encode(observations)
    mixed = model.mix(embeddings, actions)
    # The memos hold the whole window, of which token 3 may use only the first three.
    stale = jax.tree.map(lambda it: it.at[:, 3:].add(5.0), mixed.memos)
    again, _ = model.extend(stale, jnp.full(len(actions), 3), embeddings[:, 3], actions[:, 3])
    return mixed.outputs, again, model.predict(embeddings, mixed.outputs)


@pytest.fixture(scope="module")
def window(subject):
    steps, model = subject.episodes().steps, subject.state.learner.model

    def of(first):
        span = np.s_[:, first : first + TOKENS]
        return compiled(_window, 0)(model, steps.observation[span], steps.action[span])

    return of


def test_one_more_token_on_stored_keys_equals_the_whole_windows_output(window):
    outputs, again, _ = window(0)
    np.testing.assert_allclose(again, outputs[:, 3], atol=1e-4)


def test_the_actor_reads_only_positions_that_it_trains_on_as_its_window_slides(arrays, window):
    last = arrays.latent[..., CONFIG.latent_size :]
    assert not last[:, 0].any()
    np.testing.assert_allclose(last[:, 1:TOKENS], window(0)[0][:, :-1], atol=1e-4)
    np.testing.assert_allclose(last[:, TOKENS], window(1)[0][:, -2], atol=1e-4)


def test_it_learns_the_clock_and_the_value_of_a_constant_reward(arrays, window):
    predicted = window(0)[2]
    steps = np.log1p(2 * np.arange(1, TOKENS + 1))
    assert np.mean((predicted.observation[..., 1] - steps) ** 2) < 0.15 * steps.var()
    np.testing.assert_allclose(twohot.symexp(predicted.reward).mean(), 2, rtol=0.05)
    assert arrays.value.mean() == pytest.approx(2 / (1 - CONFIG.discount), rel=0.1)


def test_attention_is_causal_and_has_an_untrained_control(arrays):
    for attention in (arrays.attention, arrays.untrained_attention):
        assert attention.shape == (CONFIG.layers, TOKENS, TOKENS)
        np.testing.assert_allclose(attention.sum(axis=-1), 1, atol=1e-4)
        assert not np.triu(attention, 1).any()
    assert arrays.untrained_value.std() > 1e-5


@dataclass(frozen=True)
class Slow(Lever):
    weight: float

    def loss(self, rollout):
        return self.weight * jnp.mean(jnp.diff(rollout.latents, axis=0) ** 2)


def test_a_loss_and_a_bonus_are_live_and_at_strength_zero_change_no_bit():
    arms = trainer_with(), trainer_with(Slow(0.0), RND(0.0)), trainer_with(Slow(1.0), RND(1.0))
    plain, zero, live = (summarise(arm, train(arm, seed=100)) for arm in arms)
    assert zero.traces == plain.traces
    assert live.inert == {}
    assert all(live.traces[name] != digest for name, digest in plain.traces.items())


@dataclass(frozen=True)
class LongWindow(Lever):
    def window(self, model):
        return TOKENS + 1


@dataclass(frozen=True)
class OneStep(Lever):
    def init(self, model, key):
        return model.next(jnp.zeros(16), jnp.zeros(1))


def test_what_cannot_apply_is_refused():
    with pytest.raises(LevergateError, match=r"Jumpy\.planner does not apply"):
        TokenTransformer(Jumpy()).budget(SETTING)
    with pytest.raises(LevergateError, match="9 actions, but the context has 8 tokens"):
        TokenTransformer(LongWindow()).budget(SETTING)
    with pytest.raises(LevergateError, match=r"test_tokens\.py:\d+: OneStep\.init.*no one-step"):
        trainer_with(OneStep()).start(0)


def test_the_paper_profile_has_the_original_size_and_no_planner_samples_to_add():
    setting = Setting("paper", "CheetahRun")
    values = TokenTransformer().configuration(setting)
    assert [values[it] for it in ("horizon", "layers", "heads", "latent_size")] == [32, 4, 4, 256]
    assert TokenTransformer().configuration(replace(setting, effort=Effort(acting=2))) == values
