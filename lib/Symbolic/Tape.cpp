//===- Tape.cpp - Fast evaluation in machine words ------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "tilecast/Symbolic/Tape.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/bit.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace tilecast::sym;

enum class Tape::Opcode : uint8_t {
  Constant,   ///< immediate
  Scale,      ///< immediate * a
  AddScaled,  ///< a + immediate * b
  Offset,     ///< a + immediate
  ShiftRight, ///< a >> immediate
  Mask,       ///< a & immediate
  Multiply,
  FloorDiv,
  Mod,
  Min,
  Max,
  IsNonNegative,
  BitAnd,
  Pow2,
  BitWidth,
};

class Tape::Compiler {
public:
  explicit Compiler(Tape &tape) : tape(tape) {
    for (auto [position, input] : enumerate(tape.inputs))
      registers.emplace_back(&input, position);
  }

  /// Returns the register that holds `expr`.
  unsigned compile(const Expr &expr) {
    int64_t constant = toWord(expr.getConstantTerm());
    if (expr.isConstant())
      return emit(Opcode::Constant, none, none, constant);
    unsigned sum = none;
    for (const Term &term : expr.getTerms()) {
      unsigned product = compile(term.factors.front());
      for (const Atom &factor : drop_begin(term.factors))
        product = emit(Opcode::Multiply, product, compile(factor));
      int64_t scale = toWord(term.coefficient);
      if (sum != none)
        sum = emit(Opcode::AddScaled, sum, product, scale);
      else
        sum = scale == 1 ? product : emit(Opcode::Scale, product, none, scale);
    }
    return constant == 0 ? sum : emit(Opcode::Offset, sum, none, constant);
  }

  /// The operand of an instruction that has fewer than two.
  static constexpr unsigned none = ~0U;
  bool failed = false;

private:
  int64_t toWord(const Rational &value) {
    std::optional<int64_t> word = value.getInt64();
    failed |= !word;
    return word.value_or(0);
  }

  unsigned emit(Opcode opcode, unsigned a, unsigned b = none,
                int64_t immediate = 0) {
    tape.instructions.push_back({opcode, a, b, immediate});
    return tape.inputs.size() + tape.instructions.size() - 1;
  }

  unsigned compile(const Atom &atom) {
    for (auto [known, id] : registers)
      if (*known == atom)
        return id;
    unsigned result = compileFunction(atom);
    registers.emplace_back(&atom, result);
    return result;
  }

  unsigned compileFunction(const Atom &atom) {
    ArrayRef<Expr> operands = atom.getOperands();
    if (atom.getKind() == AtomKind::Sum) {
      failed = true;
      return 0;
    }
    unsigned a = compile(operands[0]);
    auto binary = [&](Opcode opcode) {
      return emit(opcode, a, compile(operands[1]));
    };
    int64_t divisor = operands.back().getInt64().value_or(0);
    bool isPowerOfTwo = divisor > 0 && isPowerOf2_64(divisor);
    switch (atom.getKind()) {
    case AtomKind::FloorDiv:
      return isPowerOfTwo ? emit(Opcode::ShiftRight, a, none, Log2_64(divisor))
                          : binary(Opcode::FloorDiv);
    case AtomKind::Mod:
      return isPowerOfTwo ? emit(Opcode::Mask, a, none, divisor - 1)
                          : binary(Opcode::Mod);
    case AtomKind::Min:
      return binary(Opcode::Min);
    case AtomKind::Max:
      return binary(Opcode::Max);
    case AtomKind::BitAnd:
      return binary(Opcode::BitAnd);
    case AtomKind::Indicator:
      return emit(Opcode::IsNonNegative, a);
    case AtomKind::Pow2:
      return emit(Opcode::Pow2, a);
    default:
      return emit(Opcode::BitWidth, a);
    }
  }

  Tape &tape;
  /// There are too few for a hash table to pay.
  SmallVector<std::pair<const Atom *, unsigned>, 32> registers;
};

