import csv
import io
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from levergate import LevergateError

FIXTURES = Path(__file__).parent / "fixtures"
quick = settings(derandomize=True, max_examples=60, deadline=None, database=None)


@pytest.fixture(scope="module")
def scratch(folder_at, tmp_path_factory):
    return folder_at(tmp_path_factory.mktemp("properties"))


@st.composite
def runs(draw):
    steps = sorted(draw(st.sets(st.integers(1, 10**9), min_size=1, max_size=4)))
    scores = st.floats(-1e9, 1e9, allow_nan=False)
    seeds = sorted(draw(st.sets(st.integers(0, 99), min_size=1, max_size=4)))
    return {str(seed): [(step, draw(scores)) for step in steps] for seed in seeds}


def interleaved(by_seed):
    rows = [
        {"step": step, "reward": score, "seed": int(seed)}
        for seed, curve in by_seed.items()
        for step, score in curve
    ]
    return sorted(rows, key=lambda row: row["step"])


@quick
@given(
    runs(),
    st.sampled_from([(",", "."), ("\t", "."), (";", ",")]),
    st.permutations(["step", "reward", "seed"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["", "Results\n\n", "# by seed\n"]),
)
def test_every_row_of_a_table_comes_back(scratch, by_seed, marks, order, quoting, title):
    separator, decimal = marks
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=quoting)
    writer.writerow(order)
    for row in interleaved(by_seed):
        writer.writerow([repr(row[name]).replace(".", decimal) for name in order])
    scratch.write("a.csv", title + text.getvalue())
    assert scratch.read("a.csv") == by_seed


@quick
@given(runs())
def test_json_lines_and_score_files_agree(scratch, by_seed):
    scratch.write("a.jsonl", "\n".join(map(json.dumps, interleaved(by_seed))))
    entries = [
        {"seed": seed, "xs": [x for x, _ in curve], "ys": [y for _, y in curve]}
        for seed, curve in by_seed.items()
    ]
    scratch.write("a.json", json.dumps(entries))
    assert scratch.read("a.jsonl") == scratch.read("a.json") == by_seed


def curves_or_a_message(scratch, name, content):
    scratch.write(name, content)
    try:
        loaded = scratch.load(name)
    except LevergateError as error:
        assert name in str(error)
    else:
        for curves in loaded.baseline.values():
            assert all(len(curve.steps) == len(curve.returns) > 0 for curve in curves)


NAMES = st.sampled_from(["step", "reward", "seed", "task", "eval_type", "episode", "xs", "ys", "x"])
CELLS = st.sampled_from(["", "0", "1", "2", "1,5", "1.500", "-1", "nan", "1e999", "a", '"', "#"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 3) | st.floats() | CELLS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner, max_size=2),
    max_leaves=3,
)


@quick
@given(st.lists(NAMES, max_size=2), st.sampled_from(",;\t"), st.data())
def test_any_table_gives_curves_or_a_message(scratch, extra, separator, data):
    header = ["step", "reward", *extra]
    row = st.lists(CELLS, min_size=len(header), max_size=len(header))
    rows = data.draw(st.lists(row, max_size=4))
    curves_or_a_message(scratch, "a.csv", "\n".join(map(separator.join, [header, *rows])))


@quick
@given(st.lists(st.dictionaries(NAMES, VALUES, max_size=2), max_size=3))
def test_any_records_give_curves_or_a_message(scratch, records):
    filled = [{"step": index, "reward": 1} | record for index, record in enumerate(records)]
    curves_or_a_message(scratch, "a.json", json.dumps(filled))


@quick
@given(st.sampled_from(sorted((FIXTURES / "sb3").iterdir())), st.data())
def test_any_damage_gives_curves_or_a_message(scratch, path, data):
    content = path.read_bytes()
    start = data.draw(st.integers(0, len(content)))
    rest = content[start + 1 :] if data.draw(st.booleans()) else b""
    curves_or_a_message(
        scratch, path.name, content[:start] + data.draw(st.binary(max_size=2)) + rest
    )
