// RUN: %counts %s --allow-unregistered-dialect | FileCheck %s

gpu.module @m {
  // Half of the 10 threads that pass the known part of the condition.
  // LAUNCH: branch_on_data {"block": [32]}
  // CHECK: branch_on_data: inexact flops=5 ?branch0.taken;
  // LAUNCH: branch_on_data {"block": [32], "bindings": {"branch0.taken": 0.2}}
  // CHECK: branch_on_data: inexact flops=2;
  // LAUNCH: branch_on_data {"block": [32], "bindings": {"branch0.taken": 1}}
  // CHECK: branch_on_data: exact flops=10;
  gpu.func @branch_on_data(%x: f32, %limit: f32) kernel {
    %c10 = arith.constant 10 : index
    %t = gpu.thread_id x
    %inside = arith.cmpi slt, %t, %c10 : index
    %large = arith.cmpf ogt, %x, %limit : f32
    %both = arith.andi %inside, %large : i1
    scf.if %both {
      %y = arith.addf %x, %x : f32
    }
    gpu.return
  }

  // A hint replaces the default, and is still a guess: 4 threads * 25 * 0.1.
  // LAUNCH: hints {"block": [4]}
  // CHECK: hints: inexact flops=10 global_load_bytes=16 ?branch0.taken ?loop0.trips;
  gpu.func @hints(%lengths: memref<4xi32>, %x: f32) kernel {
    %c0 = arith.constant 0 : i32
    %c1 = arith.constant 1 : i32
    %t = gpu.thread_id x
    %n = memref.load %lengths[%t] : memref<4xi32>
    scf.for %i = %c0 to %n step %c1 : i32 {
      %rare = arith.cmpf uno, %x, %x : f32
      scf.if %rare {
        %y = arith.addf %x, %x : f32
      } {tilecast.expected_taken = 0.1}
    } {tilecast.expected_trips = 25}
    gpu.return
  }

  // LAUNCH: size_behind_argument {"args": [{"shape": [4], "values": [0, 0, 37]}]}
  // CHECK: size_behind_argument: exact flops=37 global_load_bytes=4;
  // LAUNCH: size_behind_argument
  // CHECK: size_behind_argument: inexact {{.*}}?arg0.at8;
  gpu.func @size_behind_argument(%header: memref<4xi32>, %x: f32) kernel {
    %c2 = arith.constant 2 : index
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %n = memref.load %header[%c2] : memref<4xi32>
    scf.for %i = %zero to %n step %one : i32 {
      %y = arith.addf %x, %x : f32
    }
    gpu.return
  }

  // Another thread may have stored there first, so the given value is no fact.
  // LAUNCH: size_that_is_overwritten {"args": [{"shape": [], "values": [37]}]}
  // CHECK: size_that_is_overwritten: inexact {{.*}}?loop0.trips;
  gpu.func @size_that_is_overwritten(%size: memref<i32>, %x: f32) kernel {
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %n = memref.load %size[] : memref<i32>
    scf.for %i = %zero to %n step %one : i32 {
      %y = arith.addf %x, %x : f32
    }
    memref.store %zero, %size[] : memref<i32>
    gpu.return
  }

  // The length of a range is known even if its start is not.
  // LAUNCH: fixed_length {"block": [2]}
  // CHECK: fixed_length: exact flops=8
  gpu.func @fixed_length(%starts: memref<2xi32>, %x: f32) kernel {
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %t = gpu.thread_id x
    %loaded = memref.load %starts[%t] : memref<2xi32>
    %start = arith.index_cast %loaded : i32 to index
    %end = arith.addi %start, %c4 : index
    scf.for %i = %start to %end step %c1 {
      %y = arith.addf %x, %x : f32
    }
    gpu.return
  }

  // An unknown op matters only if it runs.
  // LAUNCH: unknown_op {"args": [1]}
  // CHECK: unknown_op: inexact ?op.other.thing;
  // LAUNCH: unknown_op {"args": [0]}
  // CHECK: unknown_op: exact;
  gpu.func @unknown_op(%runs: i1) kernel {
    scf.if %runs {
      "other.thing"() : () -> ()
    }
    gpu.return
  }

  func.func @repeat(%n: index, %x: f32) -> index {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    scf.for %i = %c0 to %n step %c1 {
      %y = arith.addf %x, %x : f32
    }
    %twice = arith.addi %n, %n : index
    return %twice : index
  }

  // Each call has its own arguments: 5, and then 10.
  // LAUNCH: calls {"args": [5]}
  // CHECK: calls: exact flops=15;
  gpu.func @calls(%n: index, %x: f32) kernel {
    %m = func.call @repeat(%n, %x) : (index, f32) -> index
    %k = func.call @repeat(%m, %x) : (index, f32) -> index
    gpu.return
  }

  func.func private @elsewhere()
  func.func @again() {
    func.call @elsewhere() : () -> ()
    func.call @again() : () -> ()
    return
  }

  // LAUNCH: recursion
  // CHECK: recursion: inexact ?call.elsewhere ?recursion.again;
  gpu.func @recursion() kernel {
    func.call @again() : () -> ()
    gpu.return
  }
}

