#include "parse/PreprocessorLog.h"

#include <clang/Lex/Preprocessor.h>
#include <llvm/Support/Path.h>

namespace skelc {
namespace {

using clang::SourceLocation;

class Recorder : public clang::PPCallbacks {
 public:
  Recorder(clang::Preprocessor& preprocessor, Preprocessing& record)
      : preprocessor_(preprocessor), sources_(preprocessor.getSourceManager()), record_(record) {}

  void InclusionDirective(SourceLocation hash, const clang::Token& /*keyword*/, llvm::StringRef name,
                          bool isAngled, clang::CharSourceRange nameRange, clang::OptionalFileEntryRef file,
                          llvm::StringRef /*searchPath*/, llvm::StringRef /*relativePath*/,
                          const clang::Module* /*module*/, bool /*imported*/,
                          clang::SrcMgr::CharacteristicKind /*kind*/) override {
    if (!file) return;
    SourceLocation end = nameRange.getEnd();
    if (nameRange.getBegin().isMacroID()) {
      end = preprocessor_.getLocForEndOfToken(sources_.getExpansionRange(nameRange.getBegin()).getEnd());
    }
    record_.inclusions.push_back({clang::CharSourceRange::getCharRange(hash, end),
                                  *file,
                                  {},
                                  !isAngled && isBeside(hash, name, *file)});
  }

  void FileChanged(SourceLocation location, FileChangeReason reason,
                   clang::SrcMgr::CharacteristicKind /*kind*/, clang::FileID /*previous*/) override {
    if (reason != EnterFile || record_.inclusions.empty()) return;
    const clang::FileID file = sources_.getFileID(location);
    Inclusion& last = record_.inclusions.back();
    if (last.entered.isInvalid() && sources_.getFileEntryRefForID(file) == last.file) last.entered = file;
  }

  void PragmaDirective(SourceLocation location, clang::PragmaIntroducerKind introducer) override {
    // A _Pragma's text has just been given a lexer of its own, so both forms are read the same way.
    const auto* const lexer = static_cast<const clang::Lexer*>(preprocessor_.getCurrentLexer());
    if (lexer == nullptr) return;
    if (introducer == clang::PIK_HashPragma) return noteHeaderPragma(location, *lexer);
    if (!location.isMacroID()) return;
    // That lexer's buffer holds the text, without its quotes and escapes, as one line.
    const llvm::StringRef rest(lexer->getBufferLocation(),
                               lexer->getBuffer().end() - lexer->getBufferLocation());
    record_.expandedPragmas.emplace(record_.expanded.size(),
                                    std::pair(location, rest.split('\n').first.str()));
  }

  void MacroExpands(const clang::Token& name, const clang::MacroDefinition& macro,
                    clang::SourceRange /*range*/, const clang::MacroArgs* /*arguments*/) override {
    if (!macro.getMacroInfo()->isBuiltinMacro()) return;
    const SourceLocation place = sources_.getExpansionLoc(name.getLocation());
    if (name.getIdentifierInfo()->isStr("__FILE__")) record_.namedFiles.insert(sources_.getFileID(place));
    if (name.getIdentifierInfo()->isStr("__COUNTER__")) record_.counterUses.push_back(place);
  }

 private:
  /// Records `#pragma once` and `#pragma GCC system_header`, which have no place in a copy of their header.
  void noteHeaderPragma(SourceLocation hash, const clang::Lexer& lexer) {
    clang::Lexer ahead(lexer.getFileLoc(), preprocessor_.getLangOpts(), lexer.getBuffer().begin(),
                       lexer.getBufferLocation(), lexer.getBuffer().end());
    ahead.setParsingPreprocessorDirective(true);
    clang::Token token{};
    const auto nextWord = [&] {
      ahead.LexFromRawLexer(token);
      return token.is(clang::tok::raw_identifier) ? token.getRawIdentifier() : "";
    };
    const llvm::StringRef first = nextWord();
    if (first == "once" || ((first == "GCC" || first == "clang") && nextWord() == "system_header"))
      record_.headerPragmas.push_back(clang::CharSourceRange::getCharRange(hash, token.getEndLoc()));
  }

  [[nodiscard]] bool isBeside(SourceLocation hash, llvm::StringRef name, clang::FileEntryRef file) const {
    const clang::OptionalFileEntryRef includer = sources_.getFileEntryRefForID(sources_.getFileID(hash));
    if (!includer || llvm::sys::path::is_absolute(name)) return false;
    llvm::SmallString<256> path(includer->getDir().getName());
    llvm::sys::path::append(path, name);
    return sources_.getFileManager().getOptionalFileRef(path) == file;
  }

  clang::Preprocessor& preprocessor_;
  const clang::SourceManager& sources_;
  Preprocessing& record_;
};

}  // namespace

void recordPreprocessing(clang::Preprocessor& preprocessor, Preprocessing& record) {
  preprocessor.addPPCallbacks(std::make_unique<Recorder>(preprocessor, record));
  preprocessor.setTokenWatcher([&record](const clang::Token& token) {
    if (token.getLocation().isMacroID() && !token.isAnnotation()) record.expanded.push_back(token);
  });
}

}  // namespace skelc
