//===- RandomKernel.cpp - Random kernels for property tests ---------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "RandomKernel.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;
using namespace tilecast::testing;

namespace {

struct Integer {
  std::string name;
  /// Whether all threads of a block have the same value.
  bool isUniform = true;
};

/// Every random choice is a statement or an element of a braced list, so that
/// the order of the choices is the same with every compiler.
class Generator {
public:
  explicit Generator(Random &random) : random(random) {}
  std::string generate();

private:
  using Body = function_ref<void()>;

  /// Appends a line in which `$0`, `$1`, ... stand for `parts`.
  void emit(StringRef line, ArrayRef<std::string> parts = {});
  std::string makeName() { return "%v" + std::to_string(numNames++); }
  std::string define(StringRef op, ArrayRef<std::string> parts = {});
  Integer derive(const Twine &op, ArrayRef<Integer> operands);
  std::string number(int64_t low, int64_t high) {
    return std::to_string(random.between(low, high));
  }

  Integer constant(int64_t value, const std::string &type = "index");
  Integer leaf() { return indices[random.between(0, indices.size() - 1)]; }
  Integer index(int depth = 2);
  Integer unusualIndex(int depth);
  Integer integer(const std::string &type);
  Integer positive(const std::string &type = "index");
  Integer toIndex(const Integer &value, const std::string &type);
  Integer condition(int depth = 2);
  std::string affineExpr();
  std::string address();

  /// Emits statements that may use `counters`, inside control flow that
  /// `controls` decide.
  void emitBody(ArrayRef<Integer> counters, ArrayRef<Integer> controls);
  void emitStatement();
  void emitWork();
  void emitVectorWork();
  void emitBufferWork();
  void emitFor();
  void emitStridedFor();
  void emitCountingFor();
  void emitAffineFor();
  void emitParallel();
  void emitWhile();
  void emitLoopWithBreak();
  void emitIf();
  void emitAffineIf();
  void emitSwitch();
  void emitCall();

  Random &random;
  std::string text;
  std::string functions;
  unsigned numNames = 0;
  /// The indices in scope, and those that may be affine operands.
  std::vector<Integer> indices;
  std::vector<Integer> affineIndices;
  unsigned depth = 0;
  bool isConvergent = true;
};

} // namespace

static constexpr unsigned maxDepth = 3;
static constexpr StringLiteral parameters =
    "%n: index, %m: index, %step: index, %p: i32, %q: i8, %a: memref<?xf32>, "
    "%b: memref<?xf32>, %table: memref<4xi32>";
static constexpr StringLiteral sharedType =
    "memref<16xf32, #gpu.address_space<workgroup>>";
static constexpr StringLiteral prologue = R"(
  %x = arith.constant 1.0 : f32
  %xs = arith.constant dense<1.0> : vector<4xf32>
  %tx = gpu.thread_id x
  %ty = gpu.thread_id y
  %bx = gpu.block_id x
  %by = gpu.block_id y
  %threads = gpu.block_dim x
  %blocks = gpu.grid_dim x
  %first = arith.muli %bx, %threads : index
  %id = arith.addi %first, %tx : index
  %all = arith.muli %blocks, %threads : index)";

static bool areUniform(ArrayRef<Integer> values) {
  return all_of(values, [](const Integer &value) { return value.isUniform; });
}

void Generator::emit(StringRef line, ArrayRef<std::string> parts) {
  for (size_t at = 0; at < line.size(); ++at)
    if (line[at] == '$')
      text += parts[line[++at] - '0'];
    else
      text += line[at];
  text += '\n';
}

std::string Generator::define(StringRef op, ArrayRef<std::string> parts) {
  std::string name = makeName();
  emit(name + " = " + op.str(), parts);
  return name;
}

Integer Generator::derive(const Twine &op, ArrayRef<Integer> operands) {
  std::vector<std::string> names;
  for (const Integer &operand : operands)
    names.push_back(operand.name);
  return {define(op.str(), names), areUniform(operands)};
}

