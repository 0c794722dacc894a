// Small helpers for writing C++ text.
#pragma once

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/TypeName.h>
#include <llvm/Support/xxhash.h>

#include <array>
#include <string>
#include <vector>

namespace skelc {

/// `{0}` and so on stand for the arguments, and `{{` for a brace. An object, so that llvm::format is not
/// found too.
inline constexpr auto format = [](const char* pattern, const auto&... arguments) -> std::string {
  return llvm::formatv(false, pattern, arguments...).str();
};

inline std::string commaList(const std::vector<std::string>& items) { return llvm::join(items, ", "); }

/// The names of a library enum's first values, as in "Access::read".
template <class Enum> std::array<llvm::StringRef, 32> enumerators() {
  // The name of such a constant's type ends with that of its value.
  return []<std::size_t... K>(std::index_sequence<K...>) {
    return std::array{llvm::getTypeName<std::integral_constant<Enum, static_cast<Enum>(K)>>()
                          .rsplit("detail::")
                          .second.rtrim("> ")...};
  }(std::make_index_sequence<32>());
}

template <class Enum> llvm::StringRef spellEnumerator(Enum value) {
  return enumerators<Enum>().at(static_cast<std::size_t>(value));
}

/// A string literal with exactly these bytes.
inline std::string literal(llvm::StringRef bytes) {
  std::string text = "\"";
  for (const unsigned char byte : bytes) {
    if (byte == '"' || byte == '\\' || byte == '?') {
      text += '\\';
      text += static_cast<char>(byte);
    } else if (byte == '\n') {
      text += "\\n";
    } else if (llvm::isPrint(static_cast<char>(byte)) && byte != '@') {  // '@' stands for a Body's name.
      text += static_cast<char>(byte);
    } else {
      text += '\\';
      for (const int shift : {6, 3, 0}) text += static_cast<char>('0' + ((byte >> shift) & 7));
    }
  }
  return text + '"';
}

inline std::string lineDirective(unsigned line, llvm::StringRef file) {
  return format("#line {0} {1}\n", line, literal(file));
}

inline std::string digest(llvm::StringRef text) { return llvm::utohexstr(llvm::xxh3_64bits(text), true, 16); }

/// An identifier that recalls `hint`. The number keeps it apart from other names, keywords and macros.
inline std::string identifier(llvm::StringRef hint, std::size_t number) {
  const llvm::StringRef word = (hint.starts_with("_Z") ? "" : hint)
                                   .drop_until(llvm::isAlpha)
                                   .take_while([](char c) { return llvm::isAlnum(c); })
                                   .take_front(24);
  return format("{0}_{1}", word.empty() ? "v" : word.take_front().lower() + word.drop_front().str(), number);
}

}  // namespace skelc
