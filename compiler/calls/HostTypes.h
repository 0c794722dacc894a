// Clang's types, as the values that later passes work with.
#pragma once

#include "model/Model.h"

#include <clang/AST/Type.h>

namespace skelc {

/// The type of an object; a reference counts as an object that holds one.
HostTypeRef hostTypeOf(clang::ASTContext& ast, clang::QualType type);

ValueType valueTypeOf(const clang::ASTContext& ast, clang::QualType type);

/// The first template argument of a class, if it is a type.
clang::QualType firstArgumentOf(clang::QualType type);

/// Whether `declaration` is `name` in the namespace `space`, as in "skel::detail" or "std".
bool isNamed(const clang::NamedDecl* declaration, llvm::StringRef space, llvm::StringRef name);

}  // namespace skelc
