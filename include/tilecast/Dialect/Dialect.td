//===- Dialect.td - The Tilecast dialect ----------------------------------===//
//
// Part of Tilecast, under the Apache License v2.0 with LLVM Exceptions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef TILECAST_DIALECT_DIALECT_TD
#define TILECAST_DIALECT_DIALECT_TD

include "mlir/IR/DialectBase.td"

def Tilecast_Dialect : Dialect {
  let name = "tilecast";
  let cppNamespace = "::tilecast";
  let summary = "Costs and tile choices, as attributes on other dialects' ops";
  let hasOperationAttrVerify = 1;

  let extraClassDeclaration = [{
    ::mlir::Attribute parseAttribute(::mlir::DialectAsmParser &parser,
                                     ::mlir::Type type) const override;
    void printAttribute(::mlir::Attribute attribute,
                        ::mlir::DialectAsmPrinter &printer) const override;

  private:
    /// Each is defined beside the attributes that it adds.
    void registerConfigAttributes();
    void registerCostAttributes();

    /// Adds an attribute class, written `#tilecast.<its mnemonic>`.
    template <typename AttrT>
    void addAttributeWithSyntax() {
      addAttributes<AttrT>();
      parsers[AttrT::getMnemonic()] = AttrT::parse;
      printers[AttrT::getTypeID()] = [](::mlir::Attribute attribute,
                                        ::mlir::AsmPrinter &printer) {
        printer << AttrT::getMnemonic();
        ::llvm::cast<AttrT>(attribute).print(printer);
      };
    }

    ::llvm::StringMap<::mlir::Attribute (*)(::mlir::AsmParser &, ::mlir::Type)>
        parsers;
    ::llvm::DenseMap<::mlir::TypeID,
                     void (*)(::mlir::Attribute, ::mlir::AsmPrinter &)>
        printers;
    /// The names that ops may carry, such as `tilecast.cost`, each with the
    /// check of its value. Any other name of this dialect is an error.
    ::llvm::StringMap<::llvm::LogicalResult (*)(::mlir::Operation *,
                                                ::mlir::NamedAttribute)>
        verifiers;

  public:
  }];
}

#endif // TILECAST_DIALECT_DIALECT_TD
