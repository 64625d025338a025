import gzip

import numpy as np
import pandas as pd
import pytest

CURVE = [(1000, 12.5), (2000, 1234.5), (3000, -7.0)]
SAVED_AS = {
    "plain": "step,reward\n1000,12.5\n2000,1234.5\n3000,-7\n",
    "windows with a BOM": "\ufeffstep,reward\r\n1000,12.5\r\n2000,1234.5\r\n3000,-7\r\n",
    "old mac": "step,reward\r1000,12.5\r2000,1234.5\r3000,-7\r",
    "tabs": "step\treward\n1000\t12.5\n2000\t1234.5\n3000\t-7\n",
    "aligned with spaces": "step   reward\n 1000    12.5\n 2000  1234.5 \n 3000  -7\n",
    "numpy header": "# step reward\n1e3 12.5\n2e3 1.2345e3\n3e3 -7\n",
    "decimal commas": "Step;Reward\n1000;12,5\n2000;1234,5\n3000;-7\n",
    "thousands points": "step;reward\n1.000;12,5\n2.000;1.234,5\n3.000;−7\n",
    "thousands commas": 'step,reward\n"1,000",12.5\n"2,000","1,234.5"\n"3,000",-7\n',
    "thousands spaces": "step;reward\n1\xa0000;12,5\n2\xa0000;1\xa0234,5\n3\xa0000;-7\n",
    "padded": " step , reward \n 1000 , 12.5\n2000, 1234.5 \n3000, -7",
    "title": "Reward by step and seed\n\nSTEP,REWARD\n1000,12.5\n2000,1234.5\n3000,-7\n",
    "separator line": "sep=;\nstep;reward\n1000;12.5\n2000;1234.5\n3000;-7\n",
    "empty rows": "step,reward,\n1000,12.5,\n\n  \n2000,1234.5,\n3000,-7,\n,,\n",
    "other columns": 'note,Eval Return,Env Steps\n"a, b",12.5,1000\n,1234.5,2000\nc,-7,3000\n',
    "joined with cat": "step,reward\n1000,12.5\nstep,reward\n2000,1234.5\n3000,-7\n",
    "newest first": "step,reward\n3000,-7\n2000,1234.5\n1000,12.5\n",
    "TD-MPC2": "step,episode_reward\n1000.0,12.5\n2000.0,1234.5\n3000.0,-7.0\n",
    "TensorBoard download": "Wall time,Step,Value\n1.5,1000,12.5\n2.5,2000,1234.5\n3.5,3000,-7\n",
    "Spinning Up": "Epoch\tAverageEpRet\tTotalEnvInteracts\n0\t12.5\t1000\n1\t1234.5\t2000\n"
    "2\t-7\t3000\n",
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_curve_reads_the_same_however_it_was_saved(folder, form):
    folder.write("run.csv", SAVED_AS[form])
    assert list(folder.read("run.csv").values()) == [CURVE]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.csv", {}),
        ("a.csv.gz", {"index": False}),
        ("a.tsv", {"sep": "\t", "float_format": "%.3f"}),
        ("a.csv", {"sep": ";", "decimal": ",", "float_format": "%.3f", "encoding": "utf-8-sig"}),
    ],
)
def test_what_pandas_writes_is_read(folder, name, options):
    frame = pd.DataFrame({"seed": [1, 2, 1, 2], "step": [5, 5, 9, 9], "return": [1.125, 2, 3, 4]})
    frame.to_csv(folder.root / name, **options)
    assert folder.read(name) == {"1": [(5, 1.125), (9, 3)], "2": [(5, 2), (9, 4)]}


def test_the_empty_cell_that_pandas_writes_for_nan_does_not_hide_a_divergence(folder):
    frame = pd.DataFrame({"step": [1, 2, 3], "reward": [5, 6, np.nan], "seconds": [1, 2, 3]})
    frame.to_csv(folder.root / "a.csv", index=False)
    assert "a.csv:4: reward is empty. Write nan" in folder.refusal("a.csv")