//===----------------------------------------------------------------------===//
// Integers
//===----------------------------------------------------------------------===//

Integer Generator::constant(int64_t value, const std::string &type) {
  return {define("arith.constant $0 : $1", {std::to_string(value), type})};
}

Integer Generator::toIndex(const Integer &value, const std::string &type) {
  if (type == "index")
    return value;
  return derive(Twine("arith.index_cast") + (random.oneIn(3) ? "ui" : "") +
                    " $0 : " + type + " to index",
                value);
}

Integer Generator::positive(const std::string &type) {
  if (!random.oneIn(3))
    return constant(random.pick({1, 1, 1, 2, 2, 3, 4, 5, 8}), type);
  Integer value{random.pick({"%step", "%step", "%threads", "%blocks"})};
  return type == "index"
             ? value
             : derive("arith.index_cast $0 : index to " + type, value);
}

Integer Generator::index(int depth) {
  auto binary = [&](const char *op, std::initializer_list<Integer> operands) {
    return derive(Twine(op) + " $0, $1 : index", operands);
  };
  if (depth == 0 || random.oneIn(2))
    return random.oneIn(4) ? constant(random.between(-3, 12)) : leaf();
  switch (random.between(0, 12)) {
  case 0:
  case 1:
  case 2:
    return binary(random.pick({"arith.addi", "arith.addi", "arith.subi"}),
                  {index(depth - 1), index(depth - 1)});
  case 3:
    return binary("arith.muli", {index(depth - 1), positive()});
  case 4:
    return binary(random.pick({"arith.minsi", "arith.maxsi", "arith.minui"}),
                  {index(depth - 1), index(depth - 1)});
  case 5:
    return binary(random.pick({"arith.divsi", "arith.remsi", "arith.ceildivsi",
                               "arith.floordivsi", "arith.divui", "arith.remui",
                               "arith.ceildivui"}),
                  {index(depth - 1), positive()});
  case 6:
    return binary(random.pick({"arith.shli", "arith.shrsi", "arith.shrui",
                               "arith.andi", "arith.ori", "arith.xori"}),
                  {index(depth - 1), constant(random.between(0, 3))});
  case 7:
    return derive("arith.select $0, $1, $2 : index",
                  {condition(depth - 1), index(depth - 1), index(depth - 1)});
  case 8:
    return toIndex(derive("memref.load %table[$0] : memref<4xi32>",
                          constant(random.between(0, tableSize - 1))),
                   "i32");
  case 9:
    return derive("memref.dim %a, $0 : memref<?xf32>", constant(0));
  case 12:
    return unusualIndex(depth);
  case 10: {
    std::string op = random.pick({"apply", "min", "max"});
    std::string results = affineExpr();
    if (op != "apply")
      results += ", " + affineExpr();
    auto pickAffine = [&] {
      return affineIndices[random.between(0, affineIndices.size() - 1)];
    };
    return derive("affine." + op + " affine_map<(d0, d1)[s0] -> (" + results +
                      ")>($0, $1)[%n]",
                  {pickAffine(), pickAffine()});
  }
  default: {
    std::string type = random.pick({"i8", "i16", "i32", "i64"});
    return toIndex(integer(type), type);
  }
  }
}

