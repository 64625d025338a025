"""What a gate file's tests can ask for."""

import pytest

from levergate.errors import LevergateError, short_path
from levergate.measure import Measure
from levergate.pilot import Pilot
from levergate.plugin.collection import TRIAL_FIXTURE
from levergate.plugin.items import LINK, MEASURES_GIVEN
from levergate.probing import Probes
from levergate.study import StudyTrial
from levergate.trial import Trial


@pytest.fixture
def pilot(request: pytest.FixtureRequest) -> Pilot:
    """Diagnostics of the pilot runs: pilot.candidate.NAME and pilot.baseline.NAME."""
    trial = _trial_of(request)
    if trial.has_logs or isinstance(trial, StudyTrial):
        kind = "finished logs" if trial.has_logs else "studies"
        raise LevergateError(f"{short_path(trial.file)}: {kind} have no pilot runs.")
    return trial.pilot


@pytest.fixture
def probes(request: pytest.FixtureRequest) -> Probes:
    """The redundancy criterion on a study's seeds: probes.verdict, probes.c1.r2 and so on."""
    trial = _trial_of(request)
    assert isinstance(trial, StudyTrial)
    given = Probes(trial.results)
    request.node.stash.setdefault(MEASURES_GIVEN, []).append(given)
    return given


@pytest.fixture
def peak(request: pytest.FixtureRequest) -> Measure:
    """The arms compared on their best evaluation, cross-fitted."""
    return _measure(request, "peak")


@pytest.fixture
def final(request: pytest.FixtureRequest) -> Measure:
    """The arms compared on the last fifth of the budget."""
    return _measure(request, "final")


@pytest.fixture
def area(request: pytest.FixtureRequest) -> Measure:
    """The arms compared on the mean of the whole curve."""
    return _measure(request, "area")


@pytest.fixture(name=TRIAL_FIXTURE)
def _repeat() -> None:
    """Repeats a test for each experiment of its file."""


def _trial_of(request: pytest.FixtureRequest) -> Trial:
    if LINK not in request.node.stash:
        raise LevergateError(
            f"{short_path(request.path)}: {request.fixturename} needs a file under gates/ that "
            "declares `experiment = Experiment(...)`."
        )
    trial: Trial = request.node.stash[LINK][0]
    return trial


def _measure(request: pytest.FixtureRequest, name: str) -> Measure:
    trial = _trial_of(request)
    assert trial.judged
    was_rehearsed = request.node.stash[LINK][1].call is not None
    comparison = trial.comparisons[name] if was_rehearsed else trial.judged.least_favourable(name)
    measure = Measure(name, comparison)
    request.node.stash.setdefault(MEASURES_GIVEN, []).append(measure)
    return measure
