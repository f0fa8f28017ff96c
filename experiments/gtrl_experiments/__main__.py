"""`python -m gtrl_experiments` is the `gtrl` command."""

import sys

from gtrl_experiments.cli import main

if __name__ == "__main__":
    sys.exit(main())
