// Loads a text file and splits it into records of fields, whatever its line endings and quoting.
#pragma once

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace table {

/// Keeps ASCII, which is all that numbers and separators need, and turns the rest into '?'.
inline std::string narrowUtf16(std::string_view bytes) {
  const std::size_t low = bytes.starts_with("\xFF") ? 0 : 1;
  std::string text;
  for (std::size_t i = 2; i + 1 < bytes.size(); i += 2) {
    const bool isAscii = bytes[i + 1 - low] == 0 && static_cast<unsigned char>(bytes[i + low]) < 0x80;
    text += isAscii ? bytes[i + low] : '?';
  }
  return text;
}

/// Without its byte-order mark. "-" is standard input.
inline std::string loadText(const std::string& path) {
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(path == "-" ? stdin
                                                                     : std::fopen(path.c_str(), "rb"));
  std::string text;
  std::array<char, 1 << 16> block{};
  while (file && !std::feof(file.get()) && !std::ferror(file.get())) {
    text.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
  }
  if (!file || std::ferror(file.get())) {
    throw std::runtime_error("cannot read '" + path + "': " + std::strerror(errno));
  }
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) return narrowUtf16(text);
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  if (text.find('\0') != std::string::npos) {
    throw std::runtime_error("'" + path + "' is not a text file; save it as CSV");
  }
  return text;
}

struct Record {
  std::size_t line = 0;
  /// Without quotes, surrounding spaces, or the empty fields at the end.
  std::vector<std::string_view> fields;
  /// With the empty fields at the end.
  std::size_t width = 0;
  bool hasOpenQuote = false;
};

/// Passes over blank lines and those with only separators. A copy reads on from the same place.
class RecordReader {
 public:
  /// A space as the separator stands for any run of spaces and tabs.
  RecordReader(std::string_view text, char separator, std::size_t skippedLines)
      : rest_(text), separator_(separator) {
    while (line_ <= skippedLines && !rest_.empty()) {
      rest_.remove_prefix(std::min(rest_.find_first_of("\r\n"), rest_.size()));
      endLine();
    }
  }

  bool next(Record& record) {
    while (!rest_.empty()) {
      record.line = line_;
      record.fields.clear();
      record.hasOpenQuote = false;
      do {
        record.fields.push_back(takeField(record));
      } while (takeSeparator());
      endLine();
      record.width = record.fields.size();
      while (!record.fields.empty() && record.fields.back().empty()) record.fields.pop_back();
      if (!record.fields.empty()) return true;
    }
    return false;
  }

 private:
  [[nodiscard]] bool isPadding(char c) const { return c == ' ' || (c == '\t' && separator_ != '\t'); }
  [[nodiscard]] bool endsField(char c) const {
    return c == separator_ || c == '\n' || c == '\r' || (c == '\t' && separator_ == ' ');
  }

  [[nodiscard]] std::string_view trim(std::string_view text) const {
    constexpr std::string_view noBreakSpace = "\xC2\xA0";
    while (!text.empty() && (isPadding(text.front()) || text.starts_with(noBreakSpace))) {
      text.remove_prefix(isPadding(text.front()) ? 1 : 2);
    }
    while (!text.empty() && (isPadding(text.back()) || text.ends_with(noBreakSpace))) {
      text.remove_suffix(isPadding(text.back()) ? 1 : 2);
    }
    return text;
  }

  /// The length of the quoted text at the front, in which "" is a quote; 0 if it is never closed.
  [[nodiscard]] std::size_t quotedSize() const {
    for (std::size_t i = rest_.find('"', 1); i != std::string_view::npos; i = rest_.find('"', i + 2)) {
      if (i + 1 == rest_.size() || rest_[i + 1] != '"') return i + 1;
    }
    return 0;
  }

  std::string_view takeField(Record& record) {
    while (!rest_.empty() && isPadding(rest_.front())) rest_.remove_prefix(1);
    std::size_t quoted = 0;
    if (rest_.starts_with('"')) {
      quoted = quotedSize();
      record.hasOpenQuote |= quoted == 0;
    }
    std::size_t size = quoted;
    while (size < rest_.size() && !endsField(rest_[size])) ++size;
    std::string_view field = trim(rest_.substr(0, size));
    rest_.remove_prefix(size);
    if (quoted == 0) return field;

    // Text after the closing quote means that it belongs to a later field, and rows lie in between.
    const auto lines = std::ranges::count(field, '\n');
    record.hasOpenQuote |= lines > 0 && field.size() != quoted;
    line_ += lines;
    return field.size() == quoted ? trim(field.substr(1, quoted - 2)) : field;
  }

  bool takeSeparator() {
    if (rest_.empty() || rest_.front() == '\r' || rest_.front() == '\n') return false;
    rest_.remove_prefix(1);
    return true;
  }

  void endLine() {
    if (rest_.starts_with('\r')) rest_.remove_prefix(1);
    if (rest_.starts_with('\n')) rest_.remove_prefix(1);
    ++line_;
  }

  std::string_view rest_;
  char separator_;
  std::size_t line_ = 1;
};

}  // namespace table
