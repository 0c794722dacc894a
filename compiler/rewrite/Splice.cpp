#include "rewrite/Splice.h"

#include "model/Text.h"

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>

namespace skelc {
namespace {

using clang::FileID;
using clang::SourceLocation;

struct Replacement {
  unsigned end;
  std::string text;
  /// What has been moved here, which comes first.
  std::string arrivals = {};
};

class Splicer {
 public:
  Splicer(const Unit& unit, const std::vector<Edit>& edits, const std::vector<Move>& moves)
      : unit_(unit), sources_(unit.sources()), record_(unit.preprocessing()) {
    for (const Edit& edit : edits) {
      std::vector<Edit>& onToken = edits_[edit.token];
      if (!llvm::is_contained(onToken, edit)) onToken.push_back(edit);
    }
    replaceEditedTokens();
    for (const Move& one : moves) move(one);
    chooseCopiedFiles();
    for (const clang::CharSourceRange& pragma : record_.headerPragmas)
      replace(pragma.getBegin(), pragma.getEnd(), "");
  }

  std::string render(FileID file) {
    for (const Inclusion& inclusion : record_.inclusions) {
      if (sources_.getFileID(inclusion.directive.getBegin()) == file) replaceInclusion(inclusion);
    }
    const llvm::StringRef contents = sources_.getBufferData(file);
    std::string text = lineDirective(1, unit_.placeOf(sources_.getLocForStartOfFile(file)).file);
    const llvm::StringRef byteOrderMark = "\xEF\xBB\xBF";
    unsigned position = contents.starts_with(byteOrderMark) ? byteOrderMark.size() : 0;
    // The second newline ends a last line that a backslash continues.
    return text + textOf(file, position, contents.size()) + "\n\n";
  }

 private:
  std::string textOf(FileID file, unsigned position, unsigned end) {
    const llvm::StringRef contents = sources_.getBufferData(file);
    std::map<unsigned, Replacement>& replacements = replacements_[file];
    std::string text;
    for (const auto& [begin, replacement] :
         llvm::make_range(replacements.lower_bound(position), replacements.lower_bound(end))) {
      if (begin < position) continue;
      text += contents.slice(position, begin);
      text += replacement.arrivals + replacement.text;
      position = replacement.end;
    }
    return text + contents.slice(position, end).str();
  }

  void move(const Move& move) {
    const SourceLocation end = endOf(move.expression.getEnd());
    const auto [file, first] = sources_.getDecomposedLoc(move.expression.getBegin());
    const auto lineOf = [&](SourceLocation location) {
      const Place place = unit_.placeOf(location);
      return '\n' + lineDirective(place.line, place.file);
    };
    const std::string moved = lineOf(move.expression.getBegin()) + move.before +
                              textOf(file, first, sources_.getFileOffset(end)) + move.after +
                              lineOf(move.statement);
    replace(move.expression.getBegin(), end, move.left);
    const unsigned target = sources_.getFileOffset(move.statement);
    replacements_[file].try_emplace(target, Replacement{target, ""}).first->second.arrivals += moved;
  }

  /// Keeps the line numbers of what follows.
  void replace(SourceLocation begin, SourceLocation end, std::string text) {
    const auto [file, offset] = sources_.getDecomposedLoc(begin);
    const Place last = unit_.placeOf(end);
    if (llvm::StringRef(text).contains('\n') || unit_.placeOf(begin).line != last.line) {
      text += '\n' + lineDirective(last.line, last.file);
    }
    replacements_[file][offset] = {sources_.getFileOffset(end), std::move(text)};
  }

  [[nodiscard]] SourceLocation endOf(SourceLocation token) const {
    return unit_.preprocessor().getLocForEndOfToken(token);
  }

  [[nodiscard]] std::string edited(SourceLocation token, std::string spelling) const {
    const auto found = edits_.find(token);
    if (found == edits_.end()) return spelling;
    std::string before;
    std::string after;
    for (const Edit& edit : found->second) {
      if (edit.kind == Edit::Kind::before) before += edit.text;
      if (edit.kind == Edit::Kind::replace) spelling = edit.text;
      if (edit.kind == Edit::Kind::after) after.insert(0, edit.text);
    }
    return before + spelling + after;
  }

  void replaceEditedTokens() {
    std::set<SourceLocation> macroCalls;
    for (const SourceLocation token : llvm::make_first_range(edits_)) {
      const SourceLocation place = sources_.getExpansionLoc(token);
      copied_.insert(sources_.getFileID(place));
      if (token.isMacroID()) {
        macroCalls.insert(place);
      } else {
        llvm::SmallString<32> buffer;
        replace(token, endOf(token), edited(token, unit_.preprocessor().getSpelling(token, buffer).str()));
      }
    }
    if (macroCalls.empty()) return;
    for (std::size_t first = 0, end = 0; first < record_.expanded.size(); first = end) {
      const auto callOf = [&](std::size_t k) {
        return sources_.getExpansionLoc(record_.expanded[k].getLocation());
      };
      const SourceLocation call = callOf(first);
      while (end < record_.expanded.size() && callOf(end) == call) ++end;
      if (macroCalls.contains(call)) expand(call, first, end);
    }
  }

