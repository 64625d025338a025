import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from levergate import LevergateError
from levergate.registry.journal import Journal

quick = settings(max_examples=25, derandomize=True, deadline=None)
additions = st.lists(st.tuples(st.sampled_from("abc"), st.text(max_size=20)), max_size=5)


def journal(folder, lines=None):
    path = folder / "registry.jsonl"
    if lines is not None:
        path.write_bytes("".join(lines).encode())
    return Journal(path, folder / "lock")


def extended(folder, lines, added):
    kept = journal(folder, lines)
    for name, reason in added:
        kept.append((name, "laptop"), "amend", reason=reason)
    return kept.path.read_text().splitlines(keepends=True)


def reasons(kept):
    return {name: [it["reason"] for it in chain] for (name, _), chain in kept.chains.items()}


@quick
@given(additions, additions, additions, st.integers())
def test_the_union_of_two_branches_in_any_order_holds_every_entry_once(
    tmp_path_factory, shared, left, right, seed
):
    folder = tmp_path_factory.mktemp("union")
    base = extended(folder, [], shared)
    union = extended(folder, base, left) + extended(folder, base, right)
    random.Random(seed).shuffle(union)
    expected = {}
    for name, reason in (*shared, *left, *right):
        expected.setdefault(name, []).append(reason)
    assert reasons(journal(folder, union)) == expected


@quick
@given(st.floats(0, 0.999), st.sampled_from('07a"{'))
def test_no_character_can_be_changed_unnoticed(tmp_path_factory, share, other):
    folder = tmp_path_factory.mktemp("edit")
    text = "".join(extended(folder, [], [("a", "one"), ("a", "two")]))
    places = [place for place, it in enumerate(text) if it not in (other, " ", "\n")]
    place = places[int(share * len(places))]
    with pytest.raises(LevergateError, match=r"registry\.jsonl is damaged \(line \d"):
        _ = journal(folder, [text[:place], other, text[place + 1 :]]).chains


def test_a_removed_entry_and_a_merge_conflict_are_named(tmp_path):
    lines = extended(tmp_path, [], [("a", "one"), ("b", "other"), ("a", "two")])
    with pytest.raises(LevergateError, match="line 2: an earlier entry for a has been removed"):
        _ = journal(tmp_path, lines[1:]).chains
    with pytest.raises(LevergateError, match=r"line 1: a merge conflict.*keep every entry"):
        _ = journal(tmp_path, ["<<<<<<< HEAD\n", *lines]).chains


def test_an_editors_line_endings_mark_and_blank_lines_change_nothing(tmp_path):
    lines = extended(tmp_path, [], [("a", "één"), ("a", "two")])
    saved = ["\ufeff", lines[0].replace("\n", "\r\n\r\n"), lines[1].rstrip()]
    extended(tmp_path, saved, [("a", "three")])
    assert reasons(journal(tmp_path)) == {"a": ["één", "two", "three"]}
