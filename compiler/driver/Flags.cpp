#include "driver/Flags.h"

#include "driver/Failure.h"

#include <clang/Basic/LangStandard.h>
#include <clang/Options/Options.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Option/ArgList.h>
#include <llvm/Support/Regex.h>

namespace skelc {
namespace {

namespace ids = clang::options;
using llvm::opt::Option;

bool isAnyOf(const Option& option, std::initializer_list<ids::ID> wanted) {
  return llvm::any_of(wanted, [&](ids::ID id) { return option.matches(id); });
}

bool startsWithAnyOf(llvm::StringRef flag, std::initializer_list<llvm::StringRef> prefixes) {
  return llvm::any_of(prefixes, [&](llvm::StringRef prefix) { return flag.starts_with(prefix); });
}

bool isForLinkerOnly(const Option& option) {
  if (option.matches(ids::OPT_coverage)) return false;
  return isAnyOf(option, {ids::OPT_INPUT, ids::OPT_Link_Group, ids::OPT_fuse_ld_EQ, ids::OPT_static_libgcc,
                          ids::OPT_static_libstdcxx}) ||
         option.hasFlag(ids::LinkerInput);
}

/// Clang does not know all of g++'s flags, but those all belong to a few families.
bool mayBeGccFlag(llvm::StringRef flag) {
  return startsWithAnyOf(flag, {"-f", "-m", "-g", "-static-lib", "-no-"});
}

/// Flags that steer only diagnostics, instrumentation, tuning or side outputs. Clang rejects some of the
/// values that g++ takes for them, and instrumentation must not reach a kernel.
bool leavesMeaningAlone(const Option& option, llvm::StringRef flag) {
  return isAnyOf(option, {ids::OPT_W_Group, ids::OPT_pedantic_Group, ids::OPT_DebugInfo_Group, ids::OPT_w,
                          ids::OPT_coverage, ids::OPT_pg, ids::OPT_v, ids::OPT_save_temps_EQ}) ||
         startsWithAnyOf(
             flag, {"-fsanitize", "-fno-sanitize", "-fprofile", "-fauto-profile", "-ftest-coverage",
                    "-finstrument", "-flto", "-ffat-lto", "-fplugin", "-fdiagnostics-format", "-fstack-usage",
                    "-mtune", "-mfpmath", "-Wa,", "--param"});
}

/// Flags for the look of diagnostics or the parser's limits. They set no macro, and g++ lacks many of
/// Clang's.
bool steersOnlyParsing(const Option& option, llvm::StringRef flag) {
  static const llvm::Regex names(
      "^-f.*(diagnostic|show-|spell-checking|ansi-escape|time-trace|-(limit|depth|steps)$)");
  return option.matches(ids::OPT_Diag_Group) || names.match(flag.split('=').first);
}

/// Returns whether the parse would go on as if the flag had not been given.
bool isLostOnClang(const Option& option) {
  return option.hasFlag(ids::Unsupported) ||
         isAnyOf(option, {ids::OPT_UNKNOWN, ids::OPT_clang_ignored_f_Group, ids::OPT_clang_ignored_m_Group,
                          ids::OPT_clang_ignored_gcc_optimization_f_Group, ids::OPT_funsigned_bitfields});
}

llvm::Expected<std::string> atLeastCxx20(llvm::StringRef name) {
  const clang::LangStandard* standard = clang::LangStandard::getLangStandardForName(name);
  if (standard == nullptr || !standard->isCPlusPlus()) {
    return failure("'-std=" + name + "' does not name a C++ standard");
  }
  if (standard->isCPlusPlus20()) return ("-std=" + name).str();
  return standard->isGNUMode() ? "-std=gnu++20" : "-std=c++20";
}

}  // namespace

llvm::Expected<Flags> Flags::parse(llvm::ArrayRef<std::string> words) {
  const auto pointers = llvm::to_vector(llvm::map_range(words, [](auto& word) { return word.c_str(); }));
  unsigned missingAt = 0;
  unsigned missingCount = 0;
  const llvm::opt::InputArgList parsed = clang::getDriverOptTable().ParseArgs(
      pointers, missingAt, missingCount, llvm::opt::Visibility(ids::ClangOption));
  if (missingCount != 0) return failure("the compiler flag '" + words[missingAt] + "' needs a value");

  Flags flags;
  const std::vector<const llvm::opt::Arg*> arguments(parsed.begin(), parsed.end());
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const llvm::opt::Arg& argument = *arguments[i];
    const std::size_t end = i + 1 < arguments.size() ? arguments[i + 1]->getIndex() : words.size();
    Flag flag{.option = argument.getOption(),
              .value = argument.getNumValues() == 0 ? "" : argument.getValue(),
              .words = words.slice(argument.getIndex(), end - argument.getIndex())};
    if (flag.option.matches(ids::OPT_UNKNOWN) && !mayBeGccFlag(flag.words.front())) {
      return failure("unknown compiler flag '" + flag.words.front() + "'");
    }
    if (flag.option.matches(ids::OPT_std_EQ)) {
      if (llvm::Error error = atLeastCxx20(flag.value).moveInto(flags.standard_)) return error;
    } else if (isForLinkerOnly(flag.option)) {
      append(flags.link_, flag.words);
    } else if (!isAnyOf(flag.option, {ids::OPT_Action_Group, ids::OPT_o, ids::OPT_x, ids::OPT_M_Group,
                                      ids::OPT__DASH_DASH})) {
      flags.compile_.push_back(std::move(flag));
    }
  }
  return flags;
}

