"""The campaign's tasks and its design. Smaller profiles stand their own tasks in for `paper`'s."""

from worldmodels import DENSE
from worldmodels.profiles import PROFILES

LOOKS = (5, 10, 15, 20)

_CARTPOLE, _PICK = "CartpoleSwingupSparse", "PandaPickCube"


def _by_profile(paper, smaller=lambda dense: dense):
    """`smaller` makes a profile's tasks from its dense ones."""
    stand_ins = {name: smaller(profile.suites[DENSE]) for name, profile in PROFILES.items()}
    return stand_ins | {"paper": paper}


def _distracted(tasks, count):
    return [f"{task}+{count}" for task in tasks]


DENSE_AND_PICK = _by_profile([*PROFILES["paper"].suites[DENSE], _PICK])
JUMP_TASKS = _by_profile([_CARTPOLE, "BallInCup", _PICK, "HumanoidRun"])
HORIZON_TASKS = _by_profile([_PICK, _CARTPOLE], lambda dense: [*dense[:3], _CARTPOLE])

UNDISTRACTED = _by_profile(["CheetahRun", "WalkerRun"], lambda dense: dense[:2])
DISTRACTED = {profile: _distracted(tasks, 64) for profile, tasks in UNDISTRACTED.items()}
PARTLY_DISTRACTED = _by_profile(
    [*_distracted(UNDISTRACTED["paper"], 32), _PICK],
    lambda dense: [*_distracted(dense[:2], 32), *dense[2:]],
)
