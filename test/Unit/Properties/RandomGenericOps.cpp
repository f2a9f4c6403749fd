//===- RandomGenericOps.cpp - The generic ops of a random program ---------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ProgramGenerator.h"

using namespace llvm;

namespace tilecast::testing {

Scalar ProgramGenerator::start(Generic &generic, Buffer *in,
                               const Shape &more) {
  Shape dims = in->shape;
  append_range(dims, more);
  generic.loops = dims;
  Loops order = reorder(generic.getAll());
  for (auto [dim, loop] : zip(dims, order))
    generic.loops[loop] = dim;
  order.resize(in->shape.size());
  return generic.read(in, order);
}

Scalar ProgramGenerator::readMore(Generic &generic, ElementType type) {
  Loops used = reorder(generic.getAll());
  while (!used.empty() &&
         (random.oneIn(3) ||
          getNumElements(getShape(generic.loops, used)) > maxElements))
    used.erase(used.begin() + random.between(0, used.size() - 1));
  Shape shape = getShape(generic.loops, used);
  // One operand may know a size that another does not.
  for (Dim &dim : shape)
    dim.isDynamic ^= hasDynamicSizes && random.oneIn(4);
  if (used.empty() || !random.oneIn(5) ||
      any_of(generic.loops, [](Dim dim) { return dim.isDynamic || !dim.size; }))
    return generic.read(getInput(shape, type), used);

  // One dimension is not simply a loop's index.
  auto results =
      map_to_vector(used, [](int64_t loop) { return fmt("d{0}", loop); });
  size_t dim = random.between(0, used.size() - 1);
  int64_t other = random.between(0, generic.loops.size() - 1);
  int64_t last = shape[dim].size - 1;
  auto [text, newLast] = random.pick<std::pair<const char *, int64_t>>(
      {{"{0} * 2 + 1", 2 * last + 1},
       {"{0} + 4", last + 4},
       {"{0} floordiv 3", last / 3},
       {"{0} mod 4", 3},
       {"{1} - {0}", last},
       {"{0} + d{2}", last + generic.loops[other].size - 1},
       {"0", 0}});
  results[dim] = fmt(text, results[dim], last, other);
  shape[dim].size = newLast + 1;
  Scalar element = generic.read(writer.addArgument(shape, type), used);
  generic.maps.back() = getMap(generic.loops.size(), results);
  return element;
}

Scalar ProgramGenerator::mixInto(Generic &generic, Scalar value) {
  BodyWriter &body = generic.body;
  ElementType type = value.type;
  switch (random.between(generic.loops.empty() ? 2 : 0, 11)) {
  case 0:
    return body.mix(
        value,
        body.getIndex(random.between(0, generic.loops.size() - 1), type));
  case 1: {
    Buffer *table = writer.addArgument({{7}}, type);
    Scalar size = body.constant(7, i32);
    Scalar place = body.binary("remui", body.cast(value, i32), size);
    Scalar index =
        body.add("arith.index_cast " + place.name + " : i32 to index", i64);
    return body.add(fmt("{0} {1}[{2}] : {3}",
                        writer.hasTensors ? "tensor.extract" : "memref.load",
                        table->name, index.name, table->typeText),
                    type, table->bound);
  }
  case 2:
    return body.mix(value, writer.addScalarArgument(type));
  case 3:
    return body.cast(value, drawType());
  case 4:
    // It faults on a point that is out of range, and was given a zero.
    if (!type.isFloat() && type != i1)
      return body.binary(random.pick({"divui", "remui"}), value,
                         generic.read(writer.addArgument(generic.loops, type),
                                      generic.getAll()));
    [[fallthrough]];
  case 5:
  case 6:
    return body.mix(value);
  default:
    return body.mix(value, readMore(generic, type));
  }
}

Buffer *ProgramGenerator::finish(Generic &generic, ArrayRef<Scalar> results) {
  auto iterators = map_to_vector(generic.getAll(), [&](int64_t loop) {
    return StringRef(is_contained(generic.reductions, loop) ? "\"reduction\""
                                                            : "\"parallel\"");
  });
  generic.op.head = fmt("linalg.generic {{indexing_maps = [{0}], "
                        "iterator_types = [{1}]",
                        join(generic.maps, ", "), join(iterators, ", ")) +
                    "}";
  generic.op.tail = generic.body.finish(results, /*isGeneric=*/true);
  generic.op.bound = results.front().bound;
  return writer.addOp(generic.op);
}

Buffer *
ProgramGenerator::map(Buffer *in,
                      function_ref<Scalar(BodyWriter &, Scalar)> function) {
  Generic generic{in->shape, BodyWriter(random)};
  Scalar value = function(generic.body, generic.read(in, generic.getAll()));
  generic.write(writer.addEmpty(in->shape, value.type), generic.getAll());
  return finish(generic, value);
}

Buffer *ProgramGenerator::tame(Buffer *in) {
  if (in->type.isFloat() ? in->bound <= 16 : in->type != i1)
    return in;
  return map(in, [](BodyWriter &body, const Scalar &value) {
    return value.type == i1 ? body.cast(value, i8) : body.clamp(value, 16);
  });
}

Buffer *ProgramGenerator::addElementwise(Buffer *in) {
  Generic generic{{}, BodyWriter(random)};
  Scalar first = start(generic, in), value = first;
  for (int64_t count = random.between(1, 3); count > 0; --count)
    value = mixInto(generic, value);
  Loops used = reorder(generic.getAll());
  Shape shape = getShape(generic.loops, used);
  bool isUpdate = random.oneIn(5);
  Buffer *out =
      isUpdate ? getInitial(shape, value.type) : getOutput(shape, value.type);
  Scalar old = generic.write(out, used);
  SmallVector<Scalar> results = {isUpdate ? generic.body.mix(value, old)
                                          : value};
  if (random.oneIn(8)) {
    results.push_back(generic.body.mix(first));
    used = reorder(used);
    generic.write(writer.addEmpty(getShape(generic.loops, used), first.type),
                  used);
  }
  return finish(generic, results);
}

Scalar ProgramGenerator::combine(BodyWriter &body, Scalar value, Scalar sum,
                                 int64_t count) {
  ElementType type = sum.type;
  value = body.cast(value, type);
  StringRef name;
  double bound = std::max(value.bound, sum.bound);
  if (!type.isFloat()) {
    name = type == i1
               ? random.pick({"andi", "ori", "xori"})
               : random.pick({"addi", "addi", "addi", "muli", "maxsi", "minsi",
                              "maxui", "minui", "xori", "subi"});
    // Neither of these two may be reordered.
    if (type != i1 && random.oneIn(10))
      sum = body.binary("muli", sum, body.constant(3, type));
  } else if (double total = sum.bound + double(count) * value.bound;
             total <= type.exactLimit && !random.oneIn(4)) {
    name = "addf";
    bound = total;
  } else if (random.oneIn(5)) {
    name = "mulf";
    Scalar isPositive = body.cast(value, i1), one = body.constant(1, type);
    value = body.select(isPositive, one, body.constant(-1, type));
  } else {
    name = random.pick({"maximumf", "minimumf", "maxnumf", "minnumf"});
    // All lose to zero, so that padding with it shows.
    if (!random.oneIn(3)) {
      value = body.clamp(value, 4);
      value = body.binary(name.starts_with("max") ? "subf" : "addf", value,
                          body.constant(5, type));
      bound = std::max(bound, 9.0);
    }
  }
  if (random.oneIn(2))
    std::swap(value, sum);
  return body.binary(name, sum, value, bound);
}

/// Also contractions, whose second operand has loops of its own.
Buffer *ProgramGenerator::addReduction(Buffer *in) {
  Shape more;
  bool isContraction = random.oneIn(3);
  if (in->shape.empty() || (isContraction && in->shape.size() < 5))
    more.push_back(
        drawDim(std::min<int64_t>(getRoom(maxIterations, in->shape), 130)));
  Generic generic{{}, BodyWriter(random)};
  BodyWriter &body = generic.body;
  Scalar value = start(generic, in, more);
  Loops kept = generic.getAll();
  do {
    auto *loop = kept.begin() + random.between(0, kept.size() - 1);
    generic.reductions.push_back(*loop);
    kept.erase(loop);
  } while (!kept.empty() &&
           (random.oneIn(4) ||
            getNumElements(getShape(generic.loops, kept)) > 2 * maxElements));
  if (!more.empty()) {
    // It has the loop that `in` lacks.
    Loops used = generic.getAll();
    erase_if(used, [&](int64_t loop) {
      return is_contained(kept, loop) &&
             StringRef(generic.maps[0])
                 .split("->")
                 .second.contains(fmt("d{0}", loop)) &&
             !random.oneIn(4);
    });
    used = reorder(used);
    Scalar factor =
        generic.read(getInput(getShape(generic.loops, used), in->type), used);
    value = body.clamp(value, 16);
    value = body.binary(in->type.isFloat() ? "mulf" : "muli", value, factor,
                        value.bound * factor.bound);
  }
  while (random.oneIn(3))
    value = mixInto(generic, value);

  kept = reorder(kept);
  Shape shape = getShape(generic.loops, kept);
  int64_t count = getNumElements(getShape(generic.loops, generic.reductions));
  ElementType type = random.oneIn(4) ? drawType() : value.type;
  Scalar sum = generic.write(getInitial(shape, type), kept);
  if (!random.oneIn(5))
    return finish(generic, combine(body, value, sum, count));
  Scalar second = generic.write(writer.addArgument(shape, i32), kept);
  if (random.oneIn(2))
    return finish(generic, {combine(body, value, sum, count),
                            combine(body, value, second, count)});
  // The place of the first maximum.
  value = body.cast(value, type);
  Scalar isGreater = body.isGreater(value, sum);
  Scalar place = body.getIndex(generic.reductions.front(), i32);
  return finish(generic, {body.select(isGreater, value, sum),
                          body.select(isGreater, place, second)});
}

/// Squares as complex numbers, by way of a buffer of them.
Buffer *ProgramGenerator::addComplex(Buffer *in) {
  static constexpr ElementType complex{"complex<f32>", 64};
  Buffer *numbers = map(in, [](BodyWriter &body, const Scalar &element) {
    Scalar real = body.clamp(body.cast(element, f32), 4);
    return body.add(fmt("complex.create {0}, {1} : {2}", real.name,
                        body.constant(2, f32).name, complex.name),
                    complex);
  });
  return map(numbers, [&](BodyWriter &body, const Scalar &number) {
    Scalar square = body.add(
        fmt("complex.mul {0}, {0} : {1}", number.name, complex.name), complex);
    return body.add(fmt("complex.{0} {1} : {2}", random.pick({"re", "im"}),
                        square.name, complex.name),
                    f32, 16);
  });
}

/// A reduction whose result meets its input again, as in a layer norm.
Buffer *ProgramGenerator::addNormalization(Buffer *in) {
  if (in->shape.empty())
    return addElementwise(in);
  Generic reduction{in->shape, BodyWriter(random)};
  Loops all = reduction.getAll(), kept = all;
  int64_t loop = random.oneIn(2) ? all.back() : random.pickFrom(all);
  reduction.reductions = {loop};
  llvm::erase(kept, loop);
  Scalar value = reduction.read(in, all);
  Scalar sum =
      reduction.write(getInitial(getShape(in->shape, kept), in->type), kept);
  Buffer *sums = finish(
      reduction, combine(reduction.body, value, sum, in->shape[loop].size));
  writer.share(sums);

  Generic use{in->shape, BodyWriter(random)};
  value = use.read(in, all);
  value = use.body.mix(value, use.read(sums, kept));
  use.write(getOutput(in->shape, in->type), all);
  return finish(use, value);
}

/// A softmax, or a sum of exponentials. Either is inexact, and ends a program.
Buffer *ProgramGenerator::addExponential(Buffer *in) {
  if (in->shape.empty() || getNumElements(in->shape) == 0)
    return addElementwise(in);
  int64_t loop = random.oneIn(2) ? in->shape.size() - 1
                                 : random.between(0, in->shape.size() - 1);
  // The reference adds in the type itself.
  bool isNarrow = in->type == f16 && in->shape[loop].size <= 33;
  ElementType type = isNarrow || in->type == f64 ? in->type : f32;
  if (in->type != type || in->bound > 3)
    in = map(in, [&](BodyWriter &body, const Scalar &value) {
      return body.clamp(body.cast(value, type), 3);
    });
  writer.program.tolerance = isNarrow ? 0.02 : type == f64 ? 1e-11 : 1e-4;
  if (!random.oneIn(3))
    return writer.addOp({fmt("linalg.softmax dimension({0})", loop),
                         "",
                         {},
                         {in},
                         {getOutput(in->shape, type)}});
  Generic generic{in->shape, BodyWriter(random)};
  Loops kept = generic.getAll();
  generic.reductions = {loop};
  llvm::erase(kept, loop);
  Scalar value = generic.read(in, generic.getAll());
  Scalar sum = generic.write(
      writer.addFilled(getShape(in->shape, kept), type, "0.0", 0), kept);
  value =
      generic.body.add(fmt("math.exp {0} : {1}", value.name, type.name), type);
  return finish(generic, generic.body.binary("addf", sum, value));
}

} // namespace tilecast::testing
