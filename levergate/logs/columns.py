"""What a column's name says about it."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from levergate.logs.source import Logs


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


EVALUATION = _set("eval evals evaluation evaluations test validation")
TRAINING = _set("train training rollout monitor")
_SUCCESS = _set("success successes solved")
_SCORE = _SUCCESS | _set("reward rewards return returns score scores results ys")
_SCORE_QUALIFIERS = (
    EVALUATION
    | TRAINING
    | _set("episode episodes episodic ep mean avg average total sum cumulative undiscounted final")
    | _set("rate is env charts metrics normalized normalised")
)
_STEP = _set("step steps timestep timesteps frame frames interacts decisions xs")
_STEP_QUALIFIERS = (
    EVALUATION | TRAINING | _set("env environment total global num n time agent trainer count")
)
_COUNTERS = ("episode", "episodes", "epoch", "iteration", "iter", "update", "updates")

# In order of preference.
SEEDS = ("seed", "random_seed", "run", "run_id", "run_name", "trial", "replicate")
TASKS = ("task", "task_name", "game", "environment", "env_name", "env_id", "env")
EPISODES = ("episode", "eval_episode", "episode_id", "episode_index", "ep")
EVALUATORS = ("eval_type", "evaluator")
# Rows that differ in one of these are different curves, which must never be pooled.
LABELS = (
    *EVALUATORS,
    *("method", "algorithm", "algo", "agent", "arm", "variant", "condition", "experiment"),
    *("split", "phase", "mode", "stage", "type", "tag", "metric"),
)


@lru_cache(maxsize=4096)
def words(name: str) -> tuple[str, ...]:
    """`Eval/MeanReward`, `eval_mean_reward` and `Eval mean reward` have the same words."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    return tuple(re.findall(r"[^\W_]+", spaced.casefold()))


def key(name: str) -> str:
    return "_".join(words(name))


def find(names: Sequence[str], *choices: str) -> str | None:
    """The name that spells the earliest choice, exactly if possible."""
    for choice in choices:
        if choice in names:
            return choice
        for name in names:
            if key(name) == key(choice) != "":
                return name
    return None


def is_score(name: str) -> bool:
    rest = set(words(name)) - _SCORE_QUALIFIERS
    # Alone, `rew` and `ret` are training statistics of a batch, as in DreamerV3's `train/ret`.
    abbreviated = rest in ({"rew"}, {"ret"}) and "ep" in words(name)
    return abbreviated or (len(rest) == 1 and rest <= _SCORE)


def is_success(name: str) -> bool:
    return not _SUCCESS.isdisjoint(words(name))


def is_per_episode(name: str) -> bool:
    """DreamerV3 and CleanRL log each episode, and parallel ones can end at the same step."""
    return key(name).endswith(("episode_score", "episodic_return"))


def phase(name: str) -> str | None:
    if not EVALUATION.isdisjoint(words(name)):
        return "evaluation"
    return None if TRAINING.isdisjoint(words(name)) else "training"


def is_step(name: str) -> bool:
    rest = set(words(name)) - _STEP_QUALIFIERS
    return len(rest) == 1 and rest <= _STEP and name != "_step"


def is_counter(name: str) -> bool:
    """A measure of progress that stands in where there is no step. `_step` counts W&B's calls."""
    return name == "_step" or key(name) in _COUNTERS


def step_unit(name: str) -> str:
    if key(name) in _COUNTERS:
        return key(name).removesuffix("s") + "s"
    if not {"frame", "frames"}.isdisjoint(words(name)):
        return "frames"
    return "steps" if {"agent", "decisions"}.isdisjoint(words(name)) else "decisions"


def wanted(name: str, logs: Logs) -> bool:
    """Whether a column can matter. The cells of the others are not kept in memory."""
    asked = (logs.column, logs.step_column, logs.seed_column, *logs.where)
    return (
        is_score(name)
        or is_step(name)
        or is_counter(name)
        or key(name) in (*SEEDS, *TASKS, *EPISODES, *LABELS, "value")
        or any(key(name) == key(other) for other in asked if other is not None)
    )


def may_be_score(name: str, logs: Logs) -> bool:
    return key(name) == key(logs.column) if logs.column else is_score(name)
