"""The Lever contract, through real training."""

from dataclasses import dataclass, replace

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from clock import clock_trainer

from levergate import LevergateError
from levergate.arm import Setting
from levers.rnd import RND
from worldmodels import TDMPC2, Lever, Own, checkpoint, diagnostic, diagnostics, hooks, loop, static
from worldmodels.profiles import DEBUG, LAPTOP
from worldmodels.summary import summarise
from worldmodels.training import train


def run(*levers, **options):
    trainer = clock_trainer(*levers, **options)
    return summarise(trainer, train(trainer, seed=0))


@dataclass(frozen=True)
class Smooth(Lever):
    weight: float = 0.1

    def loss(self, rollout):
        noise = jax.random.uniform(rollout.key, rollout.latents[1:].shape)
        return self.weight * jnp.mean(noise * jnp.diff(rollout.latents, axis=0) ** 2)


@pytest.mark.parametrize("profile", [DEBUG, LAPTOP], ids=["debug", "laptop"])
def test_a_loss_and_a_bonus_at_strength_zero_reproduce_the_baseline_bit_for_bit(profile):
    size = {"config": profile.config, "optimisation": profile.optimisation}
    plain, zero = run(**size), run(Smooth(0.0), RND(0.0), **size)
    assert zero.traces == plain.traces
    assert set(zero.inert) == {"Smooth", "RND"}

    with_loss, with_bonus = run(Smooth(0.1), RND(0.0), **size), run(Smooth(0.0), RND(1.0), **size)
    assert (set(with_loss.inert), set(with_bonus.inert)) == ({"RND"}, {"Smooth"})
    assert with_loss.traces["world model's parameters"] != plain.traces["world model's parameters"]
    assert with_bonus.traces["stored rewards"] != plain.traces["stored rewards"]
    assert with_bonus.returns == [[20] * 4] * 2  # evaluation never sees the bonus


def test_arms_that_differ_in_a_coefficient_share_a_program():
    assert jax.tree.structure(Smooth(0.1)) == jax.tree.structure(Smooth(0.7))
    assert jax.tree.leaves(Smooth(0.7)) == [0.7]


class Doubled(nn.Module):
    inner: nn.Module

    @nn.compact
    def __call__(self, x):
        return nn.Dense(5, name="extra")(self.inner(x))


@dataclass(frozen=True)
class Everything(Lever):
    """Uses every hook, each to an effect that can be read off afterwards."""

    action: float = static(0.25)

    def schedule(self, config, step, budget):
        return replace(
            config, learning_rate=jnp.where(step <= budget - 26, config.learning_rate, 0.0)
        )

    def trunk(self, plain):
        return Doubled(plain)

    def init(self, model, key):
        state = {"seen": 0, "refitted_at": 0.0}
        return Own(params=jnp.zeros(()), state=state, learning_rate=0.01)

    def window(self, model):
        return 6

    def loss(self, rollout):
        assert rollout.actions.shape == (6, 8, 1)
        return -rollout.model[self].params

    def observe(self, transition):
        state = transition.model[self].state
        return state | {"seen": state["seen"] + 1}

    def bonus(self, transition):
        return 100 * transition.model[self].state["seen"]

    def planner(self, model, inner):
        def act(latent, memory, key, explore):
            return jnp.array([self.action if self.action > 0 else 0]), memory

        return inner._replace(name="constant", act=act)

    def refit_every(self, budget):
        return 30

    def refit(self, rollout):
        return rollout.model[self].state | {"refitted_at": np.float64(rollout.step)}

    @diagnostic
    def own_parameter(self, trained):
        return trained.model[self].params

    @diagnostic
    def window_length(self, trained):
        return len(trained.held_out.actions) + len(trained.replay.actions)


@pytest.fixture(scope="module")
def everything():
    trainer = clock_trainer(Everything())
    return trainer, train(trainer, seed=0)


def test_each_hook_has_its_effect(everything):
    trainer, progress = everything
    state = progress.state
    model, stored = state.learner.model, state.replay.steps
    assert model[Everything].state == {"seen": 53, "refitted_at": 90}
    # Adam moves a parameter with a constant gradient by its rate, in each of 38 updates.
    assert model[Everything].params == pytest.approx(0.38, rel=1e-4)
    np.testing.assert_array_equal(stored.reward, 2 + 100 * np.arange(1, 54))
    assert set(np.ravel(stored.action[20:])) == {0.25}
    for network in ("encoder", "dynamics"):
        assert model.params[network]["params"]["trunk"]["extra"]["kernel"].shape == (16, 5)
    assert summarise(trainer, progress).facts["planner"] == "constant"


def test_a_schedule_changes_settings_from_its_step_on(everything):
    trainer, last = everything
    at_80 = trainer.advance(trainer.start(0), 40).learner.model.params["dynamics"]
    at_78 = trainer.advance(trainer.start(0), 39).learner.model.params["dynamics"]
    assert not all(jax.tree.leaves(jax.tree.map(np.array_equal, at_78, at_80)))
    stopped = trainer.advance(trainer.start(0), 53).learner.model.params["dynamics"]
    jax.tree.map(np.testing.assert_array_equal, at_80, stopped)
    assert last.state.learner.model.config.learning_rate == np.float32(2e-3)


def test_diagnostics_are_measured_from_a_checkpoint(everything, tmp_path):
    trainer, progress = everything
    checkpoint.save(tmp_path, progress)
    values = diagnostics.measure(trainer, checkpoint.load(tmp_path, trainer).state, trainer.levers)
    assert values == {"own_parameter": pytest.approx(0.38, rel=1e-4), "window_length": 12}


