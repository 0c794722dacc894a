// Reads a square, real, sparse matrix in Matrix Market's coordinate format, general or symmetric.
#pragma once

#include <algorithm>
#include <cctype>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

struct Entry {
  std::size_t row;
  std::size_t col;
  double value;
};

struct SparseMatrix {
  std::size_t size = 0;
  /// By row, counted from zero, with both halves of a symmetric matrix.
  std::vector<Entry> entries;
};

class MatrixMarketReader {
 public:
  explicit MatrixMarketReader(const std::string& path) : path_(path), file_(path) {
    if (!file_) throw std::runtime_error(path + ": cannot be read");
  }

  SparseMatrix read() {
    const bool isSymmetric = readBanner();
    SparseMatrix matrix;
    std::size_t cols = 0;
    std::size_t count = 0;
    readLine("the numbers of rows, columns and entries", matrix.size, cols, count);
    if (matrix.size != cols || cols == 0 || cols > count)
      refuse("the matrix must be square, with an entry in every row");
    bool isAbove = false;
    bool isBelow = false;
    for (; count > 0; --count) {
      Entry entry{};
      readLine("a row, a column and a value", entry.row, entry.col, entry.value);
      if (--entry.row >= cols || --entry.col >= cols) refuse("the entry lies outside the matrix");
      isAbove = isAbove || entry.row < entry.col;
      isBelow = isBelow || entry.row > entry.col;
      if (isSymmetric && isAbove && isBelow) refuse("a symmetric matrix must list one triangle only");
      matrix.entries.push_back(entry);
      if (isSymmetric && entry.row != entry.col)
        matrix.entries.push_back({entry.col, entry.row, entry.value});
    }
    if (nextLine()) refuse("there are more entries than the header says");
    std::ranges::stable_sort(matrix.entries, {}, &Entry::row);
    return matrix;
  }

 private:
  [[noreturn]] void refuse(const std::string& why) const {
    throw std::runtime_error(path_ + ':' + std::to_string(number_) + ": " + why);
  }

  bool readBanner() {
    std::getline(file_, line_);
    if (line_.starts_with("\xEF\xBB\xBF")) line_.erase(0, 3);
    std::ranges::transform(line_, line_.begin(), [](unsigned char c) { return std::tolower(c); });
    std::istringstream words(line_);
    std::string banner, object, format, field, symmetry;
    words >> banner >> object >> format >> field >> symmetry;
    if (banner != "%%matrixmarket" || object != "matrix" || format != "coordinate" ||
        (field != "real" && field != "integer") || (symmetry != "general" && symmetry != "symmetric")) {
      refuse("expected \"%%MatrixMarket matrix coordinate\", real or integer, and general or symmetric");
    }
    return symmetry == "symmetric";
  }

  /// Skips comments and blank lines.
  bool nextLine() {
    while (++number_, std::getline(file_, line_)) {
      const std::size_t first = line_.find_first_not_of(" \t\r");
      if (first != std::string::npos && line_[first] != '%') return true;
    }
    return false;
  }

  template <class... T> void readLine(const std::string& what, T&... values) {
    if (!nextLine()) refuse("the file ends before " + what);
    std::istringstream words(line_);
    std::string more;
    if (!(words >> ... >> values) || words >> more) refuse("expected " + what);
  }

  std::string path_;
  std::ifstream file_;
  std::string line_;
  std::size_t number_ = 1;
};
