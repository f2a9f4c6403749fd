//===- Space.cpp - A problem as the general kernel sees it ----------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Space.h"

#include <cmath>

using namespace llvm;
using namespace tilecast;
using namespace tilecast::loops;
using Kind = Node::Kind;

double Access::countBytes(function_ref<int64_t(unsigned)> getCount,
                          int64_t sectorBytes) const {
  auto sector = static_cast<double>(sectorBytes);
  auto bytes = static_cast<double>(elementBytes);
  double runs = 1;
  double runBytes = bytes;
  for (auto [stride, axis] : strides) {
    auto count = static_cast<double>(getCount(axis));
    double strideBytes = static_cast<double>(stride) * bytes;
    if (strideBytes <= std::max(runBytes, sector))
      runBytes += (count - 1) * strideBytes;
    else
      runs *= count;
  }
  return runs * std::ceil(runBytes / sector) * sector;
}

//===----------------------------------------------------------------------===//
// Axes
//===----------------------------------------------------------------------===//

namespace {
/// An access, in terms of the original problem's loops.
struct Pattern {
  NodeId node = 0;
  bool isWrite = false;
  /// For each loop; 0 only if the access does not depend on it.
  SmallVector<int64_t, 4> strides;
  /// Roughly the elements that it touches.
  double size = 1;
  int64_t elementBytes = 1;

  double getBytes() const { return size * static_cast<double>(elementBytes); }
};
} // namespace

/// The typical size of the first step, where the steps are not all alike.
static int64_t estimateStride(const Problem &problem, const Expr &offset,
                              unsigned loop) {
  if (!problem.dependsOnLoop(offset, loop))
    return 0;
  std::optional<Expr> stride = problem.getStride(offset, loop);
  if (!stride) {
    Point point(problem.loops.size());
    Expr first = problem.at(offset, point);
    point[loop] = 1;
    stride = problem.at(offset, point) - first;
  }
  return std::max<int64_t>(std::abs(problem.getTypical(*stride)), 1);
}

/// Those of the writes, and then those of the reads.
static SmallVector<Pattern> getPatterns(const Problem &problem,
                                        ArrayRef<int64_t> extents) {
  SmallVector<Pattern> patterns;
  auto add = [&](const Element &element, NodeId node, bool isWrite) {
    Pattern &pattern = patterns.emplace_back();
    pattern.node = node;
    pattern.isWrite = isWrite;
    pattern.elementBytes = getStorageBytes(problem.nodes[node].type);
    double span = 1;
    for (auto [loop, extent] : enumerate(extents)) {
      int64_t stride = estimateStride(problem, element.offset, loop);
      pattern.strides.push_back(stride);
      span += static_cast<double>(stride) * static_cast<double>(extent - 1);
      if (stride != 0)
        pattern.size *= static_cast<double>(extent);
    }
    pattern.size = std::min(pattern.size, span);
  };
  for (const Problem::Write &write : problem.writes)
    add(write.element, write.value, /*isWrite=*/true);
  for (auto [id, node] : enumerate(problem.nodes))
    if (node.kind == Kind::Read)
      add(node.element, id, /*isWrite=*/false);
  return patterns;
}

