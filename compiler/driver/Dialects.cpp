#include "driver/Dialects.h"

#include "driver/Commands.h"
#include "driver/Failure.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

namespace skelc {
namespace {

/// Flags about the language that only decide which programs compile, or how they link and what is printed.
/// The front end sees to the bit-fields, and the last three are C++20's defaults.
constexpr llvm::StringLiteral harmlessLanguageFlags =
    "^-f(no-)?(permissive|concepts.*|constexpr-(cache|loop|ops).*|coroutines|access-control|operator-names|"
    "(implicit|implement).*(templates|inlines)|default-inline|fold-simple-inlines|declone-ctor-dtor|weak|"
    "visibility.*|use-cxa.*|extern-tls-init|enforce-eh-specs|nothrow-opt|nonansi-builtins|builtin.*|"
    "pretty-templates|optional-diags|elide-type|stats|lang-info.*|emit-struct-debug.*|dump.*|debug-cpp|"
    "track-macro-expansion.*|canonical-system-headers|max-include-depth.*|working-directory|directives-only|"
    "pch.*|module.*|deps.*|openacc.*|printf-return-value|abi-compat-version.*|extended-identifiers|"
    "ext-numeric-literals|(un)?signed-bitfields|implicit-constexpr)$|"
    "^-f(strong-eval-order(=all)?|new-inheriting-ctors|new-ttp-matching)$";

/// The others that change values: the type of literals, class layouts, and the precision of the x87.
constexpr llvm::StringLiteral otherDialects =
    "^-(fsingle-precision-constant|fabi-version=[1-9][0-9]*|mpc(32|64))$";

/// "-fname" for "-fname", "-fno-name" and "-fname=value".
std::string nameOf(llvm::StringRef flag) {
  flag = flag.split('=').first;
  return flag.consume_front("-fno-") ? ("-f" + flag).str() : flag.str();
}

}  // namespace

llvm::Error refuseDialects(const Words& compiler, const Words& flags) {
  if (flags.empty()) return llvm::Error::success();
  // g++ knows which of its flags are about the language, also those of later versions.
  Words command = compiler;
  command.emplace_back("--help=c++");
  const std::string help = outputOf(command).value_or(Printed{}).text;
  Words languageFlags;
  for (llvm::StringRef line : llvm::split(help, '\n')) {
    if (line.consume_front("  ") && line.starts_with('-'))
      languageFlags.push_back(nameOf(line.split(' ').first));
  }
  for (const std::string& flag : flags) {
    if (llvm::Regex(otherDialects).match(flag) ||
        (llvm::is_contained(languageFlags, nameOf(flag)) && !llvm::Regex(harmlessLanguageFlags).match(flag)))
      return failure("the compiler flag '" + flag +
                     "' may change what the source means, and skelc's parser lacks it");
  }
  return llvm::Error::success();
}

}  // namespace skelc
