//===- SurroundingsLayouts.cpp - Strides that types do not tell -----------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A `?` in a memref's type may be a constant in the view that made it, or in a
// caller. This follows a memref back to what the IR shows of its layout.
//
//===----------------------------------------------------------------------===//

#include "Surroundings.h"

#include "mlir/Analysis/SliceWalk.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/SmallBitVector.h"
#include "llvm/Support/CheckedArithmetic.h"

#include <deque>

using namespace mlir;
using namespace tilecast;

static constexpr int64_t unknown = ShapedType::kDynamic;
/// Bounds on the search: the values followed back for one chain of calls, and
/// the chains that are longer than a direct call.
static constexpr unsigned maxValues = 256, maxIndirectChains = 256;

namespace {
struct Extent {
  int64_t size = unknown, stride = unknown;
};
using Layout = SmallVector<Extent, 4>;
} // namespace

static int64_t multiply(int64_t a, int64_t b) {
  if (a == 0 || b == 0)
    return 0;
  if (a == unknown || b == unknown)
    return unknown;
  return llvm::checkedMul(a, b).value_or(unknown);
}

/// Adds to `layout`, which may be empty, what `type` says.
static void refine(Layout &layout, Type type) {
  auto memref = dyn_cast<MemRefType>(type);
  if (!memref)
    return;
  layout.resize(memref.getRank());
  SmallVector<int64_t> strides;
  int64_t offset = 0;
  if (failed(memref.getStridesAndOffset(strides, offset)))
    strides.assign(layout.size(), unknown);
  for (auto [extent, size, stride] :
       llvm::zip_equal(layout, memref.getShape(), strides)) {
    extent.size = size == unknown ? extent.size : size;
    extent.stride = stride == unknown ? extent.stride : stride;
  }
}

class Surroundings::LayoutFinder {
public:
  /// Whether `holds` for a layout that `memref` has in some chain of calls.
  static bool any(const Surroundings &surroundings, Value memref,
                  function_ref<bool(Layout)> holds);

private:
  /// Calls, each of the function that holds the one before it.
  using Chain = SmallVector<CallOpInterface, 2>;

  explicit LayoutFinder(Chain chain) : chain(std::move(chain)) {}

  // `depth` counts the calls of the chain that lead to a value's function.
  Value skipCalls(Value value, unsigned &depth);
  int64_t getInteger(OpFoldResult integer, unsigned depth);
  Layout applyView(Operation *view, const Layout &source, unsigned depth);
  SmallVector<Layout, 1> find(Value memref, unsigned depth);

  Chain chain;
  /// An argument that a longer chain would tell more of.
  Value openArgument;
  DenseSet<Value> openValues;
  unsigned numValues = 0;
};

Value Surroundings::LayoutFinder::skipCalls(Value value, unsigned &depth) {
  while (auto argument = dyn_cast<BlockArgument>(value)) {
    Block *block = argument.getOwner();
    if (!block->isEntryBlock() ||
        !isa<FunctionOpInterface>(block->getParentOp()))
      break;
    if (depth == chain.size()) {
      openArgument = argument;
      break;
    }
    value = chain[depth++].getArgOperands()[argument.getArgNumber()];
  }
  return value;
}

int64_t Surroundings::LayoutFinder::getInteger(OpFoldResult integer,
                                               unsigned depth) {
  if (auto value = dyn_cast<Value>(integer))
    integer = skipCalls(value, depth);
  return getConstantIntValue(integer).value_or(unknown);
}