Integer Generator::unusualIndex(int depth) {
  switch (random.between(0, 7)) {
  case 0:
    return {define(random.pick(
                {"gpu.lane_id", "gpu.global_id x", "gpu.subgroup_id : index"})),
            false};
  case 1:
    return derive("arith.muli $0, $1 : index", {leaf(), leaf()});
  case 2:
    return toIndex(condition(depth - 1), "i1");
  case 3: {
    std::string op = random.pick({"divsi", "remsi", "ceildivsi", "floordivsi"});
    return derive("arith." + op + " $0, $1 : index",
                  {index(depth - 1), constant(random.between(-4, -1))});
  }
  case 4: {
    std::string op = random.pick({"andi", "ori", "xori", "maxui"});
    return derive("arith." + op + " $0, $1 : index", {leaf(), leaf()});
  }
  case 5:
    return derive("arith.shli $0, $1 : index",
                  {constant(1), derive("arith.remui $0, $1 : index",
                                       {leaf(), constant(5)})});
  case 6:
    return derive(
        "arith.andi $0, $1 : index",
        {index(depth - 1), constant(random.pick({-4, -2, 6, 7, 12}))});
  default: {
    Integer place =
        derive("arith.remui $0, $1 : index", {leaf(), constant(tableSize)});
    return toIndex(derive("memref.load %table[$0] : memref<4xi32>", place),
                   "i32");
  }
  }
}

Integer Generator::integer(const std::string &type) {
  if (type == "index")
    return index();
  if (random.oneIn(5))
    return constant(random.between(-4, 20), type);
  if (random.oneIn(4)) {
    // An argument, widened or narrowed.
    bool isByte = random.oneIn(2);
    Integer argument{isByte ? "%q" : "%p"};
    std::string from = isByte ? "i8" : "i32";
    if (from == type)
      return argument;
    const char *op = isByte || type == "i64"
                         ? random.pick({"arith.extsi", "arith.extui"})
                         : "arith.trunci";
    return derive(Twine(op) + " $0 : " + from + " to " + type, argument);
  }
  Integer value = derive("arith.index_cast $0 : index to " + type, index(1));
  if (!random.oneIn(4))
    return value;
  // In eight bits, these often wrap.
  std::string op = random.pick({"arith.addi", "arith.subi", "arith.muli"});
  int64_t limit = type == "i8" ? 120 : 4;
  return derive(op + " $0, $1 : " + type,
                {value, constant(random.between(1, limit), type)});
}

Integer Generator::condition(int depth) {
  if (depth > 0 && random.oneIn(4)) {
    std::string op = random.pick({"andi", "andi", "ori", "xori"});
    return derive("arith." + op + " $0, $1 : i1",
                  {condition(depth - 1), condition(depth - 1)});
  }
  std::string predicate = random.pick(
      {"slt", "slt", "sle", "sgt", "sge", "eq", "ne", "ult", "ule", "ugt"});
  std::string op = "arith.cmpi " + predicate + ", $0, $1 : ";
  if (depth == 0 || !random.oneIn(4))
    return derive(op + "index", {index(depth), index(depth / 2)});
  std::string type = random.pick({"i8", "i32", "i64"});
  return derive(op + type, {integer(type), integer(type)});
}

/// An expression in d0, d1 and s0.
std::string Generator::affineExpr() {
  std::string expr = random.pick(
      {"d0", "d1", "s0", "d0 + d1", "s0 - d0", "d0 * 2", "d1 - d0", "0"});
  expr = "(" + expr + " + " + number(-3, 6) + ")";
  if (random.oneIn(3)) {
    expr += random.pick({" floordiv ", " ceildiv ", " mod "});
    expr += number(2, 5);
  }
  return expr;
}

/// An index that leaves room for a vector.
std::string Generator::address() {
  return derive("arith.remui $0, $1 : index", {leaf(), constant(8)}).name;
}

//===----------------------------------------------------------------------===//
// Work
//===----------------------------------------------------------------------===//