/// Groups the loops that count as one. Each kind of loop that occurs gets a
/// group, and a loop of one iteration joins the first of its kind.
static SmallVector<Loops> groupLoops(const Problem &problem,
                                     ArrayRef<int64_t> extents,
                                     ArrayRef<Pattern> patterns,
                                     bool isOrdered) {
  SmallVector<Loops> groups;
  Loops trivial;
  for (auto [index, loop] : enumerate(problem.loops))
    (loop.extent == 1 ? trivial : groups.emplace_back()).push_back(index);

  auto canMerge = [&](unsigned outer, unsigned inner) {
    bool isReduction = problem.loops[outer].isReduction;
    if (isReduction != problem.loops[inner].isReduction)
      return false;
    if (isReduction && isOrdered &&
        (inner < outer || any_of(
                              seq(outer + 1, inner),
                              [&](unsigned between) {
                                return problem.loops[between].isReduction &&
                                       !is_contained(trivial, between);
                              })))
      return false;
    auto mayBeContiguous = [&](const Pattern &pattern) {
      return pattern.strides[outer] % extents[inner] == 0 &&
             pattern.strides[outer] / extents[inner] == pattern.strides[inner];
    };
    return all_of(patterns, mayBeContiguous) &&
           problem.areContiguous(outer, inner);
  };
  for (Loops &outer : groups)
    for (size_t next = 0; !outer.empty() && next < groups.size();) {
      Loops &inner = groups[next++];
      if (&inner == &outer || inner.empty() ||
          !canMerge(outer.back(), inner.front()))
        continue;
      outer.append(std::exchange(inner, {}));
      next = 0;
    }
  erase_if(groups, [](const Loops &group) { return group.empty(); });

  for (unsigned loop : trivial) {
    auto *group = find_if(groups, [&](const Loops &other) {
      return problem.loops[other[0]].isReduction ==
             problem.loops[loop].isReduction;
    });
    if (group == groups.end())
      groups.push_back({loop});
    else
      group->insert(group->begin(), loop);
  }
  return groups;
}

/// The access that neighbouring threads should be neighbours in: the largest
/// write, unless a read has more elements.
static const Pattern &getLeadingPattern(ArrayRef<Pattern> patterns,
                                        bool hasReductionLoops) {
  return *max_element(patterns, [&](const Pattern &a, const Pattern &b) {
    auto getKey = [&](const Pattern &pattern) {
      return std::tuple(hasReductionLoops ? pattern.size : 0, pattern.isWrite,
                        pattern.getBytes());
    };
    return getKey(a) < getKey(b);
  });
}

static void sortGroups(SmallVector<Loops> &groups, const Problem &problem,
                       ArrayRef<Pattern> patterns, const Pattern &leading) {
  auto getKey = [&](const Pattern &pattern, const Loops &group) {
    unsigned loop = group.back();
    return std::tuple(pattern.strides[loop] == 0, pattern.strides[loop],
                      problem.loops[loop].isReduction, ~loop);
  };
  auto isFasterIn = [&](const Pattern &pattern) {
    return [&getKey, &pattern](const Loops &a, const Loops &b) {
      return getKey(pattern, a) < getKey(pattern, b);
    };
  };
  sort(groups, isFasterIn(leading));

  // The fastest loop of the largest transposed read comes second.
  Loops *second = nullptr;
  double largest = 0;
  for (const Pattern &pattern : patterns) {
    Loops *fastest = min_element(groups, isFasterIn(pattern));
    if (!pattern.isWrite && pattern.getBytes() > largest &&
        pattern.strides[fastest->back()] < pattern.strides[groups[0].back()]) {
      second = fastest;
      largest = pattern.getBytes();
    }
  }
  if (second && leading.isWrite)
    std::rotate(groups.begin() + 1, second, second + 1);
}

static void addAxes(Space &space, ArrayRef<Loops> groups) {
  for (auto [index, loop] : enumerate(space.problem->loops)) {
    Axis &axis = space.axes.emplace_back();
    axis.loops = groups[index];
    axis.isReduction = loop.isReduction;
    axis.extent = space.problem->getTypical(loop.extent);
    axis.isStatic = loop.extent.isConstant();
    axis.multiple = getKnownMultiple(loop.extent);
    space.allAxes.push_back(index);
    (loop.isReduction ? space.reductionAxes : space.parallelAxes)
        .push_back(index);
  }
  if (space.isOrdered)
    sort(space.reductionAxes, [&](unsigned a, unsigned b) {
      return groups[a].back() > groups[b].back();
    });
}

