"""Deskhand's command line, in a process whose clock is SECONDS wrong.

python -m bench.chaos.skewed SECONDS serve ...
"""

import runpy
import sys
import time

import time_machine

if __name__ == "__main__":
    with time_machine.travel(time.time() + float(sys.argv.pop(1))):
        runpy.run_module("bot", run_name="__main__")
