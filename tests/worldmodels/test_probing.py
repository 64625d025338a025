"""From a checkpoint to the probes' arrays."""

import json
import sys
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path

import numpy as np
import pytest
from clock import clock_trainer

from levergate import LevergateError
from levergate.arm import Description, Effort, Seed, Setting
from levers.jumpy import Jumpy
from worldmodels import TDMPC2, Lever, checkpoint, loading, origin
from worldmodels.controls import Placebo
from worldmodels.probing import Subject

SETTING = Setting("debug", "CartpoleSwingup")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    seed = Seed(100, tmp_path_factory.mktemp("run"), keep=True)
    list(TDMPC2(Placebo()).run(SETTING, [seed], lambda share: None))
    return seed.folder


@pytest.fixture(scope="module")
def arrays(folder):
    return TDMPC2(Placebo()).rollouts(SETTING, folder)


@pytest.fixture(autouse=True)
def in_the_campaign(monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])


def test_short_episodes_come_32_at_a_time_each_from_a_new_start(arrays, folder):
    assert arrays.latent.shape == arrays.untrained_latent.shape == (32, 20, 16)
    starts = {start.tobytes() for start in arrays.observation[:, 0]}
    stored = checkpoint.load(folder, TDMPC2(Placebo()).trainer(SETTING)).state.replay.steps
    assert len(starts) == 32
    assert starts.isdisjoint(each.tobytes() for each in np.asarray(stored.observation))
    assert arrays.discount == pytest.approx(0.95)
    assert arrays.joint_state is None


def test_the_untrained_value_head_is_not_constant(arrays):
    assert arrays.untrained_value.std() > 1e-5
    assert not np.allclose(arrays.untrained_latent, arrays.latent, atol=1e-2)


def planted(model, episode):
    return episode.observation, lambda latent: latent[:, 0] * latent[:, 1]


@pytest.fixture(scope="module")
def clockwork():
    trainer = clock_trainer(terminates=True)
    subject = Subject(trainer, trainer.start(seed=100), planted)
    return subject.rollouts(subject.episodes())


def test_the_gradient_of_a_planted_value_is_given_at_every_step_that_counts(clockwork):
    tag, step, _ = clockwork.observation[np.arange(10) < clockwork.length[:, None]].T
    np.testing.assert_allclose(clockwork.value_gradient.T, [step, tag, 0 * tag])


def test_episodes_that_end_early_state_their_length(clockwork):
    falls = clockwork.observation[:, 0, 0] > 0.5
    np.testing.assert_array_equal(clockwork.terminated, falls)
    np.testing.assert_array_equal(clockwork.length, np.where(falls, 4, 10))


def test_a_checkpoint_alone_gives_the_same_arrays_under_any_name(arrays, folder, tmp_path):
    (point,) = entry_points(group="levergate.rollouts", name="checkpoint")
    renamed = tmp_path / "mine.npz"
    renamed.write_bytes((folder / checkpoint.NAME).read_bytes())
    for path in (folder, renamed):
        np.testing.assert_array_equal(point.load()(path).value, arrays.value)


def test_levers_come_back_with_their_values():
    arm = Description("TDMPC2", (Jumpy(k=2, reward_weight=0.25), Placebo()))
    setting = Setting("laptop", "ReacherEasy", 8000, Effort(1.5, 2.0))
    assert origin.read(origin.write(arm, setting)) == (arm, setting)


def altered(folder, tmp_path, **changes):
    with np.load(folder / checkpoint.NAME) as saved:
        np.savez(tmp_path / checkpoint.NAME, **{**saved, **changes})
    return tmp_path


@dataclass(frozen=True)
class Stray(Lever):
    pass


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"levers": [{"module": "this", "name": "s", "values": {}}]}, "neither in levers/"),
        ({"levers": [{"module": "levers.jumpy", "name": "partial"}]}, "does not define"),
        ({"levers": [{"module": "levers.jumpy", "name": "_inputs", "values": {}}]}, "not a lever"),
        ({"levers": [{"module": "levers.jumpy", "name": "Jumpy", "values": {"n": 1}}]}, "'n'"),
        (json.loads(origin.write(Description("TDMPC2", (Stray(),)), SETTING)), "Stray"),
        ({"agent": "os"}, "not a built-in agent"),
        ({"setting": None}, "does not describe an arm"),
    ],
)
def test_a_checkpoint_can_name_only_what_is_trusted_here(folder, tmp_path, change, message):
    text = json.dumps(json.loads(checkpoint.origin_of(folder)) | change)
    with pytest.raises(LevergateError, match=f"checkpoint.npz.*{message}"):
        loading.rollouts(altered(folder, tmp_path, agent=text))
    assert "this" not in sys.modules


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"diverged": True}, "diverged"),
        ({".age": np.zeros(3)}, r"\.age has shape \(3,\)"),
        ({"agent": np.array([{}], dtype=object)}, "damaged"),
    ],
)
def test_a_checkpoint_that_cannot_be_probed_says_why(folder, tmp_path, change, message):
    with pytest.raises(LevergateError, match=message):
        loading.rollouts(altered(folder, tmp_path, **change))


def test_a_folder_without_a_checkpoint_is_named(tmp_path):
    with pytest.raises(LevergateError, match=r"checkpoint\.npz does not exist"):
        loading.rollouts(tmp_path)