Words Flags::forParser() const {
  // Warnings are the host compiler's business; Clang's differ, and -Werror would make them fatal.
  Words result{standard_, "-Wno-everything"};
  bool namesPrecompiled = false;
  for (const Flag& flag : compile_) {
    // It is another compiler's, and its header is included as text too.
    if (std::exchange(namesPrecompiled, flag.value == "-include-pch") || namesPrecompiled) continue;
    if (flag.option.matches(ids::OPT_include)) {
      // Clang's driver would look for one beside the header.
      append(result, {"-Xclang", "-include", "-Xclang", flag.value});
      continue;
    }
    if (!isLostOnClang(flag.option) && !leavesMeaningAlone(flag.option, flag.words.front()))
      append(result, flag.words);
  }
  return result;
}

Words Flags::lostOnParser() const {
  Words result;
  for (const Flag& flag : compile_) {
    if (isLostOnClang(flag.option) && !leavesMeaningAlone(flag.option, flag.words.front()) &&
        !steersOnlyParsing(flag.option, flag.words.front()))
      result.push_back(flag.words.front());
  }
  return result;
}

bool Flags::hasUnsignedBitFields() const {
  for (const Flag& flag : llvm::reverse(compile_)) {
    const llvm::StringRef name = flag.words.front();
    if (name.ends_with("signed-bitfields"))
      return name == "-funsigned-bitfields" || name == "-fno-signed-bitfields";
  }
  return false;
}

Words Flags::forToolchainProbe() const {
  Words result{standard_};
  for (const Flag& flag : compile_) {
    const bool namesFiles =
        isAnyOf(flag.option, {ids::OPT_I, ids::OPT_isystem, ids::OPT_iquote, ids::OPT_idirafter,
                              ids::OPT_include, ids::OPT_imacros, ids::OPT_Xclang});
    if (!namesFiles && !steersOnlyParsing(flag.option, flag.words.front()) &&
        !isAnyOf(flag.option, {ids::OPT_save_temps_EQ, ids::OPT_Wp_COMMA}))
      append(result, flag.words);
  }
  return result;
}

Words Flags::forCxx() const {
  Words result = forC();
  result.push_back(standard_);
  return result;
}

Words Flags::forC() const {
  Words result;
  for (const Flag& flag : compile_) append(result, flag.words);
  return result;
}

Words Flags::forCudaPreprocessor() const {
  Words result;
  for (const Flag& flag : compile_) {
    if (isAnyOf(flag.option, {ids::OPT_I, ids::OPT_D, ids::OPT_U, ids::OPT_isystem, ids::OPT_iquote}))
      append(result, {flag.option.getPrefixedName().str(), flag.value});
  }
  return result;
}

Words Flags::forcedIncludes() const {
  Words result;
  for (const Flag& flag : compile_) {
    if (flag.option.matches(ids::OPT_include)) result.push_back(flag.value);
  }
  return result;
}

Words Flags::forCudaCode() const {
  bool lines = false;
  bool positionIndependent = false;
  bool contracts = true;
  for (const Flag& flag : compile_) {
    if (flag.option.matches(ids::OPT_g_Group)) {
      lines = !isAnyOf(flag.option, {ids::OPT_g0, ids::OPT_ggdb0});
    } else if (isAnyOf(flag.option, {ids::OPT_fPIC, ids::OPT_fpic})) {
      positionIndependent = true;
    } else if (flag.option.matches(ids::OPT_ffp_contract)) {
      contracts = flag.value != "off";
    }
  }
  Words result;
  if (lines) result.emplace_back("-lineinfo");
  if (positionIndependent) result.emplace_back("-Xcompiler=-fPIC");
  if (!contracts) result.emplace_back("-fmad=false");
  return result;
}

}  // namespace skelc
