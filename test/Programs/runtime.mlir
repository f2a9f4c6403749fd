// The mock's kernel `count` adds 1 to the first element of its buffer, and
// faults if the GPU would not reach it.
// RUN: %lower %s -o %t

// RUN: %mock %run %t -e repeat 2>&1 | FileCheck %s --check-prefix=REPEAT --implicit-check-not=mock:
// RUN: %mock %run %t -e places 2>&1 | FileCheck %s --check-prefix=PLACES
// RUN: %mock %run %t -e carried 2>&1 | FileCheck %s --check-prefix=CARRIED --implicit-check-not=allocate
// RUN: %mock %run %t -e many | tail -n 1 | FileCheck %s --check-prefix=MANY
// RUN: %mock not %run %t -e too_large 2>&1 | FileCheck %s --check-prefix=LARGE --implicit-check-not=allocate
// RUN: %mock not %run %t -e twice 2>&1 | FileCheck %s --check-prefix=TWICE
// RUN: %mock not %run %t -e foreign 2>&1 | FileCheck %s --check-prefix=FOREIGN
// RUN: %mock not %run %t -e too_much_shared 2>&1 | FileCheck %s --check-prefix=SHARED
// RUN: %mock not %run %t -e too_many_threads 2>&1 | FileCheck %s --check-prefix=THREADS
// RUN: %mock not %run %t -e negative_grid 2>&1 | FileCheck %s --check-prefix=NEGATIVE
// RUN: sed 's/@count/@missing/' %s | %lower | %mock not %run -e repeat 2>&1 | FileCheck %s --check-prefix=MISSING
// MISSING: error: cannot find the kernel 'missing'
// RUN: sed 's/assembly = "/&error on line 1/' %t | %mock not %run -e repeat 2>&1 | FileCheck %s --check-prefix=BROKEN
// BROKEN:      error: cannot load the kernel 'count': CUDA_ERROR_INVALID_PTX
// BROKEN-NEXT: error on line 1

