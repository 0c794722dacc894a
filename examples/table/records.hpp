// Loads a text file and has Boost.Tokenizer split its records into fields.
#pragma once

#include <boost/token_functions.hpp>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <iostream>
#include <iterator>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace table {

/// Without its byte-order mark. "-" is standard input.
inline std::string loadText(const std::string& path) {
  std::ifstream file;
  if (path != "-") file.open(path, std::ios::binary);
  std::istream& input = path == "-" ? std::cin : file;
  input.peek();  // A folder opens, and fails only when it is read.
  if (!input) throw std::runtime_error("cannot read '" + path + "': " + std::strerror(errno));
  std::string text(std::istreambuf_iterator<char>(input), {});
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    throw std::runtime_error("'" + path + "' is UTF-16; save it as UTF-8, or use iconv -f UTF-16 -t UTF-8");
  }
  if (text.find('\0') != std::string::npos) {
    throw std::runtime_error("'" + path + "' is not a text file; save it as CSV in UTF-8");
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

struct Record {
  std::size_t line = 0;
  /// Without quotes, surrounding spaces, or the empty fields at the end.
  std::vector<std::string> fields;
  /// With the empty fields at the end.
  std::size_t width = 0;
  /// Boost takes any quote for the start of quoted text, so after an inch mark the fields are wrong.
  bool hasStrayQuote = false;
};

inline std::string_view trim(std::string_view text) {
  for (std::size_t size = 0; std::exchange(size, text.size()) != text.size();) {
    for (const std::string_view space : {" ", "\t", "\u00A0"}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

/// Passes over blank lines and those with only separators. A copy reads on from the same place.
class RecordReader {
 public:
  /// A space as the separator stands for any run of spaces and tabs.
  RecordReader(std::string_view text, char separator, std::size_t skippedLines)
      : rest_(text),
        separators_(separator == ' ' ? " \t" : std::string{separator}),
        split_("", separators_, "\"") {
    while (line_ <= skippedLines && !rest_.empty()) take(rest_.substr(0, rest_.find_first_of("\r\n")).size());
  }

  bool next(Record& record) {
    while (!rest_.empty()) {
      record.line = line_;
      const auto end = std::ranges::find_if(rest_, [isQuoted = false](char c) mutable {
        isQuoted ^= c == '"';
        return !isQuoted && (c == '\r' || c == '\n');
      });
      split(take(end - rest_.begin()), record);
      record.width = record.fields.size();
      while (!record.fields.empty() && record.fields.back().empty()) record.fields.pop_back();
      if (!record.fields.empty() || record.hasStrayQuote) return true;
    }
    return false;
  }

 private:
  std::string_view take(std::size_t size) {
    const std::string_view text = rest_.substr(0, size);
    rest_.remove_prefix(size);
    if (rest_.starts_with('\r')) rest_.remove_prefix(1);
    if (rest_.starts_with('\n')) rest_.remove_prefix(1);
    line_ += 1 + std::ranges::count(text, '\n');
    return text;
  }

  void split(std::string_view text, Record& record) {
    record.fields.clear();
    record.hasStrayQuote = false;
    std::string field;
    for (auto from = text.begin(), to = from; split_(to, text.end(), field); from = to) {
      std::string_view raw(from, to);
      if (separators_ == " \t" && (raw == " " || raw == "\t")) continue;
      if (const auto quotes = std::ranges::count(raw, '"')) {
        raw = trim(raw.substr(0, raw.find_last_not_of(separators_) + 1));
        record.hasStrayQuote |= quotes % 2 != 0 || !raw.starts_with('"') || !raw.ends_with('"');
        // Boost drops doubled quotes, which would turn "1""2" into 12.
        if (quotes != 2) field = raw.substr(1, raw.size() - 2);
      }
      record.fields.emplace_back(trim(field));
    }
  }

  std::string_view rest_;
  std::string separators_;
  boost::escaped_list_separator<char> split_;
  std::size_t line_ = 1;
};

}  // namespace table
