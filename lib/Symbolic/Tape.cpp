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

#include <unordered_map>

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
      registers.emplace(input, position);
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
    if (auto known = registers.find(atom); known != registers.end())
      return known->second;
    unsigned result = compileFunction(atom);
    registers.emplace(atom, result);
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
  std::unordered_map<Atom, unsigned, Hash> registers;
};

std::optional<Tape> Tape::compile(const Expr &expr) {
  Tape tape;
  tape.inputs = expr.getSymbols();
  Compiler compiler(tape);
  tape.result = compiler.compile(expr);
  if (compiler.failed)
    return std::nullopt;
  return tape;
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
