//===- ExprEmitter.cpp - Expressions as exact integer code ----------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ExprEmitter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace tilecast;
using sym::AtomKind;
using sym::Expr;
using sym::Integer;

static constexpr sym::Range countRange{0, INT64_MAX};

/// Values are whole machine words wide.
static IntegerType getType(Builder &builder, unsigned bits) {
  return builder.getIntegerType(llvm::alignTo(bits, 64));
}

void ExprEmitter::bind(const sym::Symbol &symbol, Value value) {
  Type type = value.getType();
  unsigned bits = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
  if (type.isIndex())
    value = arith::IndexCastOp::create(builder, builder.getI64Type(), value);
  else if (bits == 1)
    value = arith::ExtUIOp::create(builder, getType(builder, ++bits), value);
  atoms.insert_or_assign(symbol, clamp({value, bits}, symbol.getRange()));
}

ExprEmitter::Number ExprEmitter::getConstant(const Integer &value) {
  APInt number = sym::toAPInt(value);
  unsigned bits = number.getSignificantBits();
  IntegerType type = getType(builder, bits);
  return {arith::ConstantOp::create(
              builder, builder.getIntegerAttr(
                           type, number.sextOrTrunc(type.getWidth()))),
          bits};
}

Value ExprEmitter::resize(const Number &number, unsigned bits) {
  IntegerType type = getType(builder, bits);
  unsigned width = number.value.getType().getIntOrFloatBitWidth();
  if (width < type.getWidth())
    return arith::ExtSIOp::create(builder, type, number.value);
  if (width > type.getWidth())
    return arith::TruncIOp::create(builder, type, number.value);
  return number.value;
}

/// `bits` must hold both operands and the result.
template <typename OpT>
ExprEmitter::Number ExprEmitter::combine(const Number &a, const Number &b,
                                         unsigned bits) {
  Value lhs = resize(a, bits), rhs = resize(b, bits);
  return {OpT::create(builder, lhs, rhs), bits};
}

/// Whether `a` equals `b`, or else whether it is less.
Value ExprEmitter::compare(const Number &a, const Number &b, bool isEqual) {
  unsigned bits = std::max(a.bits, b.bits);
  Value lhs = resize(a, bits), rhs = resize(b, bits);
  return arith::CmpIOp::create(
      builder, isEqual ? arith::CmpIPredicate::eq : arith::CmpIPredicate::slt,
      lhs, rhs);
}

ExprEmitter::Number ExprEmitter::add(const Number &a, const Number &b) {
  return combine<arith::AddIOp>(a, b, std::max(a.bits, b.bits) + 1);
}

ExprEmitter::Number ExprEmitter::multiply(const Number &a, const Number &b) {
  return combine<arith::MulIOp>(a, b, a.bits + b.bits);
}

/// `b` must not be zero.
ExprEmitter::Number ExprEmitter::floorDiv(const Number &a, const Number &b) {
  // Not `arith.floordivsi`, whose expansion is wrong beyond 64 bits. The most
  // negative value over -1 needs one more bit.
  unsigned bits = std::max(a.bits + 1, b.bits);
  Number quotient = combine<arith::DivSIOp>(a, b, bits);
  Number remainder = combine<arith::RemSIOp>(a, b, bits);
  // The quotient was rounded up if there is a remainder, and its sign is not
  // the divisor's.
  Number zero = getConstant(0);
  Value signsDiffer = compare(combine<arith::XOrIOp>(remainder, b, bits), zero,
                              /*isEqual=*/false);
  Value isExact = compare(remainder, zero, /*isEqual=*/true);
  Value isRoundedUp = arith::CmpIOp::create(builder, arith::CmpIPredicate::ugt,
                                            signsDiffer, isExact);
  Number excess{
      arith::ExtUIOp::create(builder, quotient.value.getType(), isRoundedUp),
      2};
  return {combine<arith::SubIOp>(quotient, excess, bits).value, a.bits + 1};
}

/// `b` must be positive.
ExprEmitter::Number ExprEmitter::floorDiv(const Number &a, const Integer &b) {
  APInt divisor = sym::toAPInt(b);
  if (divisor.isOne())
    return a;
  if (!divisor.isPowerOf2())
    return {floorDiv(a, getConstant(b)).value, a.bits};
  Number shift = getConstant(std::min(divisor.logBase2(), a.bits - 1));
  return {combine<arith::ShRSIOp>(a, shift, a.bits).value, a.bits};
}