def test_rows_that_log_something_else_are_counted_in_a_note(folder):
    folder.write("a.csv", "step,loss,reward\n1,0.5,\n2,,10\n3,0.4,\n4,,20\n5,0.3,\n")
    assert folder.read("a.csv") == {"a": [(2, 10), (4, 20)]}
    assert "Rows with no reward, not read" in folder.notes("a.csv")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "a.csv:1: no data"),
        ("step,reward\n", "a.csv:1: no data"),
        ("step,reward\n1,2\n2,oops\n", "a.csv:3: reward is 'oops', which is not a number"),
        ("step,reward\n1,2\n2,1_0\n", "a.csv:3: reward is '1_0'"),
        ("reward,step\n1,2\n#N/A,3\n", "a.csv:3: reward is '#N/A'"),
        ("step,reward\n1,\n2,3\n", "a.csv:2: reward is empty"),
        ("step,reward\n,2\n", "a.csv:2: step is empty"),
        ("step,reward\n-1,2\n", "a.csv:2: step is -1"),
        ("step,reward\nnan,2\n", "a.csv:2: step is nan"),
        ("step,reward\n0.5,2\n", "--step-scale"),
        ("step,reward,seed\n1,2,0\n2,3\n", "a.csv:3: 2 cells"),
        ("step,reward\n1,2,5\n", "a.csv:2: 3 cells"),
        ("step,reward,seed\n1,2,0\n2,3,\n", "a.csv:3: seed is empty"),
        ("step,reward,task\n1,2,walk\n2,3,WALK\n", "a.csv:3: task is 'WALK' here and 'walk' above"),
        ("step,reward,reward\n1,2,3\n", "a.csv:1: two columns are named 'reward'"),
        ("1,2\nstep,reward\n3,4\n", "a.csv:1: data above the header"),
        ("1000,5\n2000,7\n", "a.csv:1: '1000,5' is neither a number nor a header"),
        ('step,reward,note\n1,2,"open\n2,3,b\n', "a.csv:2: a quote is never closed"),
        ("step,loss\n1,2\n", "among step, loss. Pick the score with --column"),
        ("step,reward,success\n1,2,0\n", "could be reward, success. Pick one with --column"),
        ("step,frame,reward\n1,2,0\n", "could be step, frame"),
        ("time,reward\n1,2\n2,3\n", "--step-column"),
        ("seed,reward\n1,2\n1,3\n", "a.csv:3: no step column"),
        ("step,reward\n1,2\n2,3\n2,4\n", "a.csv:4: conflicting scores at step 2"),
        ("step,reward,lr\n1,2,0.1\n1,3,0.2\n2,4,0.1\n2,5,0.2\n", "If one of lr tells them apart"),
        (b"step,reward\n\xff\xfe", "not UTF-8"),
    ],
)
def test_bad_input_is_named_by_file_and_line(folder, text, message):
    folder.write("a.csv", text)
    assert message in folder.refusal("a.csv")


def test_a_truncated_gzip_file_is_refused(folder):
    folder.write("a.csv.gz", gzip.compress(SAVED_AS["plain"].encode())[:-10])
    assert "a.csv.gz: truncated" in folder.refusal("a.csv.gz")


def test_a_last_score_that_may_be_cut_off_is_pointed_out(folder):
    folder.write("a.csv", "step,reward\n1,812.5\n2,81")
    assert "check that its score is whole: a.csv" in folder.notes("a.csv")


def test_a_number_that_reads_two_ways_needs_the_decimal_mark(folder):
    folder.write("a.csv", "step;reward\n1;987\n2;1.234\n")
    assert "a.csv:3: reward '1.234' could be 1.234 or 1234" in folder.refusal("a.csv")
    assert folder.read("a.csv", decimal="comma")["a"][1] == (2, 1234)
    assert folder.read("a.csv", decimal="point")["a"][1] == (2, 1.234)


def test_options_pick_columns_of_any_name(folder):
    folder.write("a.csv", "k,gain,rep\n0.5,3,x\n1.5,4,x\n")
    picked = {"column": "Gain", "step_column": "k", "seed_column": "rep", "step_scale": 1000}
    assert folder.read("a.csv", **picked) == {"x": [(500, 3), (1500, 4)]}


def test_the_evaluation_column_is_preferred_to_the_training_one(folder):
    folder.write("a.csv", "step,train_return,eval_return,eval_return_std\n1,2,3,4\n")
    assert folder.read("a.csv") == {"a": [(1, 3)]}
    assert "Scores are eval_return, not the training curve train_return" in folder.notes("a.csv")


