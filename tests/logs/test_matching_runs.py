import pytest

from levergate import LevergateError
from levergate.logs import Logs

RESTARTED = "step,reward\n10,1\n20,2\n30,3\n40,4\n30,7\n50,8\n"


def test_a_second_attempt_in_one_file_is_refused(folder):
    folder.write("seed_2.csv", RESTARTED)
    message = folder.refusal("seed_2.csv")
    assert message.startswith("seed_2.csv:6: steps go backward: seed 2 reached step 40")
    assert "--attempt" in message


@pytest.mark.parametrize(
    ("attempt", "scores"),
    [
        ("first", [1, 2, 3, 4]),
        ("longest", [1, 2, 3, 4]),
        ("last", [7, 8]),
        ("resumed", [1, 2, 7, 8]),
    ],
)
def test_an_attempt_can_be_picked(folder, attempt, scores):
    folder.write("seed_2.csv", RESTARTED)
    assert [score for _, score in folder.read("seed_2.csv", attempt=attempt)["2"]] == scores
    assert "seed_2.csv:6" in folder.notes("seed_2.csv", attempt=attempt)


def test_conflicting_copies_are_named_and_never_merged(folder):
    folder.write("arm/a/seed_4.csv", "step,reward\n1,5\n2,6\n")
    folder.write("arm/b/seed_4.csv", "step,reward\n1,5\n2,7\n3,8\n")
    message = folder.refusal("arm")
    assert message.startswith("arm/a/seed_4.csv:3 and arm/b/seed_4.csv:3: conflicting runs")
    assert folder.read("arm", attempt="longest") == {"4": [(1, 5), (2, 7), (3, 8)]}


def test_an_earlier_copy_of_a_run_counts_once(folder):
    folder.curve("arm/a/seed_4.csv", 0, steps=(100, 200))
    folder.curve("arm/b/seed_4.csv", 0)
    assert folder.read("arm") == {"4": [(100, 1), (200, 2), (300, 3)]}
    assert "Duplicate runs, counted once: seed 4 from arm/b" in folder.notes("arm")


def test_one_run_under_two_seeds_is_refused_but_two_failures_are_not(folder):
    for seed in range(2):
        folder.curve(f"copies/seed_{seed}.csv", 0, steps=range(1, 9))
        folder.write(f"zeros/seed_{seed}.csv", "step,reward\n1,0\n2,0\n")
    assert "duplicate runs: seeds 0 and 1" in folder.refusal("copies")
    assert folder.seeds("zeros") == {"task": ["0", "1"]}


def write_runs(folder, arm, *ends):
    for seed, end in enumerate(ends):
        folder.curve(f"{arm}/seed_{seed}.csv", seed, steps=range(100, end + 1, 100))


def last_steps(loaded):
    return [int(c.steps[-1]) for arm in (loaded.baseline, loaded.candidate) for c in arm["task"]]


def test_both_arms_are_cut_to_the_shortest_run(folder):
    write_runs(folder, "a", 1000, 1000)
    write_runs(folder, "b", 1000, 800)
    loaded = folder.load("a", "b")
    assert (loaded.budgets, last_steps(loaded)) == ({"task": 800}, [800] * 4)
    assert "common budget: task at 800, where seed 1 in b/seed_1.csv ends" in folder.notes("a", "b")


def test_a_run_that_would_cost_over_half_is_named_and_can_be_kept(folder):
    write_runs(folder, "a", 1000, 1000)
    write_runs(folder, "b", 1000, 400)
    assert folder.refusal("a", "b").startswith("b/seed_1.csv:5: seed 1 ends at step 400")
    assert last_steps(folder.load("a", "b", budget=400)) == [400] * 4
    assert last_steps(folder.load("a", "b", keep_short_runs=True)) == [1000, 1000, 1000, 400]
    assert "b/seed_1.csv ends at 400 of 1000" in folder.notes("a", "b", keep_short_runs=True)


def test_an_evaluation_just_past_the_budget_counts(folder):
    folder.curve("a.csv", 0, steps=(250_112, 500_224, 550_144))
    assert last_steps(folder.load("a.csv", budget=500_000)) == [500_224] * 2


def test_a_budget_that_no_run_reaches_is_pointed_out(folder):
    write_runs(folder, "a", 300)
    assert folder.load("a", budget=900).budgets == {"task": 300}
    assert "No run reaches the budget of 900" in folder.notes("a", budget=900)


def test_a_seed_that_diverged_early_shortens_no_other(folder):
    write_runs(folder, "a", 1000, 1000)
    folder.write("a/seed_2.csv", "step,reward\n100,1\n200,nan\n")
    loaded = folder.load("a")
    assert loaded.budgets == {"task": 1000}
    assert [curve.diverged for curve in loaded.baseline["task"]] == [False, False, True]


def test_a_run_whose_start_is_missing_is_flagged(folder):
    write_runs(folder, "a", 1000)
    folder.curve("a/seed_1.csv", 1, steps=range(600, 1001, 100))
    assert "Partial runs, whose start is missing: seed 1 starts at step 600" in folder.notes("a")
    assert "seed 1 starts at step 600, after" in folder.refusal("a", budget=500)


def test_frames_are_not_compared_with_steps_until_converted(folder):
    folder.curve("a.csv", 0, steps=(200, 400), header="frame,reward")
    folder.curve("b.csv", 0, steps=(100, 200))
    assert "a.csv counts frames, but b.csv counts steps" in folder.refusal("a.csv", "b.csv")
    assert last_steps(folder.load("a.csv", Logs("b.csv", step_scale=2))) == [400, 400]


def test_an_arm_that_is_half_as_long_raises_the_question_of_units(folder):
    write_runs(folder, "a", 1000, 1000)
    write_runs(folder, "b", 500, 500)
    assert "--candidate-step-scale" in folder.notes("a", "b")


@pytest.mark.parametrize(
    ("baseline", "candidate", "message"),
    [
        (
            "step,reward\n1,2\n",
            "step,success\n1,1\n",
            "measures return, but b.csv measures success",
        ),
        ("step,eval_return\n1,2\n", "step,train_return\n1,1\n", "has scores from training"),
        ("step,reward,eval_type\n1,2,pi\n", "step,reward,eval_type\n1,2,mppi\n", "eval_type pi"),
        ("step,reward\n1,2\n", "5\n6\n", "holds final scores only"),
    ],
)
def test_arms_that_measure_different_things_are_refused(folder, baseline, candidate, message):
    folder.write("a.csv", baseline)
    folder.write("b.csv", candidate)
    assert message in folder.refusal("a.csv", "b.csv")


def test_two_methods_in_one_arm_are_not_pooled(folder):
    folder.write("arm/seed_0.csv", "step,reward,method\n1,2,sac\n")
    folder.write("arm/seed_1.csv", "step,reward,method\n1,3,ppo\n")
    assert "--where method=VALUE" in folder.refusal("arm")
    assert folder.read("arm", where={"method": "ppo"}) == {"1": [(1, 3)]}


def test_arms_need_the_same_budget(folder):
    assert "different budgets" in folder.refusal("a", Logs("b", budget=2), budget=1)


@pytest.mark.parametrize("options", [{"budget": 0}, {"step_scale": -1}, {"attempt": "best"}])
def test_a_bad_option_is_refused_before_anything_is_read(options):
    with pytest.raises(LevergateError, match="must be"):
        Logs("runs", **options)