//===----------------------------------------------------------------------===//
// Accesses
//===----------------------------------------------------------------------===//

static Access describeAccess(const Space &space, const Pattern &pattern,
                             const Element &element, const Target &target) {
  Access access{element, pattern.node, pattern.elementBytes};
  for (auto [index, axis] : enumerate(space.axes)) {
    int64_t stride = pattern.strides[axis.loops.back()];
    // Threads past the end of a parallel axis of one iteration must keep off
    // the element too, since the first thread may write it.
    if (stride != 0 || (!axis.isReduction && axis.isStatic && axis.extent == 1))
      access.axes.push_back(index);
    if (stride == 0)
      continue;
    access.strides.emplace_back(stride, index);
    if (stride != 1)
      continue;
    if (int64_t width = space.problem->getAccessWidth(element, index);
        width > access.maxWidth) {
      access.vectorAxis = index;
      access.maxWidth = width;
    }
  }
  sort(access.strides);
  access.footprintBytes =
      access.countBytes([&](unsigned axis) { return space.axes[axis].extent; },
                        target.sectorBytes);
  return access;
}

/// Where types differ, the widest sets the width, so that no access of a warp
/// has gaps. Accesses of little weight have no say.
static void chooseWidths(Space &space, ArrayRef<Access> accesses) {
  constexpr double negligibleShare = 1.0 / 16;
  for (auto [index, axis] : enumerate(space.axes)) {
    double largest = 0;
    for (const Access &access : accesses)
      if (access.maxWidth > 1 && access.vectorAxis == index) {
        axis.width = std::max(axis.width, access.maxWidth);
        largest = std::max(largest, access.footprintBytes);
      }
    for (const Access &access : accesses)
      if (access.maxWidth > 1 && access.vectorAxis == index &&
          access.footprintBytes >= negligibleShare * largest)
        axis.width = std::min(
            axis.width, getMaxWidth(space.problem->nodes[access.node].type));
  }
}

static void findReuse(Space &space, const Access &read) {
  for (unsigned axis : space.parallelAxes)
    if (!is_contained(read.axes, axis))
      space.axes[axis].reusedBytes += read.footprintBytes;
  for (auto [windowStride, window] : read.strides)
    for (auto [stride, axis] : read.strides)
      if (space.axes[window].isReduction && !space.axes[axis].isReduction &&
          stride % windowStride == 0 &&
          stride / windowStride < space.axes[window].extent) {
        space.axes[axis].isSliding = true;
        space.axes[axis].reusedBytes += read.footprintBytes;
      }
}

//===----------------------------------------------------------------------===//
// Sweeps
//===----------------------------------------------------------------------===//

static bool isSwept(const Space &space, const Access &access) {
  return any_of(access.axes,
                [&](unsigned axis) { return space.axes[axis].isReduction; });
}

/// A reduction goes in the first sweep after those whose results it combines.
static void addSweeps(Space &space, ArrayRef<Access> writes) {
  const Problem &problem = *space.problem;
  SmallDenseMap<NodeId, unsigned> sweepOf;
  for (NodeId id : problem.getReductions()) {
    const Node &node = problem.nodes[id];
    unsigned sweep = 0;
    for (unsigned operand : {0, 1})
      for (NodeId leaf : problem.getLeaves(node.operands[operand]))
        if (problem.nodes[leaf].kind == Kind::Reduce)
          sweep = std::max(sweep, sweepOf.lookup(leaf) + operand);
    sweepOf[id] = sweep;
    if (sweep == space.sweeps.size())
      space.sweeps.emplace_back();
    space.sweeps[sweep].reductions.push_back(id);
    space.sweeps[sweep].roots.push_back(node.operands[1]);
  }
  Sweep last;
  for (const Access &write : writes) {
    if (!isSwept(space, write)) {
      space.finalWrites.push_back(write);
      continue;
    }
    last.writes.push_back(write);
    last.roots.push_back(write.node);
  }
  if (!last.writes.empty())
    space.sweeps.push_back(std::move(last));
}

