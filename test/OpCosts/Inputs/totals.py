"""Prints a line for each kernel that `tilecast analyze --format=json` describes.

A line has the kernel's name, its certainty, and each total that is not zero. Cycles are left
out, because they come from a table and not from the IR.
"""

import json
import sys

for line in sys.stdin:
    kernel = json.loads(line)
    totals = kernel.get("counts", kernel["totals"])
    fields = [f"{name}={total}" for name, total in totals.items() if total and name != "cycles"]
    print(f"{kernel['kernel']}:", kernel["certainty"], *fields)
