"""Bad input gives a short error, an inconclusive verdict, or what the clean input gives."""

import io
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planted import cliques, entities, linear

from benchmarks.calibration.latents import series
from levergate.errors import LevergateError
from levergate.probes import Rollouts, archive, load, probe, save

CLEAN = replace(linear(), value_gradient=None, coupling=cliques(3, 2), known_pairs=cliques(3, 2))
ARRAYS = {name: each for name, each in vars(CLEAN).items() if isinstance(each, np.ndarray)}


def with_entry(array, index, entry):
    changed = array.copy()
    changed[index] = entry
    return changed


def every(change):
    return {name: change(ARRAYS[name]) for name in ("latent", "value", "reward")}


@pytest.fixture
def file_of(tmp_path):
    def write(arrays):
        np.savez(tmp_path / "rollouts.npz", **arrays)
        return tmp_path / "rollouts.npz"

    return write


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"value": CLEAN.value.T}, r"`value` has shape \[40, 32\]: give \[episode=32, step=40\]"),
        ({"latent": CLEAN.latent[0]}, r"give \[episode, step, dim\]"),
        ({"latent": np.zeros((0, 40, 16))}, "`latent` is empty"),
        ({"reward": None}, "`reward` is missing"),
        ({"reward": [[1, 2], [3]]}, "unequal length"),
        ({"value": CLEAN.value.astype(complex)}, "dtype complex128"),
        ({"value": np.ma.masked_less(CLEAN.value, 0)}, "masked"),
        ({"latent": with_entry(CLEAN.latent, (3, 7, 2), np.nan)}, r"`latent` is NaN.* at \[3, 7\]"),
        ({"reward": with_entry(CLEAN.reward, (1, 2), -np.inf)}, r"`reward` is NaN.* at \[1, 2\]"),
        ({"latent": with_entry(CLEAN.latent, np.s_[4, 30:], 0)}, "step 30 of episode 4.*`length`"),
        ({"latent": np.ones((32, 40, 4097), bool)}, "limit is 4,096"),
        ({"discount": 99}, "`discount` is 99"),
        ({"discount": np.nan}, "`discount` is nan"),
        ({"length": [41] * 32}, "from 1 to 40"),
        ({"terminated": np.zeros((32, 40))}, r"give \[episode=32\]"),
        ({"value_gradient": np.ones((5, 3))}, "dim=16"),
        ({"untrained_value": CLEAN.value}, "`untrained_latent`"),
        ({"coupling": None}, "`coupling` is missing"),
        ({"coupling": np.ones((6, 5))}, "`coupling` has shape"),
        ({"coupling": -cliques(2, 3)}, "negative"),
        ({"coupling": np.full((6, 6), np.nan)}, "`coupling` is NaN"),
        ({"coupling": np.ones((65, 65))}, "limit is 64"),
        ({"known_pairs": [(1, 6)]}, "from 0 to 5"),
        ({"held_out": {5: linear(dimensions=3)}}, "`count5_latent` has 3 dimensions"),
        ({"held_out": {4: linear()}, "objects": [3, 4]}, "not held out"),
        ({"flat": linear()}, "flat_count5_latent"),
    ],
)
def test_malformed_arrays_are_refused_by_name(changes, message):
    with pytest.raises(LevergateError, match=message):
        probe(replace(CLEAN, **changes))


@pytest.mark.parametrize(
    ("attention", "message"),
    [
        (np.ones((2, 8, 7)), "has shape"),
        (np.ones((25, 8, 8)), "limit is 24"),
        (-np.ones((8, 8)), "softmax"),
        (np.full((8, 8), np.nan), "NaN"),
    ],
)
def test_malformed_attention_is_refused(attention, message):
    with pytest.raises(LevergateError, match=message):
        probe(replace(linear(), attention=attention))


def test_steps_on_the_first_axis_are_refused():
    walks = series(np.random.default_rng(0), 0.95, (12, 200, 6)).swapaxes(0, 1)
    with pytest.raises(LevergateError, match="swap the first two axes"):
        probe(Rollouts(walks, walks[..., 0], walks[..., 1]))


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        (every(lambda array: array[:1]), "Too few distinct episodes (1)"),
        (every(lambda array: array[:11]), "Too few distinct episodes (11)"),
        (every(lambda array: array[np.arange(32) % 5]), "Too few distinct episodes (5)"),
        ({"value": np.zeros((32, 40))}, "value is constant"),
        ({"value": (100 + 1e-6 * CLEAN.reward).astype(np.float32)}, "value is constant"),
        ({"value": (100 + 0.05 * CLEAN.value).astype(np.float16)}, "value is constant"),
        ({"value": with_entry(CLEAN.value, (2, 2), 1e30)}, "one episode holds"),
        ({"value": with_entry(CLEAN.value, np.s_[1:], 0)}, "one episode holds"),
        (
            {
                "latent": np.random.default_rng(0).random((32, 4, 130)),
                "value": CLEAN.value[:, :4],
                "reward": CLEAN.reward[:, :4],
            },
            "may only lack data",
        ),
        ({"coupling": np.eye(6)}, "no edges"),
        ({"known_pairs": None}, "`known_pairs` is missing"),
        ({"known_pairs": np.ones((6, 6))}, "but not all"),
    ],
)
def test_arrays_that_cannot_decide_are_inconclusive(changes, reason):
    result = probe(replace(CLEAN, **changes))
    assert result.verdict == "inconclusive"
    assert reason in result.reason


