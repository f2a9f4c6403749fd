"""Checks that the results of `tilecast select --explain --format=json` add up."""

import json
import math
import sys

results = [json.loads(line) for line in sys.stdin]
by_line = {result["line"]: result for result in results}
assert [result["op"] for result in results if result["function"] == "layer"] == [
    "linalg.fill",
    "linalg.matmul",
    "linalg.add",
]

for result in results:
    assert result["status"] == "selected"
    if "fused_into" in result:
        anchor = by_line[result["fused_into"]["line"]]
        assert result["op"] in anchor["fused"]
        assert result["launches"] == anchor["launches"]
        continue

    winner, *losers = result["ranking"]
    assert "reason" not in winner
    assert all(loser["reason"] for loser in losers)
    assert math.isclose(winner["time_us"], sum(each["time_us"] for each in result["launches"]))
    for launch in result["launches"]:
        resources = launch["resources_us"]
        assert resources[launch["bottleneck"]] == max(resources.values())
        assert launch["occupancy"]["blocks_per_core"] >= 1

    # Each legal candidate is accounted for once.
    legal = [each for each in result["rejected"] if each["cause"] in ("screened", "slower")]
    assert result["candidates"] == len(result["ranking"]) + sum(each["count"] for each in legal)
    assert all(each["reason"] and each["example"]["block"] for each in result["rejected"])
    for fusion in result["fusions"]:
        pays = "reason" not in fusion and fusion["fused_us"] <= fusion["apart_us"]
        assert fusion["fused"] == pays
