"""W&B's export is made in its web page, so these files follow the layout of real exports."""

import pytest


def export(step, runs, rows, metrics=("eval/return",)):
    ends = ("", "__MIN", "__MAX")
    header = [step, *(f"{run} - {m}{end}" for run in runs for m in metrics for end in ends)]
    lines = [header, *([row[0], *(cell for cell in row[1:] for _ in ends)] for row in rows)]
    return "\n".join(",".join(f'"{cell}"' for cell in line) for line in lines)


def test_each_run_is_one_seed_and_its_bands_are_not(folder):
    rows = [(10, 1, ""), (11, "", 2), (20, 3, 4)]
    folder.write("a.csv", export("Step", ["calm-sun-1", "warm-sea-2"], rows))
    assert folder.read("a.csv") == {
        "calm-sun-1": [(10, 1), (20, 3)],
        "warm-sea-2": [(11, 2), (20, 4)],
    }


def test_another_x_axis_adds_step_columns_that_are_not_scores(folder):
    folder.write("a.csv", export("global_step", ["a"], [(500, 3, 9.5)], ("_step", "eval/return")))
    assert folder.read("a.csv") == {"a": [(500, 9.5)]}


def test_two_metrics_need_a_choice(folder):
    folder.write("a.csv", export("Step", ["a"], [(1, 3, 0.5)], ("eval/return", "eval/success")))
    assert "eval/return, eval/success. Pick one with --column" in folder.refusal("a.csv")
    assert folder.read("a.csv", column="eval/success") == {"a": [(1, 0.5)]}


def test_one_export_can_hold_both_arms(folder):
    runs = ["base-1", "base-2", "ours-1", "ours-2"]
    folder.write("a.csv", export("Step", runs, [(1, 1, 2, 3, 4)]))
    assert folder.read("a.csv", where={"run": "ours-*"}) == {"ours-1": [(1, 3)], "ours-2": [(1, 4)]}
    assert list(folder.seeds("a.csv")) == ["base", "ours"]


def test_a_group_mean_is_not_taken_for_a_seed(folder):
    name = "Group: ours - eval/return"
    folder.write("a.csv", f"Step,{name},{name}__MIN,{name}__MAX\n1,5,3,7\n")
    assert "Turn grouping off" in folder.refusal("a.csv")


def test_a_run_with_no_scores_is_not_dropped(folder):
    folder.write("a.csv", export("Step", ["a", "b"], [(1, 1, ""), (2, 2, "")]))
    assert "no data: eval/return has no values for seed b" in folder.refusal("a.csv")


@pytest.mark.parametrize("names", [("seed_0", "seed_1"), ("Run 1", "Run 2")])
def test_a_spreadsheet_may_have_a_column_for_each_seed(folder, names):
    folder.write("a.csv", "step,{},{},mean\n1,2,4,3\n2,6,8,7\n".format(*names))
    assert list(folder.read("a.csv").values()) == [[(1, 2), (2, 6)], [(1, 4), (2, 8)]]
