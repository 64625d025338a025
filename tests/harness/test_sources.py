import ast
import subprocess
import sys

import pytest

from levergate.sources import canonical, digest

CODE = """
class A(B, metaclass=M):
    def f(self, x: int = 0, *, y=None) -> str:
        return f"{x:>{y}} and {x!r:3} é" + "z"
"""


def code_digest(text):
    return digest(canonical(ast.parse(text)))


def test_comments_docstrings_and_formatting_do_not_count():
    assert code_digest('def f(x):\n    """Doc."""\n    return (x +\n  "a")  # why') == code_digest(
        "def f(x): return x + 'a'"
    )


@pytest.mark.parametrize("other", ["x = 1.0", "x = True", "x = '1'", "y = 1", "x = 0", "x = None"])
def test_any_other_value_or_name_does(other):
    assert code_digest("x = 1") != code_digest(other)


def test_the_digest_is_the_same_in_every_version_of_python():
    # Taken on 3.11 and on 3.12, whose syntax trees differ for this code. Records depend on it.
    assert code_digest(CODE) == "f40511156ed1e5935f920a0d8b8870f4"


def test_the_harness_imports_no_jax_and_no_agent():
    program = """
import pkgutil, sys, levergate
for module in pkgutil.walk_packages(levergate.__path__, "levergate."):
    if module.name != "levergate.__main__":
        __import__(module.name)
print(sorted({"jax", "flax", "worldmodels", "levers"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"
