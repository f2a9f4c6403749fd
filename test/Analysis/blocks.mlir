// RUN: %counts %s | FileCheck %s

gpu.module @m {
  // Threads 0 to 9 stay. Of those, 5 to 7 pass both tests and do 1 flop, and
  // the other seven share a block of 2. All ten do 1 more.
  // LAUNCH: short_circuit {"block": [32]}
  // CHECK: short_circuit: exact flops=27;
  gpu.func @short_circuit(%x: f32) kernel {
    %c5 = arith.constant 5 : index
    %c8 = arith.constant 8 : index
    %c10 = arith.constant 10 : index
    %t = gpu.thread_id x
    %leaves = arith.cmpi sge, %t, %c10 : index
    cf.cond_br %leaves, ^exit, ^first
  ^exit:
    gpu.return
  ^first:
    %a = arith.cmpi sge, %t, %c5 : index
    cf.cond_br %a, ^second, ^else
  ^second:
    %b = arith.cmpi slt, %t, %c8 : index
    cf.cond_br %b, ^then, ^else
  ^then:
    %y = arith.addf %x, %x : f32
    cf.br ^join
  ^else:
    %z = math.fma %x, %x, %x : f32
    cf.br ^join
  ^join:
    %w = arith.addf %x, %x : f32
    gpu.return
  }

  // Whichever exit comes first ends the loop: after 7 trips by the second,
  // whose block does 2 flops, or after 3 by the first.
  // LAUNCH: two_exits {"args": [100, 7]}
  // CHECK: two_exits: exact flops=9;
  // LAUNCH: two_exits {"args": [3, 7]}
  // CHECK: two_exits: exact flops=3;
  gpu.func @two_exits(%n: index, %m: index, %x: f32) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    cf.br ^head(%c0 : index)
  ^head(%i: index):
    %inside = arith.cmpi slt, %i, %n : index
    cf.cond_br %inside, ^test, ^done
  ^test:
    %stops = arith.cmpi sge, %i, %m : index
    cf.cond_br %stops, ^stopped, ^body
  ^body:
    %y = arith.addf %x, %x : f32
    %next = arith.addi %i, %c1 : index
    cf.br ^head(%next : index)
  ^stopped:
    %z = math.fma %x, %x, %x : f32
    cf.br ^done
  ^done:
    gpu.return
  }

  // A search may stop at any element, and reads at most all 64.
  // LAUNCH: search
  // CHECK: search: inexact global_load_bytes=256 ?
  gpu.func @search(%a: memref<64xf32>, %x: f32) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c64 = arith.constant 64 : index
    cf.br ^head(%c0 : index)
  ^head(%i: index):
    %inside = arith.cmpi slt, %i, %c64 : index
    cf.cond_br %inside, ^body, ^done
  ^body:
    %v = memref.load %a[%i] : memref<64xf32>
    %found = arith.cmpf oeq, %v, %x : f32
    %next = arith.addi %i, %c1 : index
    cf.cond_br %found, ^done, ^head(%next : index)
  ^done:
    gpu.return
  }

  // A branch that is decided still leads on to where its sides meet.
  // LAUNCH: decided
  // CHECK: decided: exact flops=3;
  gpu.func @decided(%x: f32) kernel {
    %true = arith.constant true
    cf.cond_br %true, ^taken, ^dead
  ^taken:
    %y = arith.addf %x, %x : f32
    cf.br ^join
  ^dead:
    %z = arith.addf %x, %x : f32
    cf.br ^join
  ^join:
    %w = math.fma %x, %x, %x : f32
    gpu.return
  }

  // LAUNCH: irreducible {"args": [1]}
  // CHECK: irreducible: inexact {{.*}}?irreducible_control_flow;
  gpu.func @irreducible(%c: i1, %x: f32) kernel {
    cf.cond_br %c, ^a, ^b
  ^a:
    %y = arith.addf %x, %x : f32
    cf.br ^b
  ^b:
    cf.cond_br %c, ^a, ^done
  ^done:
    gpu.return
  }

  // A rotated grid-stride loop as LLVM leaves it, on a generic pointer into
  // shared memory and a global one.
  // LAUNCH: lowered {"grid": [5], "block": [64], "args": [1000]}
  // CHECK: lowered: exact global_load_bytes=4000 shared_store_bytes=4000;
  llvm.mlir.global internal @tile() {addr_space = 3 : i32} : !llvm.array<64 x f32>
  llvm.func @lowered(%n: i32, %a: !llvm.ptr) attributes {nvvm.kernel} {
    %t = nvvm.read.ptx.sreg.tid.x : i32
    %b = nvvm.read.ptx.sreg.ctaid.x : i32
    %threads = nvvm.read.ptx.sreg.ntid.x : i32
    %blocks = nvvm.read.ptx.sreg.nctaid.x : i32
    %base = llvm.mul %b, %threads : i32
    %first = llvm.add %base, %t : i32
    %shared = llvm.mlir.addressof @tile : !llvm.ptr<3>
    %generic = llvm.addrspacecast %shared : !llvm.ptr<3> to !llvm.ptr
    %starts = llvm.icmp "slt" %first, %n : i32
    llvm.cond_br %starts, ^body(%first : i32), ^done
  ^body(%i: i32):
    %from = llvm.getelementptr %a[%i] : (!llvm.ptr, i32) -> !llvm.ptr, f32
    %v = llvm.load %from : !llvm.ptr -> f32
    %to = llvm.getelementptr %generic[%t] : (!llvm.ptr, i32) -> !llvm.ptr, f32
    llvm.store %v, %to : f32, !llvm.ptr
    %stride = llvm.mul %blocks, %threads : i32
    %next = llvm.add %i, %stride : i32
    %go = llvm.icmp "slt" %next, %n : i32
    llvm.cond_br %go, ^body(%next : i32), ^done
  ^done:
    llvm.return
  }
}