void Generator::emitWork() {
  bool isShared = random.oneIn(3);
  std::string buffer = isShared ? "%shared" : "%b";
  std::string type = isShared ? sharedType.str() : "memref<?xf32>";
  switch (random.between(0, 8)) {
  case 8:
    return emitBufferWork();
  case 0:
    return emitVectorWork();
  case 1:
    define("memref.atomic_rmw addf %x, $0[$1] : (f32, $2) -> f32",
           {buffer, address(), type});
    return;
  case 2:
    if (isConvergent && random.oneIn(2))
      return emit("gpu.barrier");
    if (isConvergent)
      return emit(
          "$0:2 = gpu.shuffle idx %x, $1, $2 : f32",
          {makeName(), constant(0, "i32").name, constant(1, "i32").name});
    [[fallthrough]];
  default: {
    std::string loaded =
        define("memref.load $0[$1] : $2", {buffer, address(), type});
    std::string result = define(
        random.pick({"arith.addf $0, %x : f32", "arith.mulf $0, $0 : f32",
                     "math.fma $0, $0, %x : f32", "arith.negf $0 : f32",
                     "arith.maximumf $0, %x : f32", "math.exp $0 : f32"}),
        loaded);
    if (random.oneIn(2))
      emit("memref.store $0, $1[$2] : $3", {result, buffer, address(), type});
  }
  }
}

void Generator::emitVectorWork() {
  auto mask = [&] {
    if (!random.oneIn(4))
      return define("vector.create_mask $0 : vector<4xi1>", index(1).name);
    return define(
        "arith.cmpf olt, $0, %xs : vector<4xf32>",
        define("vector.load %a[$0] : memref<?xf32>, vector<4xf32>", address()));
  };
  // Any place from the start on, perhaps beyond the end.
  auto anywhere = [&] {
    return derive("arith.maxsi $0, $1 : index", {index(), constant(0)}).name;
  };
  switch (random.between(0, 5)) {
  case 0:
    define(
        "vector.reduction <add>, $0 : vector<4xf32> into f32",
        define("vector.load %a[$0] : memref<?xf32>, vector<4xf32>", address()));
    return;
  case 1:
    return emit("vector.store $0, %shared[$1] : $2, vector<4xf32>",
                {define("vector.fma %xs, %xs, %xs : vector<4xf32>"), address(),
                 sharedType.str()});
  case 2:
    define("vector.maskedload %a[$0], $1, %xs : memref<?xf32>, vector<4xi1>, "
           "vector<4xf32> into vector<4xf32>",
           {address(), mask()});
    return;
  case 3:
    return emit("vector.maskedstore %b[$0], $1, %xs : memref<?xf32>, "
                "vector<4xi1>, vector<4xf32>",
                {address(), mask()});
  case 4:
    define("vector.transfer_read %a[$0], %x : memref<?xf32>, vector<4xf32>",
           anywhere());
    return;
  default:
    return emit(
        "vector.transfer_write %xs, %b[$0], $1 : vector<4xf32>, memref<?xf32>",
        {anywhere(), mask()});
  }
}

/// Work on a whole view, whose size is computed.
void Generator::emitBufferWork() {
  std::string type = "memref<?xf32, strided<[1], offset: ?>>";
  std::string view =
      define("memref.subview %b[$0] [$1] [1] : memref<?xf32> to $2",
             {address(), address(), type});
  switch (random.between(0, 3)) {
  case 0:
    return emit("linalg.fill ins(%x : f32) outs($0 : $1)", {view, type});
  case 1:
    return emit("linalg.add ins($0, $0 : $1, $1) outs($0 : $1)", {view, type});
  case 2:
    return emit("memref.copy $0, $0 : $1 to $1", {view, type});
  default:
    indices.push_back(
        {define("memref.dim $0, $1 : $2", {view, constant(0).name, type}),
         false});
  }
}

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

void Generator::emitBody(ArrayRef<Integer> counters,
                         ArrayRef<Integer> controls) {
  SaveAndRestore keepIndices(indices);
  SaveAndRestore keepDepth(depth, depth + 1);
  SaveAndRestore keepConvergence(isConvergent,
                                 isConvergent && areUniform(controls));
  // Thrice, so that inner loops often depend on outer ones.
  for (const Integer &counter : counters)
    indices.insert(indices.end(), 3, {counter.name, areUniform(controls)});
  for (int64_t count = random.between(1, 2); count > 0; --count)
    emitStatement();
}

