"""What `--gate-plan` and `--gate-register` print. Neither trains."""

from collections.abc import Sequence

from levergate.forecast import Forecast, duration
from levergate.jobs import Job
from levergate.power import Power
from levergate.report.formats import counted
from levergate.study import StudyTrial
from levergate.trial import Trial

_UNKNOWN = "unknown until a pilot has run"


class Preview:
    """Totals count a run that several experiments share once."""

    def __init__(self) -> None:
        self._first: dict[str, float | None] = {}  # seconds, by run
        self._most: dict[str, float | None] = {}
        self._workers: int | None = None

    def of(self, trial: Trial) -> str:
        heading = f"{trial.name} ({trial.profile}): {_state(trial)}"
        if not trial.trains:
            return f"{heading}; nothing to run"
        forecast, looks = trial.forecast, trial.plan.looks
        pilots = forecast.missing(forecast.pilots)
        first, most = (forecast.missing(forecast.seeds(look)) for look in (0, -1))
        for totals, jobs in ((self._first, first), (self._most, most)):
            totals |= {job.key[0]: forecast.seconds([job]) for job in (*pilots, *jobs)}
        self._workers = trial.campaign.runner.workers
        to_do = f"{counted(len(pilots), 'pilot run')}, then {counted(len(first), 'run')}"
        time = _time(forecast, pilots, first)
        if len(looks) > 1:
            to_do += f" to the first look and at most {len(most):,}"
            time += f"; at most {_time(forecast, pilots, most)}" * (time != _UNKNOWN)
        lines = {
            "design": f"{', '.join(trial.plan.settings)}; "
            f"{', '.join(map(str, looks))} seeds from seed {forecast.first_seed}",
            "to do": to_do,
            "time": time,
        } | ({} if isinstance(trial, StudyTrial) else _power_lines(trial))
        return "\n".join([heading, *(f"  {name:<7}{text}" for name, text in lines.items())])

    def total(self) -> str:
        first, most = (self._total_time(list(it.values())) for it in (self._first, self._most))
        where = counted(self._workers, "worker") if self._workers else "one worker"
        return (
            f"In all: {counted(len(self._first), 'run')} to the first looks ({first}), and at most "
            f"{len(self._most):,} ({most}), on {where}. Compiling and any equal-compute baseline "
            "come on top."
            if self._most
            else "In all: nothing to run."
        )

    def _total_time(self, seconds: Sequence[float | None]) -> str:
        known = sum(it or 0 for it in seconds) / (self._workers or 1)
        return "time unknown" if None in seconds else f"about {duration(known)}"


def register(trial: Trial) -> str:
    if not (standing := trial.standing):
        return f"Not registered: {trial.name} is {_state(trial)}."
    before = standing.history
    standing.registration.lock()
    if not standing.record:
        standing.registration.check_code()
    done = f"{'Registered already' if before else 'Registered'}: {trial.name}, {_state(trial)}."
    return standing.amendment or done


def _time(forecast: Forecast, *stages: Sequence[Job]) -> str:
    times = [forecast.wall_seconds(stage) for stage in stages]
    return _UNKNOWN if None in times else f"about {duration(sum(it or 0 for it in times))}"


def _state(trial: Trial) -> str:
    if not (standing := trial.standing):
        kind = "a control" if trial.declaration.control else "a debug run"
        return "judged from logs" if trial.has_logs else f"{kind}, which never locks"
    if not standing.history:
        return "not yet registered"
    state = f"attempt {standing.history.attempt}" + ", recorded" * bool(standing.record)
    return state + ", once it is amended" * (standing.history.plan.get("reason") == "")


def _power_lines(trial: Trial) -> dict[str, str]:
    lines = _power(trial.power(trial.forecast.baseline_curves)).splitlines()
    if not all(claim.overall for claim in trial.asked):
        lines += ["Its gates also ask for a share of tasks or of solved seeds, which takes more."]
    return {"power": f"\n{'':9}".join(lines)}


def _power(power: Power) -> str:
    if power.deviations is None:
        return "no gain reaches 80% on peak and final with so few seeds"
    if power.gain is None or power.spread is None:
        return (
            f"80% on peak and final needs a gain of at least {power.deviations:.1f} standard "
            "deviations between seeds.\n"
            "For a percentage, set baseline_pilots=3 or more, and run --gate-pilot."
        )
    return (
        f"80% on peak and final at a gain of {power.gain:.0%}, given the spread of "
        f"{power.spread:.1%} in {power.runs} baseline runs a task"
    )
