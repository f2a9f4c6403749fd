"""Prints one module that has the affine maps and the functions of all the printed modules given."""

import re
import sys
from pathlib import Path


def main() -> None:
    text = "".join(Path(path).read_text() for path in sys.argv[1:])
    for pattern in (r"^#.*?$", r"^  func\.func .*?^  }$"):
        print("\n".join(re.findall(pattern, text, re.MULTILINE | re.DOTALL)))


if __name__ == "__main__":
    main()
