"""Prints the counts of the launches that a test file gives in its `// LAUNCH:` lines.

A line holds a kernel's name and the rest of a launch; grid and block default to one thread.
"""

import json
import pathlib
import re
import subprocess
import sys

SHOWN = [
    "flops",
    "global_load_bytes",
    "global_store_bytes",
    "shared_load_bytes",
    "shared_store_bytes",
    "private_load_bytes",
    "private_store_bytes",
]

path = sys.argv[1]
launches = [
    {"kernel": kernel, "grid": [1], "block": [1], **json.loads(rest or "{}")}
    for kernel, rest in re.findall(r"// LAUNCH: (\S+) ?(.*)", pathlib.Path(path).read_text())
]
output = subprocess.run(
    ["tilecast", "predict", path, "--launches=-", "--format=json", *sys.argv[2:]],
    input="".join(json.dumps(launch) + "\n" for launch in launches),
    stdout=subprocess.PIPE,
    text=True,
    check=True,
).stdout
for result in map(json.loads, output.splitlines()):
    if result["status"] == "unbound":
        print(f"{result['kernel']}: unbound: {result['reason']}")
        continue
    words = ["exact" if result["exact"] else "inexact"]
    words += [f"{name}={result['counts'][name]}" for name in SHOWN if result["counts"][name]]
    words += [f"?{name}" for name in result["unknowns"]]
    print(f"{result['kernel']}: {' '.join(words)};")
