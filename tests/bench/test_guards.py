"""The list of guards keeps up with the code."""

import pytest

from bench.guards import GUARDS, ROOT


@pytest.mark.parametrize("name", GUARDS)
def test_a_guard_names_code_and_a_test_that_exist(name):
    guard = GUARDS[name]
    assert (ROOT / guard["file"]).read_text("utf-8").count(guard["code"]) == 1
    file, _, test = guard["test"].partition("::")
    assert f"def {test.partition('[')[0]}" in (ROOT / file).read_text("utf-8")
