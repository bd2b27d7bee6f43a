#!/usr/bin/env python
"""Django's own commands. An installed irmaboard has them as `irmaboard manage`."""

import sys

from irmaboard.cli import main

if __name__ == "__main__":
    main(["manage", *sys.argv[1:]])
