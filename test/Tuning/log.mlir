// RUN: rm -rf %t && mkdir %t && cd %t
// DEFINE: %{tiles} = block=[32,32,8],thread=[2,2,8],vector=2,stages=1,split=1
// DEFINE: %{select} = tilecast-opt %s --mlir-print-local-scope --tilecast-select-tiles
// RUN: %{select} > untuned

// Three kernels of one size have three keys. Two processes write them at once.
// RUN: sh -c "%tune %s --tuning-log=both --budget=1 '--only=%{tiles}' & \
// RUN:   %tune %s --tuning-log=both --budget=1 --target=h200; wait"
// RUN: grep -o '"form":"[0-9a-f]*"' both | sort -u | count 3
// RUN: grep '"target":"h100"' both > log
// RUN: count 3 < log
// RUN: count 6 < both

// RUN: %{select}=tuning-log=both 2>&1 | FileCheck %s --implicit-check-not=warning
// CHECK-COUNT-3: block = [32, 32, 8], thread = [2, 2, 8], vector = 2, stages = 1

// So it is wherever tiles are selected.
// RUN: tilecast compile %s --tuning-log=log > tuned.ptx
// RUN: tilecast compile %s '--only=%{tiles}' | diff - tuned.ptx
// RUN: tilecast-opt %s --tilecast-lower-to-nvvm=tuning-log=log > tuned.mlir
// RUN: tilecast-opt %s '--tilecast-lower-to-nvvm=only=%{tiles}' | diff - tuned.mlir

// RUN: tilecast select %s --tuning-log=log --explain | FileCheck %s --check-prefix=WHY
// WHY: 1  32x32x8
// WHY: #1 is the tuning log's winner: it took {{[0-9.]+}} us at these sizes
// WHY: #2 loses, the tuning log has no time for it

// RUN: %{select}=tuning-log=log --remarks-filter=tilecast 2>&1 | FileCheck %s --check-prefix=REMARK
// REMARK-COUNT-3: Measured{{.*}}Exact=true, TimeUs=10.

// These change nothing, in silence: an empty log; another target, generator,
// body or bucket; and a variant that failed.
// DEFINE: %{misses} = %{select}=tuning-log=edited 2>&1 | diff - untuned
// RUN: touch edited && %{misses}
// RUN: grep '"target":"h200"' both > edited && %{misses}
// RUN: sed 's/"generator":"/&0/' log > edited && %{misses}
// RUN: sed 's/"form":"/&0/' log > edited && %{misses}
// RUN: sed 's/"sizes":.[0-9]*/&0/' log > edited && %{misses}
// RUN: sed 's/"status":"ok"/"status":"failed"/' log > edited && %{misses}

// Nor does a damaged line, but for one warning. It stays in the log.
// DEFINE: %{warns} = %{select}=tuning-log=edited 2> messages | diff - untuned && \
// DEFINE:   FileCheck %s --check-prefix=DAMAGE --implicit-check-not=warning < messages
// RUN: head -c 200 log > edited && %{warns}
// RUN: head -n 1 log | sed 's/"block":.32/"block":[0/' > edited && %{warns}
// RUN: %python -c "open('edited', 'wb').write(bytes([255, 254, 10]))" && %{warns}
// RUN: cp edited damaged
// RUN: %tune %s --tuning-log=edited --budget=1 2>&1 | \
// RUN:   FileCheck %s --check-prefix=DAMAGE --implicit-check-not=warning
// RUN: head -n 1 edited | cmp - damaged
// DAMAGE: warning: edited:1: skipped a line of the tuning log

// A hit must still be legal: this tile fits for f16, but not for f64.
// RUN: sed 's/"config":{[^}]*}/"config":{"version":1,"block":[128,128,64],"thread":[8,8,64],"stages":2}/' \
// RUN:   log > large
// RUN: %{select}=tuning-log=large | FileCheck %s --check-prefix=LARGE
// LARGE-LABEL: @narrow
// LARGE:       block = [128, 128, 64]
// LARGE-LABEL: @wide
// LARGE-NOT:   block = [128, 128, 64]
// LARGE-LABEL: @transposed

// It must meet the constraints too.
// RUN: %{select}='tuning-log=log ignore=block=[32,32,8]' | not grep 'block = .32, 32, 8'

// An entry of other sizes in the bucket serves, unless there is one of these.
// RUN: sed 's/"sizes":.[0-9]*/"sizes":[400/; s/"time_us":[0-9.]*/"time_us":1/; s/"block":.32/"block":[16/' \
// RUN:   log > near
// RUN: tilecast select %s --tuning-log=near | FileCheck %s --check-prefix=NEAR
// RUN: cat near log > joined
// RUN: %{select}=tuning-log=joined | FileCheck %s
// NEAR: 1  16x32x8
// NEAR: #1 is the tuning log's winner: it took 1.00 us at 400x192x320

// Not even the model's pick is taken if it gave a wrong result.
// RUN: env FATES=wrong %tune %s --tuning-log=wrong --budget=1
// RUN: %{select}=tuning-log=wrong | not diff - untuned
// RUN: tilecast select %s --tuning-log=wrong --explain | FileCheck %s --check-prefix=WRONG
// WRONG: the tuning log says that it is wrong

func.func @narrow(%a: memref<384x320xf16>, %b: memref<320x192xf16>, %c: memref<384x192xf16>) {
  linalg.matmul ins(%a, %b : memref<384x320xf16>, memref<320x192xf16>) outs(%c : memref<384x192xf16>)
  return
}

func.func @wide(%a: memref<384x320xf64>, %b: memref<320x192xf64>, %c: memref<384x192xf64>) {
  linalg.matmul ins(%a, %b : memref<384x320xf64>, memref<320x192xf64>) outs(%c : memref<384x192xf64>)
  return
}

!columns = memref<320x192xf16, strided<[1, 320]>>
func.func @transposed(%a: memref<384x320xf16>, %b: !columns, %c: memref<384x192xf16>) {
  linalg.matmul ins(%a, %b : memref<384x320xf16>, !columns) outs(%c : memref<384x192xf16>)
  return
}
