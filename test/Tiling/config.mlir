// RUN: tilecast-opt %s | tilecast-opt | FileCheck %s

// CHECK-LABEL: @version_is_added
// CHECK-SAME: #tilecast.config<version = 1, block = [64]>
func.func private @version_is_added() attributes {a = #tilecast.config<block = [64]>}

// CHECK-LABEL: @fields_print_in_one_order
// CHECK-SAME: #tilecast.config<version = 1, block = [128, 64, 16], warp = [32, 64, 16], thread = [8, 8, 16], vector = 2, stages = 1>
func.func private @fields_print_in_one_order() attributes {
  a = #tilecast.config<stages = 1, thread = [8, 8, 16], vector = 2, version = 1,
                       block = [128, 64, 16], warp = [32, 64, 16]>}
