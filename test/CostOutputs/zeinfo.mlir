// RUN: tilecast analyze %s --format=zeinfo 2> %t.warnings | tr -s ' \n' ' ' | FileCheck %s
// RUN: FileCheck %s --check-prefix=WARN --implicit-check-not=warning < %t.warnings
// RUN: echo | tilecast analyze - --format=zeinfo | FileCheck %s --check-prefix=EMPTY

// EMPTY: kernels_cost_info: []
// CHECK: kernels_cost_info:
// WARN: warning: zeinfo has one thread's cycles and bytes alone

gpu.module @m {
  // A load from global memory is 4 cycles, and a store to shared memory 2.
  // CHECK-SAME: - name: "nest" kcm_args_sym:
  // CHECK-SAME:   - argNo: 1 byteOffset: 0 sizeInBytes: 4 isInDirect: false
  // CHECK-SAME:   - argNo: 0 byteOffset: 8 sizeInBytes: 8 isInDirect: true
  // CHECK-SAME: kcm_loop_count_exps:
  // CHECK-SAME:   - factor: 0.25 argsym_index: 0 C: -2
  // CHECK-SAME:   - factor: 0 argsym_index: -1 C: 128
  // CHECK-SAME:   - factor: 1 argsym_index: 1 C: 0
  // CHECK-SAME: Kcm_loop_costs:
  // CHECK-SAME:   - cycle: 4 bytes_loaded: 4 bytes_stored: 0 num_loops: 2
  // CHECK-SAME:   - cycle: 0 bytes_loaded: 0 bytes_stored: 0 num_loops: 1
  // CHECK-SAME:   - cycle: 2 bytes_loaded: 0 bytes_stored: 8 num_loops: 0
  // CHECK-SAME:   - cycle: 1 bytes_loaded: 0 bytes_stored: 0 num_loops: 0
  // WARN: warning: kernel 'nest': loop 0 runs {{.*}} times, which is written as {{.*}}arg1
  // WARN: warning: kernel 'nest': loop 2 runs max(arg0.at8, 0) times, which is written as arg0.at8
  gpu.func @nest(%sizes: memref<4xi32>, %n: i32, %s: memref<f64, 3>, %d: f64, %x: f32) kernel {
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %four = arith.constant 4 : i32
    %eight = arith.constant 8 : i32
    %c2 = arith.constant 2 : index
    %m = memref.load %sizes[%c2] : memref<4xi32>
    scf.for %i = %eight to %n step %four : i32 {
      affine.for %j = 0 to 256 step 2 {
        memref.store %d, %s[] : memref<f64, 3>
      }
    }
    scf.for %i = %zero to %m step %one : i32 {
      %0 = arith.addf %x, %x : f32
    }
    gpu.return
  }

  // CHECK-SAME: - name: "beyond" kcm_loop_count_exps:
  // CHECK-SAME:   - factor: 0 argsym_index: -1 C: 0
  // CHECK-SAME:   - factor: 0 argsym_index: -1 C: 16777217
  // CHECK-SAME:   - factor: 0 argsym_index: -1 C: 0
  // WARN: warning: kernel 'beyond': loop 0 runs {{.*}} times, which is written as unknown and so reads as 0
  // WARN: warning: kernel 'beyond': loop 1 runs 16777217 times, which a reader's float will round
  // WARN: warning: kernel 'beyond': loop 2 runs 140737496743936 times in all, which is written as unknown
  gpu.func @beyond(%from: index, %to: index, %x: f32) kernel {
    affine.for %i = %from to %to {
      %0 = arith.addf %x, %x : f32
    }
    affine.for %i = 0 to 16777217 {
      affine.for %j = 0 to affine_map<(i) -> (i)>(%i) {
        %0 = arith.addf %x, %x : f32
      }
    }
    gpu.return
  }

  // Stores of 16 bytes with the weights 1, 1/2 and 1/4.
  // CHECK-SAME: - name: "branches" kcm_loop_count_exps: [] Kcm_loop_costs:
  // CHECK-SAME:   bytes_loaded: 0 bytes_stored: 28 num_loops: 0
  // WARN: warning: kernel 'branches': nothing marks that branch0.taken is not known
  // WARN: warning: kernel 'branches': the branch count [thread_id.x < arg0] is written as the weight 1
  // WARN: warning: kernel 'branches': the branch count {{.*}}arg1{{.*}} is written as the weight 1/2
  gpu.func @branches(%n: index, %uniform: i1, %a: memref<vector<4xf32>>, %v: vector<4xf32>, %x: f32) kernel {
    %t = gpu.thread_id x
    %divergent = arith.cmpi slt, %t, %n : index
    scf.if %divergent {
      memref.store %v, %a[] : memref<vector<4xf32>>
    }
    scf.if %uniform {
      memref.store %v, %a[] : memref<vector<4xf32>>
    }
    %data = arith.cmpf uno, %x, %x : f32
    scf.if %data {
      memref.store %v, %a[] : memref<vector<4xf32>>
    } {tilecast.expected_taken = 0.25}
    gpu.return
  }

  // CHECK-SAME: - name: "huge"
  // CHECK-SAME:   bytes_loaded: 2147483647
  // WARN: warning: kernel 'huge': the figure 2147483648 is cut
  // WARN: warning: kernel 'huge': the figure 4294967296 is cut to the largest of 32 bits
  gpu.func @huge(%g: !llvm.ptr<1>, %s: !llvm.ptr<1>) kernel {
    %n = llvm.mlir.constant(4294967296 : i64) : i64
    "llvm.intr.memcpy"(%s, %g, %n) <{isVolatile = false}> : (!llvm.ptr<1>, !llvm.ptr<1>, i64) -> ()
    gpu.return
  }

  // Without the block's size, the first thread of a warp pays for its product.
  // WARN: warning: kernel 'collective': a cost that depends on the thread is written as the first thread's
  gpu.func @collective(%a: vector<4x2xf16>, %b: vector<2x2xf16>, %c: vector<2x2xf32>) kernel {
    %0 = nvgpu.mma.sync(%a, %b, %c) {mmaShape = [16, 8, 16]} : (vector<4x2xf16>, vector<2x2xf16>, vector<2x2xf32>) -> vector<2x2xf32>
    gpu.return
  }
}