void Generator::emitFor() {
  std::string type = random.pick(
      {"index", "index", "index", "index", "i8", "i16", "i32", "i32", "i64"});
  Integer bounds[] = {random.oneIn(2) ? constant(0, type) : integer(type),
                      integer(type), positive(type)};
  Integer counter{makeName()};
  emit("scf.for $0 $1 = $2 to $3 step $4 : $5 {",
       {random.oneIn(5) ? "unsigned" : "", counter.name, bounds[0].name,
        bounds[1].name, bounds[2].name, type});
  emitBody(toIndex(counter, type), bounds);
  emit("}");
}

/// A grid-stride or block-stride loop, or tiles with a tail.
void Generator::emitStridedFor() {
  Integer end = index(1);
  Integer counter{makeName()};
  if (random.oneIn(2)) {
    bool isGrid = random.oneIn(2);
    emit("scf.for $0 = $1 to $2 step $3 {",
         {counter.name, isGrid ? "%id" : "%tx", end.name,
          isGrid ? "%all" : "%threads"});
    emitBody(counter, Integer{"", false});
    return emit("}");
  }
  Integer tile = positive();
  emit("scf.for $0 = $1 to $2 step $3 {",
       {counter.name, constant(0).name, end.name, tile.name});
  Integer size =
      derive("arith.minsi $0, $1 : index",
             {tile, derive("arith.subi $0, $1 : index", {end, counter})});
  Integer inner{makeName()};
  emit("scf.for $0 = $1 to $2 step $3 {",
       {inner.name, constant(0).name, size.name, constant(1).name});
  emitBody({counter, inner}, end);
  emit("}}");
}

/// A loop that carries a second counter, which later code may use.
void Generator::emitCountingFor() {
  Integer inputs[] = {index(1), index(1), index(1), positive()};
  Integer counter{makeName()};
  Integer carried{makeName()};
  Integer result = derive("scf.for " + counter.name + " = $0 to $1 step $3 " +
                              "iter_args(" + carried.name + " = $2) -> index {",
                          inputs);
  emitBody({counter, carried}, inputs);
  std::string update = random.pick({"addi", "addi", "addi", "subi", "maxsi"});
  Integer operand = random.oneIn(4) ? counter : positive();
  emit("scf.yield $0 : index\n}",
       derive("arith." + update + " $0, $1 : index", {carried, operand}).name);
  indices.push_back(result);
}

void Generator::emitAffineFor() {
  auto bound = [&](const char *kind) {
    std::string results = affineExpr();
    if (random.oneIn(3))
      results += ", " + affineExpr();
    return kind + (" affine_map<(d0, d1)[s0] -> (" + results + ")>");
  };
  Integer operands[] = {
      affineIndices.back(),
      affineIndices[random.between(0, affineIndices.size() - 1)]};
  Integer counter{makeName(), areUniform(operands)};
  emit("affine.for $0 = $1($3, $4)[%m] to $2($3, $4)[%n] step $5 {",
       {counter.name, bound("max"), bound("min"), operands[0].name,
        operands[1].name, number(1, 3)});
  affineIndices.push_back(counter);
  emitBody(counter, operands);
  affineIndices.pop_back();
  emit("}");
}

void Generator::emitParallel() {
  Integer bounds[] = {index(0), constant(0), index(1),
                      index(0), positive(),  constant(1)};
  Integer counters[] = {{makeName()}, {makeName()}};
  emit("scf.$0 ($1, $2) = ($3, $4) to ($5, $6) step ($7, $8) {",
       {random.pick({"parallel", "forall"}), counters[0].name, counters[1].name,
        bounds[0].name, bounds[1].name, bounds[2].name, bounds[3].name,
        bounds[4].name, bounds[5].name});
  emitBody(counters, bounds);
  emit("}");
}

