// Reads two columns of numbers from a table as people save it. It works out the separator, the header and the
// decimal mark; where the file leaves one open, or a row cannot be read, it throws and names the line.
#pragma once

#include "numbers.hpp"
#include "records.hpp"

#include <boost/algorithm/string/predicate.hpp>

#include <algorithm>
#include <array>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace table {

struct Request {
  std::string path;
  /// Two names or numbers, or none for a table with two columns.
  std::vector<std::string> columns;
  std::optional<char> decimalMark;
  std::size_t skippedLines = 0;
};

struct Columns {
  std::vector<double> x;
  std::vector<double> y;
  /// Name the lines that were taken for titles.
  std::vector<std::string> notes;
};

class ColumnReader {
 public:
  ColumnReader(const Request& request, std::string_view text)
      : request_(request), separator_(findSeparator(text)), rows_(text, separator_, request.skippedLines) {}

  Columns read() {
    readTop();
    const char decimalMark = request_.decimalMark ? *request_.decimalMark : findDecimalMark();
    for (Record row; rows_.next(row);) {
      checkShape(row);
      result_.x.push_back(number(row, chosen_[0], decimalMark));
      result_.y.push_back(number(row, chosen_[1], decimalMark));
    }
    return std::move(result_);
  }

 private:
  static bool holdsNumbers(const Record& record) {
    return std::ranges::count_if(record.fields, isNumber) >= 2;
  }

  /// Whether a field is a value or the mark of a missing one, and so not a column's name.
  static bool isValue(std::string_view field) {
    constexpr std::array missing{"na", "n/a", "#n/a", "nan", "null", "none", "inf", "-inf", "-", "?"};
    return isNumber(field) ||
           std::ranges::any_of(missing, [&](const char* mark) { return boost::iequals(field, mark); });
  }

  static std::string_view field(const Record& row, std::size_t column) {
    return column < row.fields.size() ? std::string_view(row.fields[column]) : std::string_view();
  }

  static std::string quote(std::string_view text) {
    constexpr std::size_t longest = 40;
    return "'" + std::string(text.substr(0, longest)) + (text.size() > longest ? "...'" : "'");
  }

  [[nodiscard]] std::string at(const Record& record) const {
    return request_.path + ":" + std::to_string(record.line) + ": ";
  }

  [[noreturn]] void fail(const Record& record, const std::string& message) const {
    throw std::runtime_error(at(record) + message);
  }

  void checkQuotes(const Record& record, const std::string& hint = "") const {
    if (!record.hasStrayQuote) return;
    fail(record,
         "a quote is not closed, or stands inside a field; remove it, or write 5\" as \"5\"\"\"" + hint);
  }

  /// The one that yields the most rows of numbers, or if none does, the fewest stray quotes. A comma may be
  /// a decimal mark, so it loses ties.
  [[nodiscard]] char findSeparator(std::string_view text) const {
    constexpr int sampledRecords = 1000;
    return std::ranges::max({'\t', ';', '|', ' ', ','}, {}, [&](char separator) {
      RecordReader reader(text, separator, request_.skippedLines);
      Record record;
      int rows = 0;
      int strays = 0;
      for (int i = 0; i < sampledRecords && reader.next(record); ++i) {
        // In "1, 2, 3" the spaces are only padding.
        const auto isCut = [](std::string_view f) { return f.starts_with(',') || f.ends_with(','); };
        if (holdsNumbers(record) && (separator != ' ' || std::ranges::none_of(record.fields, isCut))) ++rows;
        if (record.hasStrayQuote) ++strays;
      }
      return rows > 0 ? rows : -strays;
    });
  }

  /// Moves on to the first row of numbers. Above it may stand titles and a header.
  void readTop() {
    std::vector<Record> top;
    for (RecordReader ahead = rows_; ahead.next(first_) && !holdsNumbers(first_); rows_ = ahead) {
      checkQuotes(first_, "; if this is a title, pass --skip=" + std::to_string(first_.line));
      top.push_back(first_);
    }
    checkQuotes(first_);
    if (!holdsNumbers(first_)) {
      if (top.empty()) throw std::runtime_error("'" + request_.path + "' is empty");
      fail(top[0], "found no row with two numbers from here on; this one starts " + quote(top[0].fields[0]));
    }
    const auto isAsWide = [&](const Record& record) { return record.fields.size() >= first_.fields.size(); };
    auto header = std::ranges::find_if(top, isAsWide);
    for (auto other = header; other != top.end(); ++other) {
      if (isAsWide(*other) && findsNames(*other)) header = other;
    }
    if (header != top.end()) names_ = header->fields;
    chooseColumns();

    for (auto record = top.begin(); record != top.end(); ++record) {
      for (const std::size_t column : chosen_) {
        if (isValue(field(*record, column))) {
          fail(*record, "cannot read two numbers here; if this is not a row of data, pass --skip=" +
                            std::to_string(record->line));
        }
      }
      if (record != header) result_.notes.push_back(at(*record) + "skipped " + quote(record->fields.front()));
    }
  }