/// Hands each read to those who need it, and counts their instructions.
static void shareOutGraph(Space &space, ArrayRef<Access> reads) {
  const Problem &problem = *space.problem;
  NodeIds sweptRoots;
  NodeIds finalRoots;
  for (Sweep &sweep : space.sweeps) {
    NodeIds leaves = problem.getLeaves(sweep.roots);
    for (const Access &read : reads)
      if (is_contained(leaves, read.node) && isSwept(space, read))
        sweep.reads.push_back(read);
    auto combiners = static_cast<double>(sweep.reductions.size());
    sweep.instructions = countInstructions(problem, sweep.roots) + combiners;
    space.distinctInstructions += combiners;
    sweptRoots.append(sweep.roots);
    bool isFinal = !space.isOrdered && &sweep == &space.sweeps.back();
    for (NodeId id : sweep.reductions)
      (isFinal ? finalRoots : sweptRoots)
          .push_back(problem.nodes[id].operands[0]);
  }
  for (const Access &write : space.finalWrites)
    finalRoots.push_back(write.node);
  space.distinctInstructions += countInstructions(problem, sweptRoots);
  space.finalInstructions = countInstructions(problem, finalRoots);

  NodeIds sweptLeaves = problem.getLeaves(sweptRoots);
  for (const Access &read : reads) {
    if (isSwept(space, read))
      continue;
    if (!is_contained(sweptLeaves, read.node)) {
      space.finalReads.push_back(read);
      continue;
    }
    space.invariantReads.push_back(read);
    space.overwritesInvariant |=
        any_of(space.finalWrites, [&](const Access &write) {
          return write.element.operand == read.element.operand;
        });
  }
}

static bool isAtomicUpdate(const Problem &problem, const Access &write) {
  const Node &node = problem.nodes[write.node];
  if (node.kind != Kind::Reduce || !hasAtomic(node.arithmetic, node.type))
    return false;
  const Node &initial = problem.nodes[node.operands[0]];
  return initial.kind == Kind::Read && initial.element == write.element;
}

Space::Space(const Problem &original, const Target &target)
    : numOriginalLoops(original.loops.size()) {
  isOrdered = any_of(original.nodes,
                     [](const Node &node) { return node.kind == Kind::Fold; });
  SmallVector<int64_t> extents;
  bool hasReductionLoops = false;
  for (const Problem::Loop &loop : original.loops) {
    extents.push_back(original.getTypical(loop.extent));
    hasReductionLoops |= loop.isReduction;
  }
  SmallVector<Pattern> patterns = getPatterns(original, extents);
  const Pattern &leading = getLeadingPattern(patterns, hasReductionLoops);
  elementBytes = leading.elementBytes;
  SmallVector<Loops> groups =
      groupLoops(original, extents, patterns, isOrdered);
  sortGroups(groups, original, patterns, leading);
  problem = std::make_shared<Problem>(original.mergeLoops(groups));
  addAxes(*this, groups);

  Accesses accesses;
  accesses.reserve(patterns.size());
  for (auto [index, pattern] : enumerate(patterns))
    accesses.push_back(
        describeAccess(*this, pattern,
                       pattern.isWrite ? problem->writes[index].element
                                       : problem->nodes[pattern.node].element,
                       target));
  ArrayRef<Access> reads =
      ArrayRef(accesses).drop_front(problem->writes.size());
  chooseWidths(*this, accesses);
  for (const Access &read : reads)
    findReuse(*this, read);
  addSweeps(*this, ArrayRef(accesses).drop_back(reads.size()));
  shareOutGraph(*this, reads);
  isAtomicUpdate = isSplittable() && !overwritesInvariant &&
                   all_of(finalWrites, [&](const Access &write) {
                     return ::isAtomicUpdate(*problem, write);
                   });
}