void Generator::emitWhile() {
  std::string type = random.pick({"index", "index", "i32", "i64", "i16"});
  Integer start = integer(type);
  Integer limit = integer(type);
  Integer operand = positive(type);
  std::string update = "addi";
  std::string predicate = random.pick({"slt", "slt", "sle", "ult"});
  switch (random.between(0, 5)) {
  case 0:
    update = "subi";
    predicate = random.pick({"sgt", "sge"});
    break;
  case 1:
    update = random.pick({"shrui", "shrsi", "divsi", "divui"});
    operand = constant(update[0] == 's' ? random.between(1, 2)
                                        : random.pick({2, 2, 3, 4}),
                       type);
    predicate = random.pick({"sgt", "ugt", "ne"});
    limit = constant(predicate == "ne" ? 0 : random.between(0, 2), type);
    break;
  case 2:
    update = random.pick({"shli", "muli"});
    operand = constant(random.between(1, 2) + (update == "muli"), type);
    start = positive(type);
    break;
  case 3:
    operand = constant(1, type);
    limit = derive("arith.addi $0, $1 : " + type, {start, positive(type)});
    predicate = "ne";
    break;
  default:
    break;
  }

  Integer controls[] = {start, limit, operand};
  auto emitIteration = [&](const Integer &counter) {
    emitBody(toIndex(counter, type), controls);
    return derive("arith." + update + " $0, $1 : " + type, {counter, operand});
  };
  Integer before{makeName()};
  Integer after{makeName()};
  Integer result{define("scf.while ($0 = $1) : ($2) -> $2 {",
                        {before.name, start.name, type}),
                 areUniform(controls)};
  bool testsLast = random.oneIn(3);
  Integer tested = testsLast ? emitIteration(before) : before;
  emit("scf.condition($0) $1 : $2\n} do {\n^bb0($3: $2):",
       {define("arith.cmpi $0, $1, $2 : $3",
               {predicate, tested.name, limit.name, type}),
        tested.name, type, after.name});
  emit("scf.yield $0 : $1\n}",
       {(testsLast ? after : emitIteration(after)).name, type});
  if (random.oneIn(3))
    indices.push_back(toIndex(result, type));
}

/// A counted loop with a second way out, at a random place in its body.
void Generator::emitLoopWithBreak() {
  Integer bounds[] = {index(0), index(1), positive(), {"", false}};
  std::string label = "^b" + std::to_string(numNames++);
  Integer counter{makeName(), false};
  Integer result{define("scf.execute_region -> index {"), false};
  emit("cf.br $0_head($1 : index)\n$0_head($2: index):",
       {label, bounds[0].name, counter.name});
  emit("cf.cond_br $1, $0_body, $0_exit\n$0_body:",
       {label,
        derive("arith.cmpi slt, $0, $1 : index", {counter, bounds[1]}).name});
  if (random.oneIn(2))
    emitBody(counter, bounds);
  std::string predicate = random.pick({"sge", "sgt", "eq"});
  emit("cf.cond_br $1, $0_$2, $0_rest\n$0_rest:",
       {label,
        derive("arith.cmpi " + predicate + ", $0, $1 : index",
               {counter, index(1)})
            .name,
        random.pick({"exit", "exit", "next"})});
  emitBody(counter, bounds);
  emit("cf.br $0_next\n$0_next:", label);
  emit("cf.br $0_head($1 : index)\n$0_exit:\nscf.yield $2 : index\n}",
       {label, derive("arith.addi $0, $1 : index", {counter, bounds[2]}).name,
        counter.name});
  if (random.oneIn(3))
    indices.push_back(result);
}

