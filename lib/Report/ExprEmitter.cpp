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
  atoms.insert_or_assign(symbol, Number{value, bits});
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
  // The quotient was rounded up if the remainder's sign is not the divisor's.
  Value isRoundedUp =
      compare(multiply(remainder, b), getConstant(0), /*isEqual=*/false);
  Number excess{
      arith::ExtUIOp::create(builder, quotient.value.getType(), isRoundedUp),
      2};
  return {combine<arith::SubIOp>(quotient, excess, bits).value, a.bits + 1};
}

/// `number` within [0, max].
ExprEmitter::Number ExprEmitter::clamp(const Number &number, int64_t max) {
  Number limit = getConstant(max);
  unsigned bits = std::max(number.bits, limit.bits);
  Number low = combine<arith::MinSIOp>(number, limit, bits);
  return {resize(combine<arith::MaxSIOp>(low, getConstant(0), bits), 64),
          limit.bits};
}

ExprEmitter::Number ExprEmitter::emit(const Expr &expr) {
  // Each term is a numerator and a coefficient, over one common denominator.
  SmallVector<std::pair<std::optional<Number>, sym::Rational>> terms;
  if (!expr.getConstantTerm().isZero() || expr.isConstant())
    terms.emplace_back(std::nullopt, expr.getConstantTerm());
  for (const sym::Term &term : expr.getTerms()) {
    auto &[product, coefficient] =
        terms.emplace_back(std::nullopt, term.coefficient);
    for (const sym::Atom &atom : term.factors) {
      Number factor = emit(atom);
      coefficient = coefficient / factor.denominator;
      product = product ? multiply(*product, factor) : factor;
    }
  }
  Integer denominator(1);
  for (const auto &term : terms)
    denominator = lcm(denominator, term.second.getDenominator());

  std::optional<Number> total;
  unsigned widest = 0, count = 0;
  for (auto &[product, coefficient] : terms) {
    Integer scale = (coefficient * denominator).getNumerator();
    if (!product)
      product = getConstant(scale);
    else if (scale != 1)
      product = multiply(*product, getConstant(scale));
    widest = std::max(widest, product->bits);
    unsigned bits = widest + llvm::Log2_32_Ceil(++count);
    total = total ? combine<arith::AddIOp>(*total, *product, bits) : *product;
  }
  return {total->value, total->bits, denominator};
}

ExprEmitter::Number ExprEmitter::emitInteger(const Expr &expr) {
  Number number = emit(expr);
  if (number.denominator == 1)
    return number;
  return floorDiv(number, getConstant(number.denominator));
}

ExprEmitter::Number ExprEmitter::emitSum(const sym::Atom &sum) {
  ArrayRef<Expr> operands = sum.getOperands();
  Number count = clamp(emitInteger(operands[1]), INT64_MAX);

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
    inner.bind(symbol, index);
    summand = inner.emit(operands[2]);
  }

  unsigned bits = summand.bits + 64;
  Number zero = getConstant(0);
  Value step = getConstant(1).value, initial = resize(zero, bits);
  auto loop =
      scf::ForOp::create(builder, zero.value, count.value, step, initial);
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
    return combine<arith::ShLIOp>(one, clamp(a, 128), 130);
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
  if (operands[1].isConstant()) {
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
  Number number =
      atom.getKind() == AtomKind::Sum ? emitSum(atom) : emitFunction(atom);
  atoms.emplace(atom, number);
  return number;
}

Value ExprEmitter::emitCount(const Expr &expr) {
  if (expr.isConstant())
    return getConstant(std::clamp(expr.getConstantTerm().ceil(), Integer(0),
                                  Integer(INT64_MAX)))
        .value;
  Number number = emit(expr);
  if (Integer denominator = number.denominator; denominator != 1) {
    Number excess = getConstant(denominator - 1);
    Number raised = combine<arith::AddIOp>(
        number, excess, std::max(number.bits, excess.bits) + 1);
    number = floorDiv(raised, getConstant(denominator));
  }
  return clamp(number, INT64_MAX).value;
}
