// Calls the function of layer.mlir, and checks its result.

#include "tilecast/Runtime/HostRuntime.h"

#include <stdio.h>

// How MLIR passes a buffer of rank 2.
typedef struct {
  float *allocated, *aligned;
  int64_t offset, sizes[2], strides[2];
} Matrix;

void _mlir_ciface_layer(Matrix *result, Matrix *x, Matrix *w);

static Matrix create(int64_t rows, int64_t columns) {
  float *data = mgpuMemAlloc(rows * columns * sizeof(float), NULL, true);
  for (int64_t i = 0; i < rows * columns; ++i)
    data[i] = i % 7 - 3;
  return (Matrix){data, data, 0, {rows, columns}, {columns, 1}};
}

int main(void) {
  Matrix x = create(4, 256), w = create(256, 128), y;
  _mlir_ciface_layer(&y, &x, &w);

  int wrong = 0;
  for (int i = 0; i < y.sizes[0]; ++i) {
    for (int j = 0; j < y.sizes[1]; ++j) {
      float sum = 0;
      for (int k = 0; k < 256; ++k)
        sum += x.aligned[i * 256 + k] * w.aligned[k * 128 + j];
      wrong += y.aligned[i * 128 + j] != (sum > 0 ? sum : 0);
    }
  }
  printf("%d of %d elements are wrong\n", wrong, (int)(y.sizes[0] * y.sizes[1]));
  mgpuMemFree(x.allocated, NULL);
  mgpuMemFree(w.allocated, NULL);
  mgpuMemFree(y.allocated, NULL);
  return wrong != 0;
}
