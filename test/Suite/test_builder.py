"""Tests the kernel builder."""

import textwrap
import unittest

from training.kernel import InvalidVariantError, Kernel, Style
from training.values import I32


class BuilderTest(unittest.TestCase):
    def assert_body(self, kernel, expected):
        self.assertEqual("\n".join(kernel.finish()), textwrap.dedent(expected).strip())

    def test_regions_carry_only_the_variables_that_they_assign(self):
        k = Kernel(Style(fastmath=""))
        (n,) = k.sizes("n")
        x = k.buffer(n)
        total, bound = k.variable(0), k.variable(2)
        for i in k.loop(0, n):
            value = x[i]
            with k.when(bound > value):
                total.add(value)
        x[0] = total * bound
        self.assert_body(
            k,
            """
            %0 = arith.constant 0.00000000e+00 : f32
            %1 = arith.constant 2.00000000e+00 : f32
            %2 = arith.constant 0 : index
            %3 = arith.constant 1 : index
            %4 = scf.for %5 = %2 to %n step %3 iter_args(%6 = %0) -> (f32) {
              %7 = memref.load %buffer1[%5] : memref<?xf32>
              %8 = arith.cmpf ogt, %1, %7 : f32
              %9 = scf.if %8 -> (f32) {
                %10 = arith.addf %6, %7 : f32
                scf.yield %10 : f32
              } else {
                scf.yield %6 : f32
              }
              scf.yield %9 : f32
            }
            %11 = arith.mulf %4, %1 : f32
            memref.store %11, %buffer1[%2] : memref<?xf32>
            """,
        )

    def test_flat_buffers_compute_offsets_in_the_index_type(self):
        k = Kernel(Style(flat=True, index_type=I32))
        rows, columns = k.sizes("rows columns")
        k.buffer(rows, columns)[k.thread_id("x"), 0] = 1
        self.assert_body(
            k,
            """
            %0 = gpu.thread_id x
            %1 = arith.index_cast %0 : index to i32
            %2 = arith.constant 1.00000000e+00 : f32
            %3 = arith.muli %1, %columns : i32
            %4 = arith.index_cast %3 : i32 to index
            memref.store %2, %buffer2[%4] : memref<?xf32>
            """,
        )

    def test_an_unrolled_loop_has_a_remainder_only_if_it_may_need_one(self):
        for stop, loops, stores in ((8, 1, 4), (9, 2, 5)):
            k = Kernel(Style())
            x = k.buffer(stop)
            for i in k.loop(0, stop, unroll=4):
                x[i] = 0
            text = "\n".join(k.finish())
            self.assertEqual((text.count("scf.for"), text.count("memref.store")), (loops, stores))

    def test_one_kernel_describes_its_launch_for_any_problem(self):
        k = Kernel(Style())
        (n,) = k.sizes("n")
        k.buffer(n + 1, 2, type=I32, min=0, max=n - 1)
        k.require_multiple(n, 4)
        k.launch([2, n.ceil_div(64)], [64])
        self.assertEqual(
            k.describe_launch({"n": 132}),
            {
                "grid": [2, 3, 1],
                "block": [64, 1, 1],
                "args": [132, {"shape": [133, 2], "fill": {"min": 0, "max": 131}}],
            },
        )
        self.assertIsNone(k.describe_launch({"n": 130}))
        self.assertIsNone(k.describe_launch({"n": 64 * 65536}))

    def test_a_given_problem_makes_shapes_static(self):
        k = Kernel(Style(), {"n": 5})
        (n,) = k.sizes("n")
        self.assertEqual(k.buffer(n, n + 2).type, "memref<5x7xf32>")

    def test_variants_beyond_the_hardware_are_rejected(self):
        with self.assertRaises(InvalidVariantError):
            Kernel(Style()).launch([1], [64, 32])
        with self.assertRaises(InvalidVariantError):
            Kernel(Style()).shared(12 * 1024 + 1)

    def test_mistakes_are_caught_while_building(self):
        k = Kernel(Style())
        x, thread = k.buffer(4), k.thread_id("x")
        with self.assertRaisesRegex(TypeError, "expected f32, but .* is index"):
            x[0] + thread
        with self.assertRaisesRegex(TypeError, "has 1 dimensions"):
            x[0, 0]
        with self.assertRaisesRegex(TypeError, "use Kernel.when"):
            bool(thread < 1)
        k.launch([thread], [1])
        with self.assertRaisesRegex(ValueError, "must follow from the problem"):
            k.describe_launch({})