  void expand(SourceLocation call, std::size_t first, std::size_t end) {
    std::string text = " ";
    SourceLocation last = call;
    std::set<std::string> spentMacros;
    for (std::size_t k = first; k < end; ++k) {
      const clang::Token& token = record_.expanded[k];
      text +=
          pragmasBefore(k, call) + edited(token.getLocation(), unit_.preprocessor().getSpelling(token)) + ' ';
      last = std::max(last, sources_.getExpansionRange(token.getLocation()).getEnd());
      if (token.isExpandDisabled()) spentMacros.insert(token.getIdentifierInfo()->getName().str());
    }
    text += pragmasBefore(end, call);

    // A macro that names itself must not be expanded a second time.
    const Place place = unit_.placeOf(call);
    for (const std::string& name : spentMacros) {
      text = format("\n#pragma push_macro(\"{0}\")\n#undef {0}\n{1}{2}\n#pragma pop_macro(\"{0}\")", name,
                    lineDirective(place.line, place.file), text);
    }
    for (const SourceLocation use : record_.counterUses) {
      if (use >= call && use <= last) text += "\n#if __COUNTER__\n#endif";
    }
    replace(call, endOf(last), std::move(text));
  }

  [[nodiscard]] std::string pragmasBefore(std::size_t token, SourceLocation call) const {
    std::string text;
    for (const auto& [location, pragma] :
         llvm::make_second_range(llvm::make_range(record_.expandedPragmas.equal_range(token)))) {
      if (sources_.getExpansionLoc(location) == call)
        text += format("_Pragma({0}) ", literal(llvm::StringRef(pragma).trim()));
    }
    return text;
  }

  void chooseCopiedFiles() {
    copied_.insert(sources_.getMainFileID());
    for (bool grew = true; grew;) {
      const std::size_t before = copied_.size();
      for (const FileID file : copied_) copiedEntries_.insert(sources_.getFileEntryForID(file));
      for (const Inclusion& inclusion : record_.inclusions) {
        const SourceLocation hash = inclusion.directive.getBegin();
        // Left to the host compiler, an #include that Clang skipped would bring a copied header in again.
        const bool leadsToCopy = inclusion.entered.isValid()
                                     ? copied_.contains(inclusion.entered)
                                     : copiedEntries_.contains(&inclusion.file.getFileEntry());
        if (leadsToCopy) copied_.insert(sources_.getFileID(hash));
        // Included by its absolute path, a header would have another __FILE__.
        if (inclusion.isRelative && record_.namedFiles.contains(inclusion.entered) &&
            !sources_.isInSystemHeader(hash) &&
            inclusion.file.getName() != unit_.absolutePath(inclusion.file.getName())) {
          copied_.insert(inclusion.entered);
        }
      }
      grew = copied_.size() != before;
    }
  }

  void replaceInclusion(const Inclusion& inclusion) {
    std::string text;
    if (copied_.contains(inclusion.entered)) {
      text = '\n' + render(inclusion.entered);
    } else if (inclusion.entered.isValid() || !copiedEntries_.contains(&inclusion.file.getFileEntry())) {
      if (!inclusion.isRelative) return;
      const std::string path = unit_.absolutePath(inclusion.file.getName());
      text = llvm::StringRef(path).contains('"') ? format("#include <{0}>", path)
                                                 : format("#include \"{0}\"", path);
    }
    replace(inclusion.directive.getBegin(), inclusion.directive.getEnd(), std::move(text));
  }

  const Unit& unit_;
  const clang::SourceManager& sources_;
  const Preprocessing& record_;
  std::map<SourceLocation, std::vector<Edit>> edits_;
  std::map<FileID, std::map<unsigned, Replacement>> replacements_;
  std::set<FileID> copied_;
  std::set<const clang::FileEntry*> copiedEntries_;
};

}  // namespace

std::string splice(const Unit& unit, const std::vector<Edit>& edits, const std::vector<Move>& moves) {
  return Splicer(unit, edits, moves).render(unit.sources().getMainFileID());
}

std::string commandLineMacros(const Unit& unit) {
  std::string text;
  const std::vector<std::string>& flags = unit.source().flags;
  for (std::size_t k = 0; k < flags.size(); ++k) {
    llvm::StringRef macro = flags[k];
    const bool defines = macro.consume_front("-D");
    if (!defines && !macro.consume_front("-U")) continue;
    if (macro.empty() && k + 1 < flags.size()) macro = flags[++k];
    const auto [name, value] = macro.split('=');
    text += format("#undef {0}\n", name.split('(').first);
    if (defines)
      text += format("#define {0} {1}\n", name, macro.contains('=') ? value.split('\n').first : "1");
  }
  return text;
}

std::string undefineUserMacros(const Unit& unit) {
  std::set<llvm::StringRef> names;
  const clang::SourceManager& sources = unit.sources();
  for (const auto& entry : unit.preprocessor().macros()) {
    const clang::MacroInfo* const macro = unit.preprocessor().getMacroInfo(entry.first);
    const llvm::StringRef name = entry.first->getName();
    if (macro == nullptr || macro->isBuiltinMacro() || macro->isUsedForHeaderGuard()) continue;
    const SourceLocation definition = macro->getDefinitionLoc();
    if (sources.isInSystemHeader(definition) || sources.isWrittenInBuiltinFile(definition)) continue;
    if (!name.starts_with("_") && !name.starts_with("SKEL_")) names.insert(name);
  }
  std::string text;
  for (const llvm::StringRef name : names) text += format("#undef {0}\n", name);
  return text;
}

clang::Token nextToken(const Unit& unit, SourceLocation token) {
  const clang::SourceManager& sources = unit.sources();
  const std::vector<clang::Token>& expanded = unit.preprocessing().expanded;
  if (token.isMacroID()) {
    const auto next =
        llvm::find_if(expanded, [&](const clang::Token& other) { return other.getLocation() == token; }) + 1;
    if (next < expanded.end() &&
        sources.getExpansionLoc(next->getLocation()) == sources.getExpansionLoc(token))
      return *next;
    token = sources.getExpansionRange(token).getEnd();
  }
  return clang::Lexer::findNextToken(token, sources, unit.compiler().getLangOpts()).value_or(clang::Token{});
}

}  // namespace skelc