Layout Surroundings::LayoutFinder::applyView(Operation *view,
                                             const Layout &source,
                                             unsigned depth) {
  Layout layout;
  if (auto subview = dyn_cast<memref::SubViewOp>(view)) {
    llvm::SmallBitVector dropped = subview.getDroppedDims();
    for (auto [i, size, step] :
         llvm::enumerate(subview.getMixedSizes(), subview.getMixedStrides())) {
      // A step that is not shown may be 1, which keeps the source's overlaps.
      int64_t factor = getInteger(step, depth);
      if (!dropped.test(i))
        layout.push_back(
            {getInteger(size, depth),
             multiply(source[i].stride, factor == unknown ? 1 : factor)});
    }
  } else if (auto cast = dyn_cast<memref::ReinterpretCastOp>(view)) {
    for (auto [size, stride] :
         llvm::zip_equal(cast.getMixedSizes(), cast.getMixedStrides()))
      layout.push_back({getInteger(size, depth), getInteger(stride, depth)});
  } else if (auto transpose = dyn_cast<memref::TransposeOp>(view)) {
    for (unsigned i = 0; i < source.size(); ++i)
      layout.push_back(source[transpose.getPermutation().getDimPosition(i)]);
  } else if (auto expand = dyn_cast<memref::ExpandShapeOp>(view)) {
    for (OpFoldResult size : expand.getMixedOutputShape())
      layout.push_back({getInteger(size, depth)});
    for (auto [whole, group] :
         llvm::zip(source, expand.getReassociationIndices())) {
      int64_t stride = whole.stride;
      for (int64_t part : llvm::reverse(group)) {
        layout[part].stride = stride;
        stride = multiply(stride, layout[part].size);
      }
    }
  } else if (auto collapse = dyn_cast<memref::CollapseShapeOp>(view)) {
    for (const ReassociationIndices &group :
         collapse.getReassociationIndices()) {
      Extent &whole = layout.emplace_back(Extent{1});
      for (int64_t part : group)
        if (source[part].size != 1)
          whole = {multiply(whole.size, source[part].size),
                   source[part].stride};
    }
  } else if (isa<memref::CastOp, memref::MemorySpaceCastOp,
                 memref::AssumeAlignmentOp>(view)) {
    layout = source;
  }
  return layout;
}

SmallVector<Layout, 1> Surroundings::LayoutFinder::find(Value memref,
                                                        unsigned depth) {
  SmallVector<Layout, 1> layouts;
  Value source = skipCalls(memref, depth);
  if (++numValues <= maxValues && openValues.insert(source).second) {
    if (Value viewed = getViewed(source)) {
      for (const Layout &layout : find(viewed, depth))
        layouts.push_back(applyView(source.getDefiningOp(), layout, depth));
    } else if (source != openArgument) {
      if (auto choices = getControlFlowPredecessors(source))
        for (Value choice : *choices)
          layouts.append(find(choice, depth));
    }
    openValues.erase(source);
  }
  if (layouts.empty())
    layouts.emplace_back();
  for (Layout &layout : layouts)
    refine(layout, source.getType());
  return layouts;
}

bool Surroundings::LayoutFinder::any(const Surroundings &surroundings,
                                     Value memref,
                                     function_ref<bool(Layout)> holds) {
  std::deque<Chain> chains(1);
  unsigned numIndirect = 0;
  for (; !chains.empty(); chains.pop_front()) {
    LayoutFinder finder(chains.front());
    if (llvm::any_of(finder.find(memref, 0), holds))
      return true;
    if (!finder.openArgument)
      continue;
    for (CallOpInterface call : surroundings.getCalls(finder.openArgument)) {
      if (llvm::is_contained(finder.chain, call) ||
          (!finder.chain.empty() && ++numIndirect > maxIndirectChains))
        continue;
      chains.emplace_back(finder.chain).push_back(call);
    }
  }
  return false;
}

/// Each stride must step over all that the smaller ones reach.
static bool overlaps(const Layout &layout) {
  SmallVector<std::pair<uint64_t, uint64_t>> steps;
  for (const Extent &extent : layout)
    if (extent.stride != unknown && extent.size != 0 && extent.size != 1)
      steps.emplace_back(std::abs(extent.stride),
                         extent.size == unknown ? 2 : extent.size);
  llvm::sort(steps);
  uint64_t reach = 0;
  for (auto [stride, size] : steps) {
    if (stride <= reach)
      return true;
    reach = llvm::SaturatingMultiplyAdd(stride, size - 1, reach);
  }
  return false;
}

bool Surroundings::mayOverlapItself(Value memref,
                                    ArrayRef<int64_t> shape) const {
  auto type = cast<MemRefType>(memref.getType());
  if (type.getLayout().isIdentity())
    return false;
  return !type.isStrided() ||
         LayoutFinder::any(*this, memref, [&](Layout layout) {
           for (auto [extent, size] : llvm::zip(layout, shape))
             extent.size = size == unknown ? extent.size : size;
           return overlaps(layout);
         });
}

bool Surroundings::mayRunBackwards(Value memref) const {
  return LayoutFinder::any(*this, memref, [](const Layout &layout) {
    return llvm::any_of(layout, [](const Extent &extent) {
      return extent.stride != unknown && extent.stride < 0;
    });
  });
}
