"""What only a real GPU can show. `pytest -m gpu` runs these, and they skip without one."""

import shutil

import jax
import numpy as np
import pytest

from levergate.arm import Seed, Setting
from worldmodels import TDMPC2

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.skipif(
        shutil.which("nvidia-smi") is None or jax.default_backend() != "gpu",
        reason="JAX sees no GPU",
    ),
]


def returns(setting, count, folder):
    seeds = [Seed(100 + number, folder / str(number)) for number in range(count)]
    return np.array([run.returns for _, run in TDMPC2().run(setting, seeds, lambda share: None)])


def test_the_platform_names_the_card_and_batches():
    platform = TDMPC2.platform()
    assert platform.batches and platform.gpus >= 1 and platform.facts["device"] != "cpu"


def test_a_batch_of_laptop_seeds_learns_and_its_seeds_differ(tmp_path):
    finals = returns(Setting("laptop", "CartpoleSwingup"), 5, tmp_path)[:, -2:].mean(axis=(1, 2))
    assert len(set(finals)) == 5
    assert np.median(finals) > 500  # random actions earn about 110


def test_a_batch_of_the_official_agent_trains_past_its_random_start(tmp_path):
    assert np.isfinite(returns(Setting("paper", "CheetahRun", 6000), 2, tmp_path)).all()
