import importlib.util
import sys

import pytest

from levergate.reach import Reach

USES = {
    "a constant": "BY = {}\ndef test(): return BY",
    "a computed constant": "import math\nBY = math.sqrt({})\ndef test(): return BY",
    "a table": "import numpy\nBY = dict(a=[numpy.array([{}])])\ndef test(): return BY['a']",
    "a default": "BY = {}\ndef by(x=BY): return x\ndef test(): return by()",
    "a helper's helper": "def a(): return {}\ndef b(): return a() + b()\ndef test(): return b()",
    "a lambda": "by = [lambda: {}]\ndef test(): return by[0]()",
    "a closure": "def make(x): return lambda: x\nby = make({})\ndef test(): return by()",
    "a partial": "import functools\nby = functools.partial(max, {})\ndef test(): return by(0)",
    "a cached helper": "import functools\n@functools.cache\ndef by(): return {}\ndef test(): by()",
    "an attribute": "class A:\n def __init__(s, x): s.x = x\na = A({})\ndef test(): return a.x",
    "a static method": "class A:\n @staticmethod\n def by(): return {}\ndef test(): A.by()",
    "a base class": "class A: BY = {}\nclass B(A):\n def test(s): s.BY\ntest = B().test",
    "a class method": "B = {}\nclass A:\n @classmethod\n def by(c): return B\ndef test(): A.by()",
    "a cached property": "import functools\nclass A:\n @functools.cached_property\n"
    " def by(s): return {}\ndef test(): A().by",
    "a named tuple": "import typing\nclass A(typing.NamedTuple):\n def by(s): return {}\na = A()\n"
    "def test(): a.by()",
    "a slot": "class A: __slots__ = ['x']\na = A()\na.x = {}\ndef test(): a.x",
    "a factory": "import collections\nby = collections.defaultdict(lambda: {})\ndef test(): by[0]",
    "an attribute set later": "class A: pass\nA.test_margin = {}\ndef test(): A.test_margin",
    "a comprehension": "BY = {}\ndef test(): return [BY for _ in 'ab']",
    "a library's function": "import math\nf = [math.sin, math.cos][{} - 1]\ndef test(): f(1)",
    "a decorator": "import functools\ndef skip(f):\n @functools.wraps(f)\n def g(): return {}\n"
    " return g\n@skip\ndef test(): pass",
}


def parts(path, text):
    path.write_text(text)
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = sys.modules[path.stem] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
        reach = Reach(path)
        reach.add("test", module.test)
    finally:
        del sys.modules[path.stem]
    return reach.parts


@pytest.mark.parametrize("use", USES)
def test_whatever_a_test_uses_counts_but_not_its_files_name_or_layout(tmp_path, use):
    text = USES[use]
    one = parts(tmp_path / "gate_one.py", text.format(1))
    assert one == parts(tmp_path / "gate_moved.py", f"# A note\nUNUSED = 3\n\n{text.format('(1)')}")
    assert one != parts(tmp_path / "gate_two.py", text.format(2))
