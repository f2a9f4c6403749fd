//===- Cuda.cpp - The driver, for the library that host code calls --------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Cuda.h"

#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>

using namespace tilecast::host;

static Cuda driver;

void tilecast::host::fail(const std::string &message) {
  std::fflush(nullptr);
  std::fprintf(stderr, "tilecast: error: %s\n", message.c_str());
  // The program's destructors would call this library, whose locks may be held.
  std::_Exit(1);
}

std::string tilecast::host::getErrorName(int code) {
  const char *name = nullptr;
  driver.cuGetErrorName.unchecked(code, &name);
  return name ? name : std::to_string(code);
}

static Handle load() {
  void *library = dlopen("libcuda.so.1", RTLD_NOW);
  if (!library)
    fail(std::string("no GPU: the NVIDIA driver is not installed (") +
         dlerror() + ")");
  auto resolve = [&](auto &function, const char *symbol) {
    function.unchecked =
        reinterpret_cast<decltype(function.unchecked)>(dlsym(library, symbol));
    if (!function.unchecked)
      fail(std::string("the NVIDIA driver is too old: it has no ") + symbol);
  };
#define TILECAST_RESOLVE(name, suffix, ...) resolve(driver.name, #name suffix);
  TILECAST_CUDA_FUNCTIONS(TILECAST_RESOLVE)
#undef TILECAST_RESOLVE
  if (int code = driver.cuInit.unchecked(0))
    fail("no GPU: cuInit gave " + getErrorName(code));
  int device = 0;
  Handle context = nullptr;
  driver.cuDeviceGet(&device, 0);
  driver.cuDevicePrimaryCtxRetain(&context, device);
  return context;
}

const Cuda &tilecast::host::cuda() {
  static Handle context = load();
  // At exit the driver may be gone. Any other failure shows in the next call.
  driver.cuCtxSetCurrent.unchecked(context);
  return driver;
}