@pytest.mark.parametrize(
    "text", ["3\n-1.5\n2e1\n", "# finals\n3\n\n-1.5\n20", "Final return\n3\n-1,5\n20\n"]
)
def test_a_plain_list_has_one_seed_a_line(folder, text):
    folder.write("finals.txt", text)
    assert [curve[0][1] for curve in folder.read("finals.txt").values()] == [3, -1.5, 20]


def test_a_table_of_final_scores_has_tasks_and_seeds(folder):
    folder.write("a.csv", "task,seed,score\nwalk,1,5\nwalk,2,6\nrun,1,7\n")
    assert folder.seeds("a.csv") == {"run": ["1"], "walk": ["1", "2"]}


@pytest.mark.parametrize("names", [("seed_0.txt", "seed_1.txt"), ("a.txt", "b.txt")])
def test_curves_with_no_steps_are_never_taken_for_lists_of_seeds(folder, names):
    for name in names:
        folder.write(f"arm/{name}", "1\n2\n3\n")
    assert "step column" in folder.refusal("arm")


@pytest.mark.parametrize(
    "text",
    [
        "step,episode,reward\n1,0,2\n1,1,4\n2,0,6\n2,1,8\n",
        "step,reward\n1,2\n1,4\n2,6\n2,8\n",
    ],
)
def test_the_episodes_of_an_evaluation_are_kept_apart(folder, text):
    folder.write("a.csv", text)
    assert folder.load("a.csv").baseline["task"][0].returns.tolist() == [[2, 4], [6, 8]]


def test_repeats_are_averaged_on_request_and_copies_count_once(folder):
    folder.write("a.csv", "step,reward\n1,2\n2,3\n2,4\n")
    assert folder.read("a.csv", average_repeats=True) == {"a": [(1, 2), (2, 3.5)]}
    folder.write("b.csv", "step,reward\n1,2\n2,3\n2,3\n")
    assert folder.read("b.csv") == {"b": [(1, 2), (2, 3)]}
    assert "Duplicate rows, counted once: 1 (first: b.csv:4)" in folder.notes("b.csv")


EVALUATORS = (
    "step,reward,eval_type\n1,1,pi\n1,2,mppi\n1,0,protomppi\n1,-1,restart_1\n2,3,pi\n2,4, MPPI\n"
)


def test_several_evaluators_need_a_choice(folder):
    folder.write("a.csv", EVALUATORS)
    assert "'pi', 'mppi', 'protomppi'. Pick one with --where eval_type=" in folder.refusal("a.csv")


def test_the_evaluator_is_matched_whole_and_the_rest_is_accounted_for(folder):
    folder.write("a.csv", EVALUATORS)
    assert folder.read("a.csv", where={"eval_type": "mppi"}) == {"a": [(1, 2), (2, 4)]}
    notes = folder.notes("a.csv", where={"eval_type": "mppi"})
    assert "eval_type is 'protomppi': 1 (first: a.csv:4)" in notes
    assert "Restarted during training, and the marker row is not a score: a.csv:5" in notes


def test_rows_of_two_kinds_are_pooled_only_on_request(folder):
    folder.write("a.csv", "step,reward,mode\n1,1,train\n2,5,eval\n")
    assert "--where mode=VALUE" in folder.refusal("a.csv")
    assert folder.read("a.csv", where={"mode": "*"}) == {"a": [(1, 1), (2, 5)]}


def test_a_seed_without_the_evaluator_is_not_dropped(folder):
    folder.write("a.csv", "step,reward,eval_type,seed\n1,1,mppi,0\n1,2,pi,1\n")
    message = folder.refusal("a.csv", where={"eval_type": "mppi"})
    assert "seed 1 in a.csv: no row has eval_type=mppi. It has 'pi'" in message


def test_a_filter_must_name_a_column_and_match_a_row(folder):
    folder.write("a.csv", "step,reward,method\n1,1,sac\n")
    assert "no column 'algo'" in folder.refusal("a.csv", where={"algo": "sac"})
    assert "no row has method=ppo" in folder.refusal("a.csv", where={"method": "ppo"})
