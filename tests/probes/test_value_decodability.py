"""C1 on planted latents."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planted import linear, with_attention
from scipy.special import softmax

from benchmarks.calibration.latents import series
from levergate.probes import Rollouts, probe
from levergate.probes.episodes import checked_episodes
from levergate.probes.returns import monte_carlo


def c1(rollouts, **changes):
    return probe(with_attention(replace(rollouts, **changes))).c1


def test_a_linear_value_is_decoded_and_uses_one_direction():
    result = c1(linear(steps=200))
    assert result.passed
    assert result.r2 == pytest.approx(1)
    assert result.latent_dimension == pytest.approx(16, abs=0.2)
    assert result.value_dimension == pytest.approx(1)
    assert result.irrelevant_fraction == pytest.approx(15 / 16, abs=0.005)
    assert result.chance_fraction == 15 / 16


def test_noise_of_equal_variance_halves_r2_and_the_interval_covers_that():
    found = []
    for seed in range(60):
        clean = linear(steps=60, dimensions=4, seed=seed)
        noise = series(np.random.default_rng([seed, 1]), 0.9, (32, 60))
        found.append(c1(clean, value=clean.value + noise))
    assert np.mean([each.r2 for each in found]) == pytest.approx(0.5, abs=0.02)
    assert np.mean([each.low < 0.5 < each.high for each in found]) >= 0.88
    assert all(each.passed is False for each in found)


def test_a_product_is_not_decoded_and_uses_two_directions():
    latent = linear(steps=200).latent
    gradient = np.zeros_like(latent)
    gradient[..., :2] = latent[..., 1::-1]
    result = c1(linear(steps=200), value=latent[..., 0] * latent[..., 1], value_gradient=gradient)
    assert result.r2 == pytest.approx(0, abs=0.01)
    assert result.value_dimension == pytest.approx(2, abs=0.02)
    assert result.passed is False


def test_unrelated_random_walks_fit_in_sample_and_fail_held_out():
    walks = series(np.random.default_rng(0), 1, (12, 500, 130))
    result = c1(Rollouts(walks[..., 2:], walks[..., 0], walks[..., 1]))
    assert result.in_sample_r2 > 0.9
    assert result.r2 < 0.1
    assert result.passed is False


def test_an_untrained_encoder_that_does_as_well_is_flagged():
    rng = np.random.default_rng(0)
    state = series(rng, 0.95, (32, 60, 4))

    def simnorm():
        logits = state @ rng.normal(0, 0.2, (4, 32))
        return softmax(logits.reshape(32, 60, 4, 8), axis=-1).reshape(32, 60, 32)

    latent, untrained = simnorm(), simnorm()
    rollouts = Rollouts(latent, latent[..., 0], rng.standard_normal((32, 60)))
    assert c1(rollouts).untrained is None
    assert c1(rollouts).flags == ("critic only",)
    controlled = c1(rollouts, untrained_latent=untrained, untrained_value=untrained[..., 3])
    assert controlled.passed
    assert controlled.flags == ("critic only", "uninformative")
    assert controlled.untrained_value.r2 > 0.99


def test_controls_that_know_nothing_raise_no_flag():
    other = linear(seed=1).latent
    result = c1(
        linear(), untrained_latent=other, observation=other, untrained_value=np.ones((32, 40))
    )
    assert result.untrained.value.r2 == result.observation.value.r2 == pytest.approx(0, abs=0.02)
    assert result.untrained_value is None
    assert "uninformative" not in result.flags


def test_the_monte_carlo_score_is_the_share_of_the_return_known_now():
    """With independent rewards, the present one carries 1 - γ² of the return's variance."""
    rollouts = linear(steps=400, dimensions=2)
    result = c1(rollouts, reward=rollouts.latent[..., 0], discount=0.5)
    assert result.monte_carlo.r2 == pytest.approx(0.75, abs=0.02)