void Generator::emitIf() {
  Integer taken = condition();
  bool hasResult = random.oneIn(4);
  Integer result{makeName(), taken.isUniform};
  emit(hasResult ? "$1 = scf.if $0 -> index {" : "scf.if $0 {",
       {taken.name, result.name});
  auto emitSide = [&] {
    emitBody({}, taken);
    if (!hasResult)
      return;
    Integer value = index(1);
    result.isUniform &= value.isUniform;
    emit("scf.yield $0 : index", value.name);
  };
  emitSide();
  if (hasResult || random.oneIn(2)) {
    emit("} else {");
    emitSide();
  }
  emit("}");
  if (hasResult)
    indices.push_back(result);
}

void Generator::emitAffineIf() {
  std::string constraints = affineExpr() + " >= 0";
  if (random.oneIn(2)) {
    constraints += ", " + affineExpr();
    constraints += random.pick({" >= 0", " == 0"});
  }
  Integer operands[] = {
      affineIndices.back(),
      affineIndices[random.between(0, affineIndices.size() - 1)]};
  emit("affine.if affine_set<(d0, d1)[s0] : ($0)>($1, $2)[%n] {",
       {constraints, operands[0].name, operands[1].name});
  emitBody({}, operands);
  if (random.oneIn(2)) {
    emit("} else {");
    emitBody({}, operands);
  }
  emit("}");
}

void Generator::emitSwitch() {
  Integer value = index();
  emit("scf.index_switch $0", value.name);
  for (const std::string &label :
       {"case " + number(-1, 1), "case " + number(2, 4),
        std::string("default")}) {
    emit("$0 {", label);
    emitBody({}, value);
    emit("scf.yield\n}");
  }
}

/// Calls a new function, which takes other values for `%n` and `%m`.
void Generator::emitCall() {
  Integer arguments[] = {index(1), leaf()};
  std::string callee = "@f" + std::to_string(numNames++);
  Integer result{
      define("func.call $0($1, $2, %step, %p, %q, %a, %b, %table, "
             "%shared) : (index, index, index, i32, i8, "
             "memref<?xf32>, memref<?xf32>, memref<4xi32>, $3) -> index",
             {callee, arguments[0].name, arguments[1].name, sharedType.str()}),
      false};
  {
    SaveAndRestore keepText(text, std::string());
    SaveAndRestore keepIndices(indices, {{"%n"}, {"%m"}, {"%tx", false}});
    SaveAndRestore keepAffineIndices(affineIndices, indices);
    emit("func.func private $0($1, %shared: $2) -> index {$3",
         {callee, parameters.str(), sharedType.str(), prologue.str()});
    emitBody({}, arguments);
    emit("return $0 : index\n}", index(1).name);
    functions += text;
  }
  indices.push_back(result);
}

void Generator::emitStatement() {
  if (depth > maxDepth || random.between(0, maxDepth + 1) < depth)
    return emitWork();
  (this->*random.pick({&Generator::emitFor, &Generator::emitFor,
                       &Generator::emitFor, &Generator::emitStridedFor,
                       &Generator::emitStridedFor, &Generator::emitCountingFor,
                       &Generator::emitAffineFor, &Generator::emitParallel,
                       &Generator::emitWhile, &Generator::emitWhile,
                       &Generator::emitIf, &Generator::emitIf,
                       &Generator::emitIf, &Generator::emitAffineIf,
                       &Generator::emitSwitch, &Generator::emitLoopWithBreak,
                       &Generator::emitCall}))();
}

std::string Generator::generate() {
  indices = {{"%n"},  {"%n"},         {"%m"},         {"%bx"},
             {"%by"}, {"%ty", false}, {"%id", false}, {"%tx", false}};
  affineIndices = indices;
  emit("gpu.func @k($0) workgroup(%shared: $1) kernel {$2",
       {parameters.str(), sharedType.str(), prologue.str()});
  emitBody({}, {});
  emit("gpu.return\n}");
  return "gpu.module @kernels {\n" + functions + text + "}\n";
}

std::string tilecast::testing::generateKernel(Random &random) {
  return Generator(random).generate();
}
