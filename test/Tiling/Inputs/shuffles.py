"""Prints a chain of ops, each of which reads the one before through divisions."""

import sys

T = "tensor<9x9xf32>"
count = int(sys.argv[1])
print("#from = affine_map<(i, j) -> ((2 * i + j) mod 9, (i + 5 * j) floordiv 6)>")
print("#to = affine_map<(i, j) -> (i, j)>")
print(f"func.func @f(%x0: {T}) -> {T} {{")
for i in range(count):
    print(f"""  %x{i + 1} = linalg.generic {{
      indexing_maps = [#from, #to], iterator_types = ["parallel", "parallel"]}}
      ins(%x{i} : {T}) outs(%x0 : {T}) {{
  ^bb0(%x: f32, %unused: f32):
    linalg.yield %x : f32
  }} -> {T}""")
print(f"  return %x{count} : {T}\n}}")