std::optional<Tape> Tape::compile(const Expr &expr) {
  Tape tape;
  tape.inputs = expr.getSymbols();
  tape.instructions.reserve(2 * size_t(std::min(expr.getSize(), 32u)) + 1);
  Compiler compiler(tape);
  tape.result = compiler.compile(expr);
  if (compiler.failed)
    return std::nullopt;
  return tape;
}

/// A run in which every value provably fits 32 bits. It needs no checks, so its
/// loops are vectorised, and it skips what the bounds alone decide.
class Tape::NarrowRun {
public:
  NarrowRun(const Tape &tape, size_t numLanes)
      : tape(tape), numLanes(numLanes) {}

  /// Returns whether the run is possible.
  bool findBounds(ArrayRef<ArrayRef<int64_t>> values) {
    for (ArrayRef<int64_t> input : values) {
      // Comparing in 32 bits is what vector units can do.
      int32_t least = INT32_MAX, most = INT32_MIN;
      uint64_t bits = 0;
      for (int64_t value : input) {
        bits |= uint64_t(value) - uint64_t(INT32_MIN);
        least = std::min(least, int32_t(value));
        most = std::max(most, int32_t(value));
      }
      if (!isUInt<32>(bits))
        return false;
      registers.push_back({least, most});
    }
    return all_of(tape.instructions, [&](const Instruction &instruction) {
      std::optional<Bounds> bounds = computeBounds(instruction);
      return bounds && registers.emplace_back(*bounds).isNarrow();
    });
  }

  std::optional<int64_t> getFixedResult() const {
    Bounds bounds = registers[tape.result];
    return bounds.isFixed() ? std::optional(bounds.min) : std::nullopt;
  }

  void run(ArrayRef<ArrayRef<int64_t>> values,
           MutableArrayRef<int64_t> results) {
    if (std::optional<int64_t> fixed = getFixedResult())
      return fill(results, *fixed);
    // A register is needed if one that is needed and not fixed reads it.
    SmallVector<bool, 64> isNeeded(registers.size());
    isNeeded[tape.result] = true;
    for (size_t id = tape.result; id >= values.size(); --id)
      if (const Instruction &user = tape.instructions[id - values.size()];
          isNeeded[id] && !registers[id].isFixed())
        for (unsigned operand : {user.a, user.b})
          if (operand != Compiler::none)
            isNeeded[operand] = true;

    lanes.resize_for_overwrite(registers.size() * numLanes);
    for (auto [id, bounds] : enumerate(registers)) {
      if (!isNeeded[id])
        continue;
      if (bounds.isFixed())
        std::fill_n(getLanes(id), numLanes, int32_t(bounds.min));
      else if (id < values.size())
        copy(values[id], getLanes(id));
      else
        execute(tape.instructions[id - values.size()], getLanes(id));
    }
    std::copy_n(getLanes(tape.result), numLanes, results.begin());
  }

private:
  struct Bounds {
    int64_t min = 0, max = 0;

    bool isFixed() const { return min == max; }
    bool isNarrow() const { return isInt<32>(min) && isInt<32>(max); }
    Bounds operator+(Bounds b) const { return {min + b.min, max + b.max}; }
    Bounds operator*(Bounds b) const {
      auto [least, most] =
          std::minmax({min * b.min, min * b.max, max * b.min, max * b.max});
      return {least, most};
    }
  };

  int32_t *getLanes(size_t id) { return &lanes[id * numLanes]; }
  std::optional<Bounds> computeBounds(const Instruction &instruction) const;
  void execute(const Instruction &instruction, int32_t *out);

  const Tape &tape;
  size_t numLanes;
  SmallVector<Bounds, 64> registers;
  SmallVector<int32_t, 8192> lanes;
};

