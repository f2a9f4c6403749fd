//===- SecondPass.cpp - Combines the parts of a split reduction -----------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "SecondPass.h"

#include "Candidates.h"
#include "Planner.h"

using namespace llvm;
using namespace tilecast;
using namespace tilecast::loops;

static constexpr int64_t workspaceAlignment = 16;

SecondPass::SecondPass(const Problem &problem, const Target &target,
                       Loops layout)
    : problem(problem), target(target), layout(std::move(layout)), partSize(1) {
  for (unsigned loop : reverse(this->layout)) {
    const Problem::Loop &each = problem.loops[loop];
    if (each.extent != 1)
      offset += Expr(each.index) * partSize;
    partSize *= each.extent;
  }
  space = std::make_unique<Space>(getProblem(/*parts=*/2), target);
}

SecondPass::~SecondPass() = default;

SmallVector<Operand, 0> SecondPass::getWorkspaces(int64_t parts) const {
  SmallVector<Operand, 0> workspaces;
  for (NodeId id : problem.getReductions())
    workspaces.push_back(
        {problem.nodes[id].type, partSize * parts, 0, workspaceAlignment});
  return workspaces;
}

Element SecondPass::getPartial(unsigned position, const Expr &part) const {
  return {static_cast<unsigned>(problem.operands.size()) + position,
          part * partSize + offset};
}

/// The same problem, but that it reduces the workspaces along a new last loop.
Problem SecondPass::getProblem(int64_t parts) const {
  Problem second = problem;
  second.operands.append(getWorkspaces(parts));
  for (Problem::Loop &loop : second.loops)
    if (loop.isReduction)
      loop.extent = 1;
  Expr part = second.addLoop(parts, /*isReduction=*/true);

  second.nodes.clear();
  std::vector<NodeId> newIds;
  unsigned position = 0;
  for (Node node : problem.nodes) {
    for (NodeId &operand : node.operands)
      operand = newIds[operand];
    if (node.isReduction()) {
      Node read{Node::Kind::Read, node.type};
      read.element = getPartial(position++, part);
      node.operands[1] = second.nodes.size();
      second.nodes.push_back(std::move(read));
    }
    newIds.push_back(second.nodes.size());
    second.nodes.push_back(std::move(node));
  }
  for (Problem::Write &write : second.writes)
    write.value = newIds[write.value];
  second.removeDeadNodes();
  return second;
}

static Schedule getSchedule(const Space &space, std::optional<int64_t> vector,
                            const Target &target) {
  Config config = chooseSecondPass(space, target);
  if (vector)
    config.vector = std::min(*vector, config.vector.value_or(*vector));
  return cantFail(computeSchedule(space, config, target));
}

Outline SecondPass::getOutline(int64_t parts,
                               std::optional<int64_t> vector) const {
  // Only numbers are read here, so there is no need for another problem.
  Space resized = *space;
  Axis &axis = resized.axes[resized.reductionAxes.front()];
  axis.extent = axis.multiple = parts;
  for (Access &read : resized.sweeps.front().reads)
    read.footprintBytes *= static_cast<double>(parts) / 2;
  return computeOutline(resized, getSchedule(resized, vector, target), target);
}

plan::Plan SecondPass::getPlan(int64_t parts,
                               std::optional<int64_t> vector) const {
  Space exact(getProblem(parts), target);
  return planLaunch(exact, getSchedule(exact, vector, target), target);
}
