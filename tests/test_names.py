"""A search for a class finds one class."""

import ast
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_each_class_name_is_used_once():
    files = defaultdict(list)
    for package in ("bot", "agent", "tools", "kb"):
        for path in (ROOT / package).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text("utf-8"))):
                if isinstance(node, ast.ClassDef):
                    files[node.name.lstrip("_")].append(str(path.relative_to(ROOT)))
    assert "Ledger" in files
    assert {name: paths for name, paths in files.items() if len(paths) > 1} == {}