def test_a_monolithic_latent_with_too_little_to_draw_a_graph_is_inconclusive():
    assert "Too few moves" in probe(linear(steps=6, dimensions=2)).reason
    discrete = np.eye(8)[np.random.default_rng(0).integers(8, size=(32, 40))]
    assert (
        "distinct values (8)"
        in probe(
            replace(CLEAN, coupling=None, known_pairs=None, latent=discrete, value=discrete[..., 0])
        ).reason
    )


def test_a_constant_reward_leaves_alignment_undecided():
    result = probe(replace(linear(), reward=np.ones((32, 40))))
    assert result.c1.monte_carlo is result.c2b.passed is None


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda name, array: (name.upper(), array),
        lambda name, array: (name.replace("_", "-").removesuffix("s").title() + "s", array),
        lambda name, array: (name, array[..., None]),
        lambda name, array: (name, array.astype(np.float16)),
        lambda name, array: (name, np.asfortranarray(array.astype(">f4"))),
        lambda name, array: (name, array if "pair" in name else (1e4 * array).astype(np.int32)),
    ],
    ids=["upper case", "plural", "trailing axis", "float16", "big-endian Fortran", "integers"],
)
def test_other_ways_to_save_give_the_same_result(file_of, rewrite):
    result = probe(load(file_of(dict(rewrite(*each) for each in ARRAYS.items()))))
    assert result.verdict == "redundant"
    assert result.c1.r2 == pytest.approx(1, abs=1e-5)
    assert result.c2a.gap == pytest.approx(1 - 1 / np.log2(6))


def test_nested_rollouts_survive_a_file(tmp_path):
    save(tmp_path / "saved.npz", entities())
    assert {"count5_latent", "flat_count6_value"} <= set(np.load(tmp_path / "saved.npz").files)
    assert probe(load(tmp_path / "saved.npz")) == probe(entities())


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"z": 1, "value": 1}, "`latent` is missing.*found value, z"),
        ({**ARRAYS, "count5_latent": 1}, "`count5_value` is missing"),
        ({**ARRAYS, "Values": 1}, "`value` and `Values` both mean"),
        ({**ARRAYS, "lenght": 1}, "call it `length`"),
        ({**ARRAYS, "dones": np.eye(32, 40)}, "`dones` changes within an episode"),
    ],
)
def test_files_with_the_wrong_arrays_are_refused(file_of, arrays, message):
    with pytest.raises(LevergateError, match=rf"rollouts\.npz: .*{message}"):
        load(file_of(arrays))


def test_nothing_is_unpickled(file_of, tmp_path):
    class Marker:
        def __reduce__(self):
            return (tmp_path / "unpickled").touch, ()

    objects = np.array([Marker()])
    assert load(file_of({**ARRAYS, "info": objects})).notes == ("Arrays not read: info.",)
    with pytest.raises(LevergateError, match="`latent` holds pickled objects"):
        load(file_of({**ARRAYS, "latent": objects}))
    assert not (tmp_path / "unpickled").exists()


def test_a_file_past_the_limit_is_refused_unread(file_of, monkeypatch):
    monkeypatch.setattr(archive, "MAX_BYTES", 1000)
    with pytest.raises(LevergateError, match="limit"):
        load(file_of(ARRAYS))


def test_a_header_that_promises_more_than_it_holds_is_refused(tmp_path):
    header = io.BytesIO()
    fields = {"descr": "<f8", "fortran_order": False, "shape": (10**6,) * 3}
    np.lib.format.write_array_header_1_0(header, fields)
    with zipfile.ZipFile(tmp_path / "hollow.npz", "w") as file:
        file.writestr("latent.npy", header.getvalue())
    with pytest.raises(LevergateError, match="cut short"):
        load(tmp_path / "hollow.npz")


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(st.booleans(), st.booleans(), st.integers(0, 10**6), st.integers(1, 255))
def test_a_damaged_file_is_refused_or_read_right(tmp_path_factory, packed, cut, place, flip):
    arrays = every(lambda array: array[:2, :2])
    (np.savez_compressed if packed else np.savez)(written := io.BytesIO(), **arrays)
    content = bytearray(written.getvalue())
    content[place % len(content)] ^= flip
    path = tmp_path_factory.getbasetemp() / "damaged.npz"
    path.write_bytes(content[: place % len(content)] if cut else content)
    try:
        loaded = load(path)
    except LevergateError:
        return
    assert all(np.array_equal(getattr(loaded, name), each) for name, each in arrays.items())