/// For a `number` that is known to be within `range`.
ExprEmitter::Number ExprEmitter::narrow(Number number,
                                        const sym::Range &range) {
  auto getBits = [](int64_t value) {
    return APInt(64, value, /*isSigned=*/true).getSignificantBits();
  };
  if (range.min && range.max && number.denominator == 1)
    number.bits = std::min(number.bits,
                           std::max(getBits(*range.min), getBits(*range.max)));
  return number;
}

ExprEmitter::Number ExprEmitter::clamp(Number number, const sym::Range &range) {
  unsigned bits = std::max(number.bits, 64u);
  if (range.min)
    number = combine<arith::MaxSIOp>(number, getConstant(*range.min), bits);
  if (range.max)
    number = combine<arith::MinSIOp>(number, getConstant(*range.max), bits);
  return narrow(number, range);
}

/// By Horner's rule, on the commonest atom first: wide products are costly.
ExprEmitter::Number ExprEmitter::emitPolynomial(std::vector<Product> terms) {
  std::optional<Number> total;
  unsigned widest = 0, count = 0;
  auto addToTotal = [&](const Number &number) {
    widest = std::max(widest, number.bits);
    unsigned bits = widest + llvm::Log2_32_Ceil(++count);
    total = total ? combine<arith::AddIOp>(*total, number, bits) : number;
  };
  while (!terms.empty()) {
    std::unordered_map<sym::Atom, unsigned, sym::Hash> uses;
    std::optional<sym::Atom> commonest;
    for (const Product &term : terms)
      for (const sym::Atom &atom : term.factors)
        if (unsigned seen = ++uses[atom]; !commonest || seen > uses[*commonest])
          commonest = atom;
    if (!commonest) {
      addToTotal(getConstant(terms.front().coefficient));
      break;
    }

    std::vector<Product> with, without;
    for (Product &term : terms) {
      auto *found = llvm::find(term.factors, *commonest);
      bool isWith = found != term.factors.end();
      if (isWith)
        term.factors.erase(found);
      (isWith ? with : without).push_back(std::move(term));
    }
    terms = std::move(without);
    Number factor = atoms.at(*commonest);
    bool isAlone = with.size() == 1 && with.front().factors.empty() &&
                   with.front().coefficient == 1;
    if (!isAlone) {
      Number rest = emitPolynomial(std::move(with));
      factor = multiply(rest, factor);
    }
    addToTotal(factor);
  }
  return total ? *total : getConstant(0);
}

ExprEmitter::Number ExprEmitter::emit(const Expr &expr) {
  // Fractions, those of the atoms too, go over one common denominator.
  SmallVector<sym::Rational> coefficients;
  Integer denominator = expr.getConstantTerm().getDenominator();
  for (const sym::Term &term : expr.getTerms()) {
    sym::Rational &coefficient = coefficients.emplace_back(term.coefficient);
    for (const sym::Atom &atom : term.factors)
      coefficient = coefficient / emit(atom).denominator;
    denominator = lcm(denominator, coefficient.getDenominator());
  }
  std::vector<Product> terms;
  for (auto [term, coefficient] : llvm::zip(expr.getTerms(), coefficients))
    terms.push_back({(coefficient * denominator).getNumerator(),
                     llvm::to_vector<4>(term.factors)});
  if (!expr.getConstantTerm().isZero())
    terms.push_back({(expr.getConstantTerm() * denominator).getNumerator()});
  Number number = emitPolynomial(std::move(terms));
  number.denominator = denominator;
  return number;
}

ExprEmitter::Number ExprEmitter::emitInteger(const Expr &expr) {
  Number number = emit(expr);
  Integer denominator = std::exchange(number.denominator, Integer(1));
  return narrow(floorDiv(number, denominator), expr.getRange());
}

