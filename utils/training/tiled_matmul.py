"""Makes Tilecast generate matmul kernels, for the training data and for the benchmark."""

import argparse
import hashlib
import json
import os
import shutil
import subprocess
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from .kernel import Json
from .measurements import SuiteError, write_atomically

FAMILY = "tiled_matmul"

# No model may be fitted on these.
BENCHMARK_SHAPES = """
    128x128x128 512x512x512 1024x1024x1024 1000x1500x768 2048x2048x2048 4096x4096x4096
    16x4096x4096 128x3072x768 8192x256x512 256x256x8192 3072x3072x128 1536x2304x1024
    64x11008x4096 5000x704x2048
"""


def name_config(config: Json) -> str:
    """Returns the block and thread tiles, as in `64x64x16_8x8x16`."""
    return "_".join("x".join(map(str, config[tile])) for tile in ("block", "thread"))


@dataclass(frozen=True)
class Matmul:
    """`c = a * b`, named as in `512x256x64`, or `c += a * b`, as in `512x256x64_add`."""

    name: str

    def get_shapes(self) -> list[list[int]]:
        m, n, k = map(int, self.name.removesuffix("_add").split("x"))
        return [[m, k], [k, n], [m, n]]

    def write_function(self, config: str = "", name: str = "matmul") -> str:
        a, b, c = (f"memref<{rows}x{columns}xf32>" for rows, columns in self.get_shapes())
        fill = attribute = ""
        if not self.name.endswith("_add"):
            fill = f"%zero = arith.constant 0.0 : f32 linalg.fill ins(%zero : f32) outs(%c : {c})"
        if config:
            block, thread = config.replace("x", ", ").split("_")
            fields = f"block = [{block}], thread = [{thread}]"
            attribute = f"tilecast.config = #tilecast.config<{fields}>"
        return f"""
func.func @{name}(%a: {a}, %b: {b}, %c: {c})
    attributes {{problem = "{self.name}", variant = "{config}"}} {{
  {fill}
  linalg.matmul {{{attribute}}} ins(%a, %b : {a}, {b}) outs(%c : {c})
  return
}}"""


@dataclass
class Tools:
    """The programs of one build, set for one GPU."""

    build: Path
    target: str = "h100"

    @staticmethod
    def add_options(parser: argparse.ArgumentParser) -> None:
        default = Path(__file__).resolve().parents[2] / "build"
        parser.add_argument("--build", type=Path, default=default, help="Tilecast's build")
        parser.add_argument("--target", default="h100", help="the GPU")

    def find(self, tool: str) -> str:
        if found := shutil.which(tool, path=self.build / "bin"):
            return found
        raise SuiteError(f"{self.build / 'bin'} has no {tool}; build it, or give --build")

    def call(self, tool: str, *arguments: str, text: str) -> str:
        command = [self.find(tool), *arguments, "-"]
        done = subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=False)
        if done.returncode:
            raise SuiteError(f"{' '.join(command)} failed")
        return done.stdout

    def select(self, functions: str, *options: str) -> list[Json]:
        options = (f"--target={self.target}", "--format=json", *options)
        output = self.call("tilecast", "select", *options, text=functions)
        return [json.loads(line) for line in output.splitlines()]

    def rank(self, matmul: Matmul, model: str = "") -> dict[str, float]:
        """Returns every legal configuration with its predicted time, in the model's order."""
        (result,) = self.select(matmul.write_function(), f"--model={model}", "--top=0")
        if result["status"] != "selected":
            raise SuiteError(f"{matmul.name} is declined: {result['reason']}")
        return {name_config(each["config"]): each["time_us"] for each in result["ranking"]}

    def apply(self, functions: str) -> str:
        return self.call("tilecast-opt", "--tilecast-apply-tiles", text=functions)

    def compile(self, matmul: Matmul, configs: Sequence[str]) -> str:
        """Returns a bundle. A kernel is compiled again only once its IR has changed."""

        def compile_one(config: str) -> str:
            # Under one name, the cases share a reference, which then runs once.
            function = matmul.write_function(config)
            key = hashlib.sha256((self.target + self.apply(function)).encode()).hexdigest()
            cached = self.build / FAMILY / key
            if not cached.exists():
                options = (f"--target={self.target}", "--emit=bundle")
                bundle = self.call("tilecast", "compile", *options, text=function)
                write_atomically(cached, bundle.encode())
            return cached.read_text()

        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            return "".join(pool.map(compile_one, configs))
