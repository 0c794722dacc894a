#include "emit/Assemble.h"

#include "Text.h"
#include "frontend/Splice.h"

#include <clang/AST/Expr.h>

namespace skelc {
namespace {

std::string inDetail(llvm::StringRef text) {
  return text.empty() ? "" : format("namespace skel::detail {{\n{0}}\n", text);
}

std::string unnamed(llvm::StringRef text) { return text.empty() ? "" : format("namespace {{\n{0}}\n", text); }

}  // namespace

std::vector<Edit> siteEdits(const std::vector<CallSite>& sites) {
  std::vector<Edit> edits;
  for (const auto [number, site] : llvm::enumerate(sites)) {
    edits.push_back(
        {site.callee->getLocation(), Edit::Kind::after, format("<::skel::detail::Site<{0}>>", number)});
  }
  return edits;
}

std::string assemble(const Unit& unit, const FileParts& parts, Target target) {
  const GeneratedText& generated = parts.generated;
  const auto hostOnly = [&](const std::string& text) {
    return target == Target::cuda
               ? "#if !defined(SKEL_GPU_PART) && !defined(__CUDA_ARCH__)\n" + text + "#endif\n"
               : text;
  };
  const std::string userText = splice(unit, parts.edits);
  const bool hasEpilogue = !generated.host.empty() || !parts.exports.empty();

  std::string text = format("// Translated by skelc {0} from {1}. Edit that file, not this one.\n",
                            SKELC_VERSION, literal(unit.source().path));
  text += hostOnly(commandLineMacros(unit) + "#define SKEL_TRANSLATED 1\n" +
                   (hasEpilogue ? "#include <skel/detail/sites.hpp>\n" : "") + userText +
                   (hasEpilogue ? lineDirective(1, "<skelc>") + undefineUserMacros(unit) : ""));
  if (!hasEpilogue) return text;

  text += "#include <skel/detail/quiet.hpp>\n";
  if (generated.host.empty()) return text + hostOnly(inDetail(unnamed(parts.declarations) + parts.exports));
  text += "#include <skel/detail/lowered.hpp>\n" +
          inDetail(unnamed("using namespace lowered;\n" + generated.shared));

  // The two parts may be compiled apart, so the entry points need names that no other file has.
  const std::string prefix =
      "gpu_" + digest(unit.absolutePath(unit.source().path) + userText + generated.shared) + '_';
  std::string entryDeclarations = target == Target::cuda
                                      ? format("#define SKEL_GPU_ENTRY(body) {0}##body\n", prefix)
                                      : "#define SKEL_GPU_ENTRY(body) nullptr\n";
  if (target == Target::cuda && !generated.bodies.empty()) {
    std::string entries;
    for (const std::string& body : generated.bodies) {
      entryDeclarations += format("void {0}{1}(const Step&, GpuQueue&);\n", prefix, body);
      entries += format("void {0}{1}(const Step& step, GpuQueue& queue) {{ runOnGpu<{1}>(step, queue); }\n",
                        prefix, body);
    }
    text += "#ifdef __CUDACC__\n#include <skel/cuda/kernels.cuh>\n" + inDetail(entries) + "#endif\n";
  }
  return text + hostOnly("#include <skel/detail/programs.hpp>\n" +
                         inDetail(entryDeclarations + parts.imports +
                                  unnamed(parts.declarations + generated.host) + parts.exports));
}

}  // namespace skelc
