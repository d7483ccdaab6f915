"""python -m bench.chaos [--messages N ...]. Exits 1 if a promise was broken."""

import argparse
import asyncio
import statistics
import sys
import tempfile
import time
from pathlib import Path

from bench.chaos.run import Size, run_chaos

_CASES_SHOWN = 5


def main():
    parser = argparse.ArgumentParser(prog="python -m bench.chaos")
    for name, default in vars(Size()).items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--modules", action="store_true", help="a Redis with JSON and Search")
    parser.add_argument("--logs", type=Path, help="a file for the replicas' logs")
    options = parser.parse_args()
    size, began = Size(**{name: vars(options)[name] for name in vars(Size())}), time.monotonic()

    def progress(line):
        print(f"{time.monotonic() - began:5.0f} s  {line}", file=sys.stderr)

    # A child that a killed Redis had forked may still be writing there.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        report = asyncio.run(
            run_chaos(
                Path(folder), size, seed=options.seed, modules=options.modules, progress=progress
            )
        )
    if options.logs:
        options.logs.write_text("\n".join(report.logs))
    print(f"{size}, seed {options.seed}, {time.monotonic() - began:.0f} s\n")
    for name, count in sorted(report.happened.items()):
        print(f"{count:6,}  {name}")
    if waits := report.resumed_after:
        median, longest = statistics.median(waits), max(waits)
        print(
            f"\nFrom a kill to the last waiting answer: median {median:.1f} s, max {longest:.1f} s"
        )
    print()
    for offence, cases in report.offences.items():
        print(f"{len(cases):6,}  {offence}", *cases[:_CASES_SHOWN], sep="\n          ")
    return any(report.offences.values())


sys.exit(main())