def test_the_other_arm_gets_the_diagnostics_that_need_nothing_it_lacks():
    trainer = clock_trainer()
    assert diagnostics.measure(trainer, train(trainer, 0).state, [Everything()]) == {
        "window_length": 12
    }


class NoMean(Lever):
    def loss(self, rollout):
        return rollout.latents**2


class NoReturn(Lever):
    def loss(self, rollout):
        pass


class Typo(Lever):
    def loss(self, rollout):
        return rollout.latent.mean()


@dataclass(frozen=True)
class Branches(Lever):
    weight: float = 1.0

    def bonus(self, transition):
        return 1.0 if self.weight > 0 else 0.0


class VectorBonus(Lever):
    def bonus(self, transition):
        return transition.observation


class Grows(Lever):
    def init(self, model, key):
        return Own(state=jnp.zeros(2))

    def observe(self, transition):
        return jnp.zeros(3)


class Truncates(Lever):
    def init(self, model, key):
        return Own(state=0)

    def observe(self, transition):
        return 0.73


class BareParams(Lever):
    def init(self, model, key):
        return {"w": jnp.zeros(2)}


class WideAction(Lever):
    def planner(self, model, inner):
        return inner._replace(act=lambda latent, memory, key, explore: (latent, memory))


class Needy(Lever):
    def loss(self, rollout):
        return rollout.model[Smooth].params


class Resizes(Lever):
    def schedule(self, config, step, budget):
        return replace(config, horizon=5)


@pytest.mark.parametrize(
    ("lever", "message"),
    [
        (NoMean(), r"NoMean.loss returned shape \[4, 8, 16\]; it must return a scalar"),
        (NoReturn(), "NoReturn.loss returned None"),
        (Typo(), "Typo.loss failed: AttributeError: .* no attribute 'latent'"),
        (Branches(), "Branches.bonus failed: a traced value was used as a Python number"),
        (VectorBonus(), r"VectorBonus.bonus returned shape \[3\]"),
        (Grows(), r"Grows.observe returned shape \[3\]; it must return a state shaped as in init"),
        (Truncates(), "Truncates.observe returned float32 in place of int32"),
        (BareParams(), "BareParams.init must return Own, not dict"),
        (WideAction(), r"WideAction.planner returned .*an action of shape \[1\]"),
        (Needy(), "Needy.loss failed: this arm has no Smooth"),
        (Resizes(), "Resizes.schedule may change only the float settings that are traced"),
    ],
    ids=lambda each: type(each).__name__ if isinstance(each, Lever) else "",
)
def test_a_faulty_hook_is_named_with_its_line_before_anything_is_compiled(lever, message):
    world = clock_trainer().environment

    def program(model):
        return loop.advance(
            world, loop.start(world, 50, model, jax.random.PRNGKey(0)), 9, loop.Pace(5, 1, 100)
        )

    model = replace(clock_trainer().start(0).learner.model, levers=(lever,))
    with pytest.raises(LevergateError, match=rf"test_lever.py:\d+: {message}"):
        jax.eval_shape(program, model)


@dataclass(frozen=True)
class Sets(Lever):
    name: str
    value: float

    def configure(self, config):
        return replace(config, **{self.name: self.value})


@pytest.mark.parametrize(
    ("lever", "message"),
    [
        (Sets("horizon", 2.5), "horizon must be a whole number"),
        (Sets("horizon", 21), "horizon may not exceed an episode, 20 decisions"),
        (Sets("latent_size", 20), "multiple of simnorm_group"),
        (Sets("steps", 10), "unexpected keyword argument 'steps'"),
    ],
)
def test_settings_that_cannot_train_are_refused_without_a_worker(lever, message):
    with pytest.raises(LevergateError, match=f"Sets.configure failed: .*{message}"):
        TDMPC2(lever).budget(Setting("debug", "CartpoleSwingup"))


def test_a_class_given_for_an_instance_is_pointed_out():
    with pytest.raises(LevergateError, match=r"write Smooth\(\)"):
        TDMPC2(Smooth)


class Misspelt(Lever):
    def losses(self, rollout):
        return 0.0


def test_a_misspelt_hook_is_pointed_out():
    with pytest.raises(LevergateError, match=r"Misspelt\.losses is not a hook: did you mean loss"):
        TDMPC2(Misspelt()).budget(Setting("debug", "CartpoleSwingup"))


class Late(Everything):
    def refit_every(self, budget):
        return 50_000


def test_a_refit_that_would_never_come_is_refused():
    with pytest.raises(LevergateError, match="never refit within a budget of 106"):
        train(clock_trainer(Late()), seed=0)


def test_a_subclass_draws_its_parents_numbers_unless_both_are_in_one_arm():
    def stream(lever, *levers):
        return hooks.own_key(lever, levers, jax.random.PRNGKey(0)).tolist()

    parent, child = Everything(), Late()
    assert stream(child, Smooth(), child) == stream(parent, parent) != stream(child, parent, child)


class Constant(Lever):
    def loss(self, rollout):
        return jnp.abs(rollout.latents).sum(axis=-1).mean()  # each SimNorm group sums to 1


def test_a_loss_whose_only_gradient_is_rounding_error_is_inert():
    assert "sends no gradient" in run(Constant()).inert["Constant"]
