"""Prints the time of each prediction on standard input, over that of the first."""

import json
import sys

times = [json.loads(line)["time_us"] for line in sys.stdin]
for time in times:
    print(f"{time / times[0]:.1f}")