  [[nodiscard]] bool findsNames(const Record& record) const {
    return std::ranges::all_of(request_.columns, [&](const std::string& name) {
      return std::ranges::any_of(record.fields, [&](std::string_view f) { return boost::iequals(f, name); });
    });
  }

  void chooseColumns() {
    if (!request_.columns.empty()) {
      chosen_ = {findColumn(request_.columns[0]), findColumn(request_.columns[1])};
    } else if (first_.fields.size() > 2 || names_.size() > 2) {
      fail(first_, "name two of the columns after the file: " + listColumns());
    }
  }

  [[nodiscard]] std::size_t columnCount() const { return std::max(first_.fields.size(), names_.size()); }

  [[nodiscard]] std::string listColumns() const {
    std::string list = "1 to " + std::to_string(columnCount());
    for (const std::string_view name : names_) list += ", " + quote(name);
    return list;
  }

  [[nodiscard]] std::size_t findColumn(const std::string& name) const {
    const auto matches = [&](std::string_view other) { return boost::iequals(other, name); };
    const auto count = std::ranges::count_if(names_, matches);
    if (count == 1) return std::ranges::find_if(names_, matches) - names_.begin();
    if (count > 1) fail(first_, "several columns are named " + quote(name) + "; give its number");
    const std::size_t number = parseWhole<std::size_t>(name).value_or(0);
    if (number == 0 || number > columnCount()) {
      fail(first_, "there is no column " + quote(name) + "; there are " + listColumns());
    }
    return number - 1;
  }

  /// The first number that can be read in only one way settles it for the whole file.
  [[nodiscard]] char findDecimalMark() const {
    std::string doubt;
    RecordReader reader = rows_;
    for (Record row; reader.next(row);) {
      for (const std::size_t column : chosen_) {
        const std::string_view text = field(row, column);
        if (text.find_first_of(".,") == std::string_view::npos) continue;
        const bool withPoint = parseNumber(text, '.').has_value();
        const bool withComma = parseNumber(text, ',').has_value();
        if (withPoint != withComma) return withPoint ? '.' : ',';
        // Those who separate fields with commas do not group thousands with points.
        const bool isClear = separator_ == ',' && text.find(',') == std::string_view::npos;
        if (withPoint && !isClear && doubt.empty()) doubt = at(row) + quote(text);
      }
    }
    if (doubt.empty()) return '.';
    throw std::runtime_error(doubt +
                             " may have decimals or thousands; pass --decimal=point or --decimal=comma");
  }

  /// A row of another width has its values in the wrong columns, perhaps from an unquoted decimal comma.
  void checkShape(const Record& row) const {
    checkQuotes(row);
    const bool fits = row.width == first_.width || row.fields.size() == first_.fields.size();
    if (!fits || (row.fields.size() > columnCount() && !names_.empty())) {
      fail(row, "this row has " + std::to_string(row.fields.size()) + " fields, but line " +
                    std::to_string(first_.line) + " has " + std::to_string(first_.fields.size()));
    }
  }

  [[nodiscard]] double number(const Record& row, std::size_t column, char decimalMark) const {
    const std::string_view text = field(row, column);
    if (const auto value = parseNumber(text, decimalMark)) return *value;
    const std::string where = "column " + std::to_string(column + 1);
    if (text.empty()) fail(row, where + " is empty");
    const std::string mark = decimalMark == '.' ? " with a decimal point" : " with a decimal comma";
    fail(row, quote(text) + " in " + where + " is not a number" + (isNumber(text) ? mark : ""));
  }

  const Request& request_;
  char separator_;
  RecordReader rows_;
  /// The first row of numbers.
  Record first_;
  std::vector<std::string> names_;
  std::array<std::size_t, 2> chosen_{0, 1};
  Columns result_;
};

inline Columns readColumns(const Request& request) {
  const std::string text = loadText(request.path);
  return ColumnReader(request, text).read();
}

}  // namespace table
