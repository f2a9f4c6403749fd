// RUN: not tilecast check %s --reference=nothing --allow-unregistered-dialect --format=json 2>%t.err \
// RUN:   | FileCheck %s --check-prefix=JSON
// RUN: FileCheck %s < %t.err

// JSON: {"function":"unknown_op","status":"unsupported","reason":"cannot execute 'my.op': the op is not supported"}

func.func @nothing() {
  return
}

func.func @unknown_op() {
  // CHECK: :[[@LINE+1]]:3: error: cannot execute 'my.op': the op is not supported
  "my.op"() : () -> ()
  return
}

func.func @wide_integer() {
  // CHECK: error: cannot execute 'arith.constant': the type i128 is not supported
  %0 = arith.constant 1 : i128
  return
}

func.func @packed_elements() {
  // CHECK: error: cannot execute 'memref.alloc': the type memref<8xi4> is not supported
  %0 = memref.alloc() : memref<8xi4>
  return
}

func.func @recursion() {
  // CHECK: error: cannot execute 'func.call': recursion is not supported
  call @recursion() : () -> ()
  return
}

func.func private @elsewhere()
func.func @external() {
  // CHECK: error: cannot execute 'func.call': @elsewhere has no body
  call @elsewhere() : () -> ()
  return
}

func.func @no_exit() {
  // CHECK: error: cannot execute 'func.func': its body never returns
  cf.br ^again
^again:
  cf.br ^again
}

func.func @id_on_host() {
  // CHECK: error: cannot execute 'gpu.thread_id': it is outside a kernel
  %0 = gpu.thread_id x
  return
}

func.func @rounding() {
  %0 = arith.constant 1.0 : f32
  // CHECK: error: cannot execute 'arith.truncf': only rounding to nearest even is supported
  %1 = arith.truncf %0 upward : f32 to f16
  return
}

func.func @elided() {
  // CHECK: error: cannot execute 'arith.constant': its value cannot be read
  %0 = arith.constant dense_resource<__elided__> : vector<4xf32>
  return
}

func.func @dynamic_layout() {
  %c1 = arith.constant 1 : index
  // CHECK: error: cannot execute 'memref.alloc': its layout is not static
  %0 = memref.alloc()[%c1] : memref<4xf32, strided<[?]>>
  return
}

func.func @nested_launch() {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    // CHECK: error: cannot execute 'gpu.launch': a kernel cannot launch another
    func.call @varying_shared_size(%c1) : (index) -> ()
    gpu.terminator
  }
  return
}

func.func private @varying_shared_size(%n: index) {
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    %0 = memref.alloc(%tx) : memref<?xf32, 3>
    gpu.terminator
  }
  return
}

func.func @shared_size() {
  %c1 = arith.constant 1 : index
  // CHECK: error: cannot execute 'memref.alloc': shared memory must have a static size
  call @varying_shared_size(%c1) : (index) -> ()
  return
}

// CHECK: error: the function and its reference are of different types
func.func @other_type(%x: f32) {
  return
}
