// REQUIRES: ptxas
// RUN: tilecast compile %s -o %t.ptx
// RUN: FileCheck %s --implicit-check-not=div.{{[su]}} --implicit-check-not=rem.{{[su]}} <%t.ptx
// RUN: ptxas -v -arch=sm_90 %t.ptx -o %t.cubin 2>&1 | FileCheck %s --check-prefix=PTXAS

// PTXAS-COUNT-6: 0 bytes stack frame, 0 bytes spill stores

// An image is read and written 16 bytes at a time.
// CHECK-LABEL: .entry nhwc
// CHECK-NOT: ld.global.{{(nc\.)?[bf]32}}
// CHECK-COUNT-512: fma.rn.f32
// CHECK-NOT: {{ld|st}}.global.{{(nc\.)?[bf]32}}
// CHECK: st.global.v4
func.func @nhwc(%image: memref<1x30x30x128xf32>, %filter: memref<3x3x128x128xf32>, %out: memref<1x28x28x128xf32>) {
  linalg.conv_2d_nhwc_hwcf {
      tilecast.config = #tilecast.config<block = [1, 1, 64, 128, 1, 1, 8], thread = [1, 1, 8, 8, 1, 1, 8]>}
      ins(%image, %filter : memref<1x30x30x128xf32>, memref<3x3x128x128xf32>) outs(%out : memref<1x28x28x128xf32>)
  return
}

// Here the pixels are the columns, so that the stores are as wide. The main loop
// finds its taps by divisions, in 32 bits.
// CHECK-LABEL: .entry nchw
// CHECK-COUNT-512: fma.rn.f32
// CHECK-NOT: mul.hi.u64
// CHECK: mul.hi.u32
// CHECK-NOT: mul.hi.u64
// CHECK: st.global.v4
func.func @nchw(%image: memref<2x128x30x30xf32>, %filter: memref<128x128x3x3xf32>, %out: memref<2x128x28x28xf32>) {
  linalg.conv_2d_nchw_fchw {
      tilecast.config = #tilecast.config<block = [1, 128, 1, 64, 1, 1, 8], thread = [1, 8, 1, 8, 1, 1, 8]>}
      ins(%image, %filter : memref<2x128x30x30xf32>, memref<128x128x3x3xf32>) outs(%out : memref<2x128x28x28xf32>)
  return
}

// Halves are widened after they leave shared memory, and summed in f32.
// CHECK-LABEL: .entry halves
// CHECK-NOT: cvt.f32.f16
// CHECK: ld.shared
// CHECK: cvt.f32.f16
// CHECK-COUNT-1024: fma.rn.f32
// CHECK: cvt.rn.f16
func.func @halves(%a: memref<512x512xf16>, %b: memref<512x512xf16>, %c: memref<512x512xf16>) {
  linalg.matmul {tilecast.config = #tilecast.config<block = [128, 128, 16], thread = [8, 8, 16]>}
      ins(%a, %b : memref<512x512xf16>, memref<512x512xf16>) outs(%c : memref<512x512xf16>)
  return
}

// CHECK-LABEL: .entry doubles
// CHECK-COUNT-256: fma.rn.f64
func.func @doubles(%a: memref<512x512xf64>, %b: memref<512x512xf64>, %c: memref<512x512xf64>) {
  linalg.matmul {tilecast.config = #tilecast.config<block = [64, 64, 8], thread = [8, 4, 8]>}
      ins(%a, %b : memref<512x512xf64>, memref<512x512xf64>) outs(%c : memref<512x512xf64>)
  return
}

// `vector` holds for the second launch too.
// CHECK-LABEL: .entry unaligned
// CHECK-NOT: global{{(\.nc)?}}.v{{[24]}}
func.func @unaligned(%a: memref<512x64xf32>, %b: memref<64x512xf32>, %c: memref<512x512xf32>) {
  linalg.matmul {tilecast.config = #tilecast.config<block = [32, 32, 8], vector = 1, split = 2>}
      ins(%a, %b : memref<512x64xf32>, memref<64x512xf32>) outs(%c : memref<512x512xf32>)
  return
}