def test_a_fraction_that_sounds_high_is_shown_beside_chance():
    rng = np.random.default_rng(0)
    latent = rng.standard_normal((12, 100, 512))
    gradient = np.tile(np.eye(512)[:7], (3, 1))
    result = c1(Rollouts(latent, latent[..., 0], latent[..., 1], value_gradient=gradient))
    assert result.chance_fraction == pytest.approx(0.986, abs=5e-4)
    assert result.irrelevant_fraction == pytest.approx(0.986, abs=2e-3)


def test_only_truncated_episodes_lose_the_end_of_their_return():
    rollouts = replace(
        linear(3, 20),
        reward=np.ones((3, 20)),
        discount=0.5,
        length=[20, 3, 8],
        terminated=[0, 1, 0],
    )
    remaining = [*range(20, 6, -1), 3, 2, 1, 8, 7, 6, 5]
    returns = monte_carlo(checked_episodes(rollouts)).values
    assert returns == pytest.approx([2 - 0.5 ** (steps - 1) for steps in remaining])


@pytest.mark.parametrize(("steps", "discount"), [(50, 0.95), (500, 0.99), (2000, 0.995)])
def test_the_default_discount_follows_the_episode_length(steps, discount):
    assert checked_episodes(linear(2, steps, 2)).discount == pytest.approx(discount)


@settings(max_examples=15, deadline=None, derandomize=True, database=None)
@given(st.integers(0, 999), st.integers(-30, 30))
def test_units_and_offsets_do_not_move_r2(seed, power):
    rng = np.random.default_rng(seed)
    clean = linear(dimensions=4, seed=seed)
    clean = replace(clean, value=clean.value + 0.3 * clean.reward)
    latent = (clean.latent + np.array([1e8, 0, -5, 0])) * 10.0 ** rng.integers(-8, 8, 4)
    moved = c1(clean, latent=latent, value=(clean.value + 50) * 10.0**power)
    assert moved.r2 == pytest.approx(c1(clean).r2, abs=1e-6)


def test_a_score_near_the_threshold_is_flagged():
    clean = linear()
    assert "borderline" in c1(clean, value=clean.value + 19**-0.5 * clean.reward).flags


def test_a_failure_that_rests_on_one_unusual_episode_is_undecided():
    clean = linear()
    value = clean.value + 0.05 * clean.reward
    value[5] += 2
    result = c1(clean, value=value)
    assert result.r2 < 0.9
    assert result.passed is None


@pytest.mark.parametrize("conditions", [2, 3, 4, 8])
def test_episodes_that_cycle_through_conditions_are_not_held_out_together(conditions):
    rng = np.random.default_rng(0)
    state = 4 * (np.arange(16) % conditions)[:, None] + rng.integers(4, size=(16, 40))
    latent = np.eye(4 * conditions)[state]
    value = latent @ rng.standard_normal(4 * conditions)
    assert c1(Rollouts(latent, value, value)).r2 == pytest.approx(1)


@pytest.mark.parametrize("shape", [(16, 200, 257), (12, 50, 257)])
def test_few_short_walks_fail_if_unrelated_and_never_if_linear(shape):
    walks = series(np.random.default_rng(0), 1, shape)
    rollouts = Rollouts(walks[..., 1:], walks[..., 0], walks[..., 0])
    unrelated = c1(rollouts)
    assert unrelated.in_sample_r2 > 0.95
    assert unrelated.passed is False
    assert c1(rollouts, value=walks[..., 1] + 0.15 * walks[..., 0]).passed is not False


def test_a_linear_value_that_only_more_episodes_could_show_is_undecided():
    rng = np.random.default_rng(0)
    latent = rng.standard_normal((12, 1, 64)) + 1e-3 * rng.standard_normal((12, 50, 64))
    value = latent[..., 0] + 0.1 * rng.standard_normal((12, 50))
    result = c1(Rollouts(latent, value, value))
    assert result.r2 < 0.5
    assert result.passed is None
