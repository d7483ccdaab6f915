"""Shows that each guard has a test which fails without it.

python -m bench.guards [WORD] removes the guards one at a time, on a copy of the tree, and runs
that guard's test. With WORD, only those whose name has it. guards.toml lists them.
"""

import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
GUARDS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
_COPIED = ("agent", "bench", "bot", "kb", "tests", "tools")
_TESTS_FAILED = 1  # pytest's other statuses mean that the tests did not run


def run_tests(tree, *tests):
    command = [sys.executable, "-B", "-m", "pytest", "-q", "-x", "-p", "no:cacheprovider", *tests]
    return subprocess.run(command, cwd=tree, capture_output=True, text=True)


def is_missed(tree, guard):
    file = tree / guard["file"]
    source = file.read_text("utf-8")
    file.write_text(source.replace(guard["code"], guard["without"]), "utf-8")
    try:
        result = run_tests(tree, guard["test"])
        return result.returncode == _TESTS_FAILED and "\nFAILED " in result.stdout
    finally:
        file.write_text(source, "utf-8")


def main(word=""):
    guards = {name: guard for name, guard in GUARDS.items() if word in name}
    if not guards:
        sys.exit(__doc__)  # With no tests named, pytest would run them all.
    with tempfile.TemporaryDirectory() as folder:
        tree = Path(folder)
        shutil.copy(ROOT / "pyproject.toml", tree)
        for name in _COPIED:
            shutil.copytree(ROOT / name, tree / name)
        if (intact := run_tests(tree, *{guard["test"] for guard in guards.values()})).returncode:
            sys.exit(f"{intact.stdout}{intact.stderr}\nThese must pass with the guards in place.")
        missed = 0
        for name, guard in guards.items():
            missed += (fails := is_missed(tree, guard))
            print(f"{'fails' if fails else 'STILL PASSES':12}  {name}", flush=True)
    print(f"{missed} of {len(guards)} guards have a test that fails without them")
    return missed != len(guards)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