gpu.module @exits {
  // Four threads get past the exit, and do 2 flops.
  // LAUNCH: ends_thread {"block": [32]}
  // CHECK: ends_thread: exact flops=8;
  llvm.func @ends_thread(%x: f32) attributes {nvvm.kernel} {
    %c4 = llvm.mlir.constant(4 : i32) : i32
    %t = nvvm.read.ptx.sreg.tid.x : i32
    %leaves = llvm.icmp "sge" %t, %c4 : i32
    llvm.cond_br %leaves, ^exit, ^rest
  ^exit:
    nvvm.exit
    llvm.unreachable
  ^rest:
    %y = llvm.intr.fma(%x, %x, %x) : (f32, f32, f32) -> f32
    llvm.return
  }

  // LAUNCH: ends_thread_in_region {"args": [1]}
  // CHECK: ends_thread_in_region: inexact {{.*}}?op.nvvm.exit;
  gpu.func @ends_thread_in_region(%c: i1, %x: f32) kernel {
    scf.if %c {
      nvvm.exit
    }
    %y = arith.addf %x, %x : f32
    gpu.return
  }

  // LAUNCH: repeated_case {"args": [1]}
  // CHECK: repeated_case: exact flops=1;
  gpu.func @repeated_case(%n: i32, %x: f32) kernel {
    cf.switch %n : i32, [default: ^done, 1: ^first, 1: ^second]
  ^first:
    %y = arith.addf %x, %x : f32
    cf.br ^done
  ^second:
    %z = math.fma %x, %x, %x : f32
    cf.br ^done
  ^done:
    gpu.return
  }

  // LAUNCH: pointer_loop {"args": [null, 100]}
  // CHECK: pointer_loop: exact global_load_bytes=400;
  llvm.func @pointer_loop(%a: !llvm.ptr, %n: i64) attributes {nvvm.kernel} {
    %end = llvm.getelementptr %a[%n] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    llvm.br ^head(%a : !llvm.ptr)
  ^head(%p: !llvm.ptr):
    %go = llvm.icmp "ult" %p, %end : !llvm.ptr
    llvm.cond_br %go, ^body, ^done
  ^body:
    %v = llvm.load %p : !llvm.ptr -> f32
    %next = llvm.getelementptr %p[1] : (!llvm.ptr) -> !llvm.ptr, f32
    llvm.br ^head(%next : !llvm.ptr)
  ^done:
    llvm.return
  }
}
