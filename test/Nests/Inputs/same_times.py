"""Checks that each selected time is that of a predicted launch, times its count of repeats."""

import json
import math
import sys
from pathlib import Path


def read_times(path: str) -> list[float]:
    return [json.loads(line)["time_us"] for line in Path(path).read_text().splitlines()]


def main() -> None:
    times = zip(read_times(sys.argv[1]), read_times(sys.argv[2]), sys.argv[3:], strict=True)
    for selected, predicted, repeats in times:
        if not math.isclose(selected, predicted * int(repeats), rel_tol=0.03):
            sys.exit(f"selected with {selected} us, but predicted {repeats} x {predicted} us")


if __name__ == "__main__":
    main()