ExprEmitter::Number ExprEmitter::emitSum(const sym::Atom &sum) {
  ArrayRef<Expr> operands = sum.getOperands();
  Number count = narrow(clamp(emitInteger(operands[1]), countRange),
                        {0, operands[1].getRange().max});

  // The accumulator's width is known only once the summand is emitted.
  Block body;
  Value index = body.addArgument(builder.getI64Type(), builder.getLoc());
  Number summand;
  {
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToEnd(&body);
    ExprEmitter inner = *this;
    // What was computed from an outer index of the same name is hidden.
    const sym::Symbol &symbol = *operands[0].getAtom();
    for (auto it = inner.atoms.begin(); it != inner.atoms.end();)
      it = Expr(it->first).dependsOn(symbol) ? inner.atoms.erase(it)
                                             : std::next(it);
    inner.atoms.emplace(symbol, narrow({index, 64}, symbol.getRange()));
    summand = inner.emit(operands[2]);
  }

  unsigned bits = summand.bits + count.bits;
  Number zero = getConstant(0);
  Value end = resize(count, 64), step = getConstant(1).value,
        initial = resize(zero, bits);
  auto loop = scf::ForOp::create(builder, zero.value, end, step, initial);
  index.replaceAllUsesWith(loop.getInductionVar());
  loop.getBody()->getOperations().splice(loop.getBody()->end(),
                                         body.getOperations());
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToEnd(loop.getBody());
  Number next =
      combine<arith::AddIOp>({loop.getRegionIterArg(0), bits}, summand, bits);
  scf::YieldOp::create(builder, next.value);
  return {loop.getResult(0), bits, summand.denominator};
}

ExprEmitter::Number ExprEmitter::emitFunction(const sym::Atom &atom) {
  ArrayRef<Expr> operands = atom.getOperands();
  Number a = emitInteger(operands[0]);
  Number b = operands.size() > 1 ? emitInteger(operands[1]) : getConstant(0);
  unsigned bits = std::max(a.bits, b.bits);
  auto select = [&](Value condition, const Number &x, const Number &y) {
    unsigned width = std::max(x.bits, y.bits);
    Value lhs = resize(x, width), rhs = resize(y, width);
    return Number{arith::SelectOp::create(builder, condition, lhs, rhs), width};
  };

  switch (atom.getKind()) {
  case AtomKind::Min:
    return combine<arith::MinSIOp>(a, b, bits);
  case AtomKind::Max:
    return combine<arith::MaxSIOp>(a, b, bits);
  case AtomKind::BitAnd:
    return combine<arith::AndIOp>(a, b, bits);
  case AtomKind::Indicator:
    return select(compare(a, b, /*isEqual=*/false), b, getConstant(1));
  case AtomKind::Pow2: {
    Number one = getConstant(1);
    return combine<arith::ShLIOp>(one, clamp(a, {0, 128}), 130);
  }
  case AtomKind::BitWidth: {
    Value positive = combine<arith::MaxSIOp>(a, b, bits).value;
    Number zeros{math::CountLeadingZerosOp::create(builder, positive), 32};
    return combine<arith::SubIOp>(
        getConstant(positive.getType().getIntOrFloatBitWidth()), zeros, 32);
  }
  default:
    break;
  }

  // A quotient or a remainder. Dividing by zero gives zero.
  Number quotient;
  if (operands[1].isConstant() && operands[1].getConstantTerm() > 0) {
    quotient = floorDiv(a, operands[1].getConstantTerm().getNumerator());
  } else if (operands[1].getRange().isAtLeast(1)) {
    quotient = floorDiv(a, b);
  } else {
    Number zero = getConstant(0);
    Value isZero = compare(b, zero, /*isEqual=*/true);
    quotient =
        select(isZero, zero, floorDiv(a, select(isZero, getConstant(1), b)));
  }
  if (atom.getKind() == AtomKind::FloorDiv)
    return quotient;
  Number product = multiply(quotient, b);
  return {combine<arith::SubIOp>(a, product, product.bits + 1).value, bits};
}

ExprEmitter::Number ExprEmitter::emit(const sym::Atom &atom) {
  if (auto found = atoms.find(atom); found != atoms.end())
    return found->second;
  Number number = narrow(atom.getKind() == AtomKind::Sum ? emitSum(atom)
                                                         : emitFunction(atom),
                         atom.getRange());
  atoms.emplace(atom, number);
  return number;
}

Value ExprEmitter::emitCount(const Expr &expr) {
  if (expr.isConstant())
    return getConstant(std::clamp(expr.getConstantTerm().ceil(), Integer(0),
                                  Integer(INT64_MAX)))
        .value;
  Number number = emit(expr);
  if (Integer denominator = number.denominator; denominator != 1)
    number = floorDiv(add(number, getConstant(denominator - 1)), denominator);
  return resize(clamp(number, countRange), 64);
}