module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @count(%x: memref<i32>) kernel { gpu.return }
  }

  func.func private @launch(%x: memref<i32>, %blocks: index, %threads: index, %shared: i32) {
    %c1 = arith.constant 1 : index
    gpu.launch_func @kernels::@count blocks in (%blocks, %c1, %c1) threads in (%threads, %c1, %c1)
        dynamic_shared_memory_size %shared args(%x : memref<i32>)
    return
  }

  func.func private @once(%x: memref<i32>) {
    %c1 = arith.constant 1 : index
    %shared = arith.constant 100000 : i32
    call @launch(%x, %c1, %c1, %shared) : (memref<i32>, index, index, i32) -> ()
    return
  }

  func.func private @print(%x: memref<i32>) {
    %value = memref.load %x[] : memref<i32>
    vector.print %value : i32
    return
  }

  func.func private @create() -> memref<i32> {
    %x = memref.alloc() : memref<i32>
    return %x : memref<i32>
  }

  // One buffer, stream and module serve all launches. Only kernels use the buffer.
  // REPEAT:         mock: create stream
  // REPEAT:         mock: allocate device
  // REPEAT:         mock: load module
  // REPEAT:         mock: allow 100000
  // REPEAT-COUNT-3: mock: launch count
  func.func @repeat() {
    affine.for %i = 0 to 3 {
      %x = func.call @create() : () -> memref<i32>
      func.call @once(%x) : (memref<i32>) -> ()
    }
    return
  }

  memref.global "private" @counter : memref<i32> = dense<40>

  func.func private @bump() {
    %global = memref.get_global @counter : memref<i32>
    call @once(%global) : (memref<i32>) -> ()
    return
  }

  // PLACES: {{^}}42
  // PLACES: {{^}}8
  // PLACES: {{^}}9
  func.func @places() {
    call @bump() : () -> ()
    call @bump() : () -> ()
    %global = memref.get_global @counter : memref<i32>
    call @print(%global) : (memref<i32>) -> ()

    %seven = arith.constant 7 : i32
    %stack = memref.alloca() : memref<i32>
    memref.store %seven, %stack[] : memref<i32>
    call @once(%stack) : (memref<i32>) -> ()
    call @print(%stack) : (memref<i32>) -> ()

    %spaced = memref.alloc() : memref<i32, 2>
    %plain = memref.memory_space_cast %spaced : memref<i32, 2> to memref<i32>
    %eight = memref.load %stack[] : memref<i32>
    memref.store %eight, %spaced[] : memref<i32, 2>
    call @once(%plain) : (memref<i32>) -> ()
    call @print(%plain) : (memref<i32>) -> ()
    memref.dealloc %spaced : memref<i32, 2>
    return
  }

  // The initial buffer, and two that the loop takes turns with.
  // CARRIED-COUNT-3: allocate managed
  // CARRIED:         {{^}}9
  func.func @carried() {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c9 = arith.constant 9 : index
    %zero = arith.constant 0 : i32
    %first = memref.alloc() : memref<i32>
    memref.store %zero, %first[] : memref<i32>
    %last = scf.for %i = %c0 to %c9 step %c1 iter_args(%old = %first) -> memref<i32> {
      %new = memref.alloc() : memref<i32>
      %value = memref.load %old[] : memref<i32>
      memref.store %value, %new[] : memref<i32>
      func.call @once(%new) : (memref<i32>) -> ()
      scf.yield %new : memref<i32>
    }
    call @print(%last) : (memref<i32>) -> ()
    return
  }

  // The launches' arguments would overflow the stack if they stayed on it.
  // MANY: {{^}}400000
  func.func @many() {
    %c1 = arith.constant 1 : index
    %zero = arith.constant 0 : i32
    %x = memref.alloc() : memref<i32>
    memref.store %zero, %x[] : memref<i32>
    affine.for %i = 0 to 400000 {
      gpu.launch_func @kernels::@count blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1) args(%x : memref<i32>)
    }
    call @print(%x) : (memref<i32>) -> ()
    return
  }

  // LARGE: error: out of GPU memory: 4294967296 bytes are wanted, and 0 of 1073741824 are in use
  func.func @too_large() {
    %x = memref.alloc() : memref<1073741824xi32>
    %c0 = arith.constant 0 : index
    %value = memref.load %x[%c0] : memref<1073741824xi32>
    vector.print %value : i32
    return
  }

  // TWICE: error: mgpuMemFree was given a buffer that is not from mgpuMemAlloc, or is already freed
  func.func @twice() {
    %x = call @create() : () -> memref<i32>
    memref.dealloc %x : memref<i32>
    memref.dealloc %x : memref<i32>
    return
  }

  // FOREIGN: error: the GPU gave CUDA_ERROR_ILLEGAL_ADDRESS in or before the kernel 'count'; its buffers must be
  func.func @foreign() {
    %nowhere = ub.poison : memref<i32>
    call @once(%nowhere) : (memref<i32>) -> ()
    return
  }

  // SHARED: error: cannot launch the kernel 'count' as 1x1x1 blocks of 1x1x1 threads with 300000 bytes of shared memory: this GPU has less
  func.func @too_much_shared() {
    %c1 = arith.constant 1 : index
    %shared = arith.constant 300000 : i32
    %x = call @create() : () -> memref<i32>
    call @launch(%x, %c1, %c1, %shared) : (memref<i32>, index, index, i32) -> ()
    return
  }

  // THREADS: error: cannot launch the kernel 'count' as 2048x1x1 blocks of 2048x1x1 threads {{.*}}: CUDA_ERROR_INVALID_VALUE
  func.func @too_many_threads() {
    %n = arith.constant 2048 : index
    %shared = arith.constant 0 : i32
    %x = call @create() : () -> memref<i32>
    call @launch(%x, %n, %n, %shared) : (memref<i32>, index, index, i32) -> ()
    return
  }

  // NEGATIVE: error: cannot launch the kernel 'count' as -1x1x1 blocks {{.*}}: a size is negative
  func.func @negative_grid() {
    %n = arith.constant -1 : index
    %shared = arith.constant 0 : i32
    %x = call @create() : () -> memref<i32>
    call @launch(%x, %n, %n, %shared) : (memref<i32>, index, index, i32) -> ()
    return
  }
}