gpu.module @loaded {
  func.func @repeat(%n: i32, %x: f32) {
    %c0 = arith.constant 0 : i32
    %c1 = arith.constant 1 : i32
    scf.for %i = %c0 to %n step %c1 : i32 {
      %y = arith.addf %x, %x : f32
    }
    return
  }

  // The stored address may be that of the size.
  // LAUNCH: store_to_anywhere {"args": [{"values": [50]}]}
  // CHECK: store_to_anywhere: inexact {{.*}}?loop0.trips
  gpu.func @store_to_anywhere(%size: memref<i32>, %slot: memref<memref<i32>>, %x: f32) kernel {
    %c3 = arith.constant 3 : i32
    %somewhere = memref.load %slot[] : memref<memref<i32>>
    memref.store %c3, %somewhere[] : memref<i32>
    %n = memref.load %size[] : memref<i32>
    func.call @repeat(%n, %x) : (i32, f32) -> ()
    gpu.return
  }

  // The buffer that is not chosen tells nothing of the one that is.
  // LAUNCH: other_buffer {"args": [{"values": [50]}, null, 0]}
  // CHECK: other_buffer: inexact {{.*}}?loop0.trips
  gpu.func @other_buffer(%size: memref<i32>, %slot: memref<memref<i32>>, %c: i1, %x: f32) kernel {
    %somewhere = memref.load %slot[] : memref<memref<i32>>
    %chosen = arith.select %c, %size, %somewhere : memref<i32>
    %n = memref.load %chosen[] : memref<i32>
    func.call @repeat(%n, %x) : (i32, f32) -> ()
    gpu.return
  }

  // Two elements share a byte, so an offset in bytes names neither.
  // LAUNCH: half_bytes {"args": [{"values": [2, 5]}]}
  // CHECK: half_bytes: inexact {{.*}}?loop0.trips;
  gpu.func @half_bytes(%sizes: memref<4xi4>, %x: f32) kernel {
    %c1 = arith.constant 1 : index
    %nibble = memref.load %sizes[%c1] : memref<4xi4>
    %n = arith.extui %nibble : i4 to i32
    func.call @repeat(%n, %x) : (i32, f32) -> ()
    gpu.return
  }

  // After an i64 and an i8, the field is aligned to byte 12.
  // LAUNCH: field {"bindings": {"arg0.at12": 6}}
  // CHECK: field: exact flops=6
  gpu.func @field(%p: !llvm.ptr, %x: f32) kernel {
    %at = llvm.getelementptr %p[0, 2] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<(i64, i8, i32)>
    %n = llvm.load %at : !llvm.ptr -> i32
    func.call @repeat(%n, %x) : (i32, f32) -> ()
    gpu.return
  }

  // LAUNCH: hint_for_loaded_size
  // CHECK: hint_for_loaded_size: inexact flops=200
  gpu.func @hint_for_loaded_size(%size: memref<index>, %x: f32) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %n = memref.load %size[] : memref<index>
    scf.for %i = %c0 to %n step %c1 {
      %y = arith.addf %x, %x : f32
    } {tilecast.expected_trips = 200 : ui8}
    gpu.return
  }

  // LAUNCH: unknown_branch
  // CHECK: unknown_branch: inexact ?op.other.jump;
  gpu.func @unknown_branch() kernel {
    "other.jump"()[^next] : () -> ()
  ^next:
    gpu.return
  }

  // LAUNCH: nested_mapping {"block": [4, 8]}
  // CHECK: nested_mapping: inexact flops=32 ?nested_mapping;
  gpu.func @nested_mapping(%x: f32) kernel {
    scf.forall (%i) in (8) {
      scf.forall (%j) in (4) {
        %y = arith.addf %x, %x : f32
      } {mapping = [#gpu.thread<x>]}
    } {mapping = [#gpu.thread<y>]}
    gpu.return
  }
}
