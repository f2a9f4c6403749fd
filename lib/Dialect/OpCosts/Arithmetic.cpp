//===- Arithmetic.cpp - Costs of arith, math, index and complex -----------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Rules.h"

using namespace mlir;
using namespace tilecast;
using namespace tilecast::opcosts;

static constexpr Rule arithRules[] = {
    {"addf subf negf maximumf minimumf maxnumf minnumf",
     perElement<WorkKind::FloatAdd>},
    {"mulf", perElement<WorkKind::FloatMul>},
    {"divf", perElement<WorkKind::FloatDiv>},
    {"remf", perElement<WorkKind::Pow>},
    {"cmpf", perElement<WorkKind::FloatOther>},
    {"extf truncf sitofp uitofp fptosi fptoui", perElement<WorkKind::Convert>},
    {"scaling_extf", perElement<WorkKind::Convert, WorkKind::FloatMul>},
    {"scaling_truncf", perElement<WorkKind::Convert, WorkKind::FloatDiv>},
    {"addi addui_extended subi andi ori xori shli shrsi shrui cmpi minsi minui "
     "maxsi maxui extsi extui",
     perElement<WorkKind::IntAlu>},
    {"muli mulsi_extended mului_extended", perElement<WorkKind::IntMul>},
    {"divsi divui remsi remui ceildivsi ceildivui floordivsi",
     describeIntDivision},
    {"select", describeSelect},
    {"bitcast trunci index_cast index_castui", isFree},
};

static constexpr Rule indexRules[] = {
    {"add sub and or xor shl shrs shru cmp mins minu maxs maxu",
     perElement<WorkKind::IntAlu>},
    {"mul", perElement<WorkKind::IntMul>},
    {"divs divu rems remu ceildivs ceildivu floordivs", describeIntDivision},
    {"casts castu sizeof", isFree},
};

static constexpr Rule mathFunctionRules[] = {
    {"fma fmuladd", perElement<WorkKind::FloatFma>},
    {"fmin fmax minnum maxnum minimum maximum", perElement<WorkKind::FloatAdd>},
    {"clampf", perElement<WorkKind::FloatAdd, WorkKind::FloatAdd>},
    {"divide fdivide", perElement<WorkKind::FloatDiv>},
    {"absf fabs copysign ceil floor trunc round roundeven rint nearbyint frexp "
     "ldexp isfinite finite isinf isnan isnormal is.fpclass signbit",
     perElement<WorkKind::FloatOther>},
    {"lrint llrint lround llround", perElement<WorkKind::Convert>},
    {"sqrt rsqrt rcp recip", perElement<WorkKind::Sqrt>},
    {"exp exp2 exp10 expm1 ex2", perElement<WorkKind::Exp>},
    {"log log2 log10 log1p lg2", perElement<WorkKind::Log>},
    {"sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh erf "
     "erfc",
     perElement<WorkKind::Transcendental>},
    {"sincos", perElement<WorkKind::Transcendental, WorkKind::Transcendental>},
    {"pow powf powi pown fpowi ipowi cbrt fmod", perElement<WorkKind::Pow>},
    {"absi abs ctlz cttz ctpop clz popc popcount",
     perElement<WorkKind::IntAlu>},
};

Rules opcosts::getMathFunctionRules() { return mathFunctionRules; }

/// A complex op, as the real operations of its textbook formula: so many
/// multiplications, additions and divisions, and then `others`.
template <unsigned muls, unsigned adds, unsigned divs, WorkKind... others>
static LogicalResult asRealOps(Operation *op, OpCostBuilder &builder) {
  Type type = cast<ComplexType>(op->getOperand(0).getType()).getElementType();
  addWork(op, builder, WorkKind::FloatMul, type, muls);
  addWork(op, builder, WorkKind::FloatAdd, type, adds);
  addWork(op, builder, WorkKind::FloatDiv, type, divs);
  (addWork(op, builder, others, type, 1), ...);
  return success();
}

static constexpr WorkKind trig = WorkKind::Transcendental;

static constexpr Rule complexRules[] = {
    {"create re im bitcast", isFree},
    {"conj", asRealOps<0, 1, 0>},
    {"add sub neg", asRealOps<0, 2, 0>},
    {"mul", asRealOps<4, 2, 0>},
    {"div", asRealOps<6, 3, 2>},
    {"eq neq", asRealOps<0, 0, 0, WorkKind::FloatOther, WorkKind::FloatOther>},
    {"abs", asRealOps<2, 1, 0, WorkKind::Sqrt>},
    // z / |z|.
    {"sign", asRealOps<2, 1, 2, WorkKind::Sqrt>},
    {"angle", asRealOps<0, 0, 0, trig>},
    // e^x (cos y + i sin y).
    {"exp", asRealOps<2, 0, 0, WorkKind::Exp, trig, trig>},
    {"expm1", asRealOps<2, 1, 0, WorkKind::Exp, trig, trig>},
    // log |z| + i arg z.
    {"log", asRealOps<2, 1, 0, WorkKind::Sqrt, WorkKind::Log, trig>},
    {"log1p", asRealOps<2, 2, 0, WorkKind::Sqrt, WorkKind::Log, trig>},
    // sin x cosh y + i cos x sinh y.
    {"sin cos", asRealOps<2, 0, 0, trig, trig, trig, trig>},
    // (sin 2x + i sinh 2y) / (cos 2x + cosh 2y).
    {"tan tanh", asRealOps<2, 1, 2, trig, trig, trig, trig>},
    // |z|^p (cos(p arg z) + i sin(p arg z)).
    {"sqrt rsqrt",
     asRealOps<5, 1, 0, WorkKind::Sqrt, WorkKind::Sqrt, trig, trig, trig>},
    {"powi",
     asRealOps<5, 1, 0, WorkKind::Sqrt, WorkKind::Pow, trig, trig, trig>},
    // exp(w log z).
    {"pow", asRealOps<8, 3, 0, WorkKind::Sqrt, WorkKind::Log, WorkKind::Exp,
                      trig, trig, trig>},
    // -i log((x + iy) / sqrt(x^2 + y^2)).
    {"atan2", asRealOps<21, 13, 2, WorkKind::Sqrt, WorkKind::Sqrt,
                        WorkKind::Sqrt, WorkKind::Log, trig, trig, trig, trig>},
};

static constexpr Rule builtinRules[] = {{"unrealized_conversion_cast", isFree}};
static constexpr Rule cfRules[] = {{"assert", once<WorkKind::Other>}};
static constexpr Rule linalgRules[] = {{"index", isFree}};
static constexpr Rule ubRules[] = {{"poison unreachable", isFree}};

Tables opcosts::getArithmeticTables() {
  return {{"arith.", arithRules},       {"index.", indexRules},
          {"math.", mathFunctionRules}, {"complex.", complexRules},
          {"builtin.", builtinRules},   {"cf.", cfRules},
          {"linalg.", linalgRules},     {"ub.", ubRules}};
}
