#!/usr/bin/env python3
"""Generates, compiles and times the training suite. See docs/training-suite.md."""

import sys

from training.cli import main

if __name__ == "__main__":
    sys.exit(main())