auto Tape::NarrowRun::computeBounds(const Instruction &instruction) const
    -> std::optional<Bounds> {
  auto read = [&](unsigned operand) {
    return operand == Compiler::none ? Bounds() : registers[operand];
  };
  Bounds a = read(instruction.a), b = read(instruction.b);
  Bounds k{instruction.immediate, instruction.immediate};
  if (!k.isNarrow())
    return std::nullopt;
  switch (instruction.opcode) {
  case Opcode::Constant:
  case Opcode::Offset:
    return a + k;
  case Opcode::Scale:
    return a * k;
  case Opcode::AddScaled:
    return (b * k).isNarrow() ? std::optional(a + b * k) : std::nullopt;
  case Opcode::ShiftRight:
    if (k.min > 31)
      return std::nullopt;
    return Bounds{a.min >> k.min, a.max >> k.min};
  case Opcode::Mask:
    return (a.min & ~k.min) == (a.max & ~k.min)
               ? Bounds{a.min & k.min, a.max & k.min}
               : Bounds{0, k.min};
  case Opcode::Multiply:
    return a * b;
  case Opcode::FloorDiv:
  case Opcode::Mod:
    if (a.min < 0 || b.min < 1 || !b.isFixed())
      return std::nullopt;
    if (instruction.opcode == Opcode::FloorDiv)
      return Bounds{a.min / b.min, a.max / b.min};
    return a.min / b.min == a.max / b.min ? Bounds{a.min % b.min, a.max % b.min}
                                          : Bounds{0, b.min - 1};
  case Opcode::Min:
    return Bounds{std::min(a.min, b.min), std::min(a.max, b.max)};
  case Opcode::Max:
    return Bounds{std::max(a.min, b.min), std::max(a.max, b.max)};
  case Opcode::IsNonNegative:
    return Bounds{a.min >= 0, a.max >= 0};
  default:
    return std::nullopt;
  }
}

void Tape::NarrowRun::execute(const Instruction &instruction, int32_t *out) {
  const int32_t *a = getLanes(instruction.a);
  const int32_t *b =
      instruction.b == Compiler::none ? a : getLanes(instruction.b);
  auto map = [&](auto function) {
    std::transform(a, a + numLanes, b, out, function);
  };
  auto k = int32_t(instruction.immediate);
  // The half keeps the rounding of the product away from a whole number.
  auto divide = [reciprocal = 1. / std::max(b[0], 1)](int32_t x) {
    return int32_t((x + 0.5) * reciprocal);
  };
  switch (instruction.opcode) {
  case Opcode::Scale:
    return map([=](int32_t x, int32_t) { return x * k; });
  case Opcode::AddScaled:
    return map([=](int32_t x, int32_t y) { return x + y * k; });
  case Opcode::Offset:
    return map([=](int32_t x, int32_t) { return x + k; });
  case Opcode::ShiftRight:
    return map([=](int32_t x, int32_t) { return x >> k; });
  case Opcode::Mask:
    return map([=](int32_t x, int32_t) { return x & k; });
  case Opcode::Multiply:
    return map(std::multiplies<>());
  case Opcode::FloorDiv:
    return map([=](int32_t x, int32_t) { return divide(x); });
  case Opcode::Mod:
    return map([=](int32_t x, int32_t y) { return x - divide(x) * y; });
  case Opcode::Min:
    return map([](int32_t x, int32_t y) { return std::min(x, y); });
  case Opcode::Max:
    return map([](int32_t x, int32_t y) { return std::max(x, y); });
  case Opcode::IsNonNegative:
    return map([](int32_t x, int32_t) { return x >= 0 ? 1 : 0; });
  default:
    llvm_unreachable("it is fixed, or has no bounds");
  }
}

std::optional<int64_t>
Tape::findFixedResult(ArrayRef<ArrayRef<int64_t>> values) const {
  NarrowRun narrow(*this, 0);
  return narrow.findBounds(values) ? narrow.getFixedResult() : std::nullopt;
}

