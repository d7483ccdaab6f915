"""`python -m bot` is the `deskhand` command."""

import sys
from pathlib import Path

if __name__ == "__main__":
    # Python puts the current folder first, where a shop's tools.py would hide our own package.
    if Path(sys.path[0], "tools.py").is_file():
        del sys.path[0]

    from bot.cli import main

    main()
