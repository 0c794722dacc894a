// Numbers as people write them: with a decimal point or comma, and perhaps the other between thousands.
#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <string>
#include <string_view>

namespace table {

/// Nothing unless all of the text is the number.
template <class T> std::optional<T> parseWhole(std::string_view text) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

/// Whether an unsigned whole number reads like 12,345,678.
inline bool isGrouped(std::string_view whole, char groupMark) {
  if (whole.size() % 4 == 0 || whole.front() == '0') return false;
  for (std::size_t i = 0; i < whole.size(); ++i) {
    const bool isDigit = whole[i] >= '0' && whole[i] <= '9';
    if ((whole.size() - i) % 4 == 0 ? whole[i] != groupMark : !isDigit) return false;
  }
  return true;
}

/// Nothing for text that is not a finite number with this decimal mark.
inline std::optional<double> parseNumber(std::string_view text, char decimalMark) {
  constexpr std::string_view typesetMinus = "\xE2\x88\x92";
  const bool isNegative = text.starts_with('-') || text.starts_with(typesetMinus);
  if (isNegative || text.starts_with('+')) text.remove_prefix(text.starts_with(typesetMinus) ? 3 : 1);
  if (text.starts_with('-')) return std::nullopt;

  std::optional<double> value;
  if (decimalMark == '.' && text.find(',') == std::string_view::npos) {
    value = parseWhole<double>(text);
  } else {
    const char groupMark = decimalMark == '.' ? ',' : '.';
    const std::size_t wholeSize = std::min(text.find(decimalMark), text.size());
    const std::size_t lastGroup = text.rfind(groupMark);
    if (lastGroup != std::string_view::npos &&
        (lastGroup > wholeSize || !isGrouped(text.substr(0, wholeSize), groupMark))) {
      return std::nullopt;
    }
    std::string plain(text);
    std::erase(plain, groupMark);
    std::ranges::replace(plain, decimalMark, '.');
    value = parseWhole<double>(plain);
  }
  if (!value || !std::isfinite(*value)) return std::nullopt;
  return isNegative ? -*value : *value;
}

inline bool isNumber(std::string_view text) { return parseNumber(text, '.') || parseNumber(text, ','); }

}  // namespace table