/// Sets `out` to `function` of `a` and `b`, of which either may be one value.
template <typename Function>
static void mapLanes(ArrayRef<int64_t> a, ArrayRef<int64_t> b,
                     MutableArrayRef<int64_t> out, Function function) {
  size_t strideA = a.size() > 1 ? 1 : 0;
  size_t strideB = b.size() > 1 ? 1 : 0;
  for (size_t lane = 0; lane < out.size(); ++lane)
    out[lane] = function(a[lane * strideA], b[lane * strideB]);
}

bool Tape::run(ArrayRef<ArrayRef<int64_t>> values,
               MutableArrayRef<int64_t> results) const {
  if (results.empty())
    return true;
  if (NarrowRun narrow(*this, results.size()); narrow.findBounds(values)) {
    narrow.run(values, results);
    return true;
  }
  SmallVector<ArrayRef<int64_t>, 64> registers(values);
  SmallVector<int64_t, 1024> scratch;
  scratch.resize_for_overwrite(instructions.size() * results.size());
  int64_t *next = scratch.data();
  bool overflow = false;
  auto add = [&](int64_t x, int64_t y) {
    overflow |= __builtin_add_overflow(x, y, &x);
    return x;
  };
  auto multiply = [&](int64_t x, int64_t y) {
    overflow |= __builtin_mul_overflow(x, y, &x);
    return x;
  };
  auto divide = [&](int64_t x, int64_t y) -> int64_t {
    if (y == 0 || y == -1)
      return multiply(x, y);
    return divideFloorSigned(x, y);
  };

  const int64_t zero = 0;
  for (const Instruction &instruction : instructions) {
    auto read = [&](unsigned operand) {
      return operand == Compiler::none ? ArrayRef(zero) : registers[operand];
    };
    ArrayRef<int64_t> a = read(instruction.a);
    ArrayRef<int64_t> b = read(instruction.b);
    MutableArrayRef<int64_t> out(next, std::max(a.size(), b.size()));
    next += out.size();
    auto map = [&](auto function) { mapLanes(a, b, out, function); };
    int64_t k = instruction.immediate;
    switch (instruction.opcode) {
    case Opcode::Constant:
      out[0] = k;
      break;
    case Opcode::Scale:
      map([&](int64_t x, int64_t) { return multiply(x, k); });
      break;
    case Opcode::AddScaled:
      map([&](int64_t x, int64_t y) { return add(x, multiply(y, k)); });
      break;
    case Opcode::Offset:
      map([&](int64_t x, int64_t) { return add(x, k); });
      break;
    case Opcode::ShiftRight:
      map([&](int64_t x, int64_t) { return x >> k; });
      break;
    case Opcode::Mask:
      map([&](int64_t x, int64_t) { return x & k; });
      break;
    case Opcode::Multiply:
      map(multiply);
      break;
    case Opcode::FloorDiv:
      map(divide);
      break;
    case Opcode::Mod:
      map([&](int64_t x, int64_t y) {
        int64_t multiple = multiply(divide(x, y), y);
        overflow |= __builtin_sub_overflow(x, multiple, &x);
        return x;
      });
      break;
    case Opcode::Min:
      map([](int64_t x, int64_t y) { return std::min(x, y); });
      break;
    case Opcode::Max:
      map([](int64_t x, int64_t y) { return std::max(x, y); });
      break;
    case Opcode::IsNonNegative:
      map([](int64_t x, int64_t) { return x >= 0 ? 1 : 0; });
      break;
    case Opcode::BitAnd:
      map([](int64_t x, int64_t y) { return x & y; });
      break;
    case Opcode::Pow2:
      map([&](int64_t x, int64_t) {
        overflow |= x > 62;
        return int64_t{1} << std::clamp<int64_t>(x, 0, 62);
      });
      break;
    case Opcode::BitWidth:
      map([](int64_t x, int64_t) {
        return llvm::bit_width(static_cast<uint64_t>(std::max<int64_t>(x, 0)));
      });
      break;
    }
    registers.push_back(out);
  }
  mapLanes(registers[result], zero, results,
           [](int64_t x, int64_t) { return x; });
  return !overflow;
}
