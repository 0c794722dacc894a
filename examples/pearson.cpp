// Pearson's correlation coefficient of two columns of a text file.
#include <skel/skel.hpp>

#include "table/columns.hpp"

#include <cmath>
#include <cstddef>
#include <functional>
#include <iomanip>
#include <iostream>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace {

constexpr const char* usage = R"(usage: pearson FILE [X Y] [--decimal=point|comma] [--skip=LINES]
  FILE       a UTF-8 table with commas, semicolons, tabs or spaces between its fields; - is standard input
  X Y        two columns, by name or by number from 1; needed if there are more than two
  --decimal  whether 1.234 or 1,234 is the number near one, where the file does not show it
  --skip     lines to ignore at the top)";

struct Moments {
  double xx;
  double yy;
  double xy;
};

Moments operator+(Moments a, Moments b) { return {a.xx + b.xx, a.yy + b.yy, a.xy + b.xy}; }

/// Subtracting the first value before summing keeps the digits that differ, however large the mean is.
skel::Vector<double> deviations(const std::vector<double>& column) {
  auto values = skel::map([first = column.front()](double v) { return v - first; }, column);
  const double mean = skel::reduce(std::plus<>{}, values) / static_cast<double>(values.size());
  skel::map([mean](double v) { return v - mean; }, values, skel::into(values));
  return values;
}

double correlation(const table::Columns& columns) {
  if (columns.x.size() < 2) throw std::runtime_error("a correlation needs at least two rows");
  const Moments sums = skel::zipWithReduce([](double x, double y) { return Moments{x * x, y * y, x * y}; },
                                           std::plus<>{}, deviations(columns.x), deviations(columns.y));
  if (sums.xx == 0 || sums.yy == 0) {
    throw std::runtime_error(std::string("the ") + (sums.xx == 0 ? "first" : "second") +
                             " column does not vary, so the coefficient is undefined");
  }
  if (!std::isnormal(sums.xx) || !std::isnormal(sums.yy)) {
    throw std::runtime_error("the values are too large or too small to square; rescale them");
  }
  return sums.xy / (std::sqrt(sums.xx) * std::sqrt(sums.yy));
}

table::Request parseArguments(std::span<char*> arguments) {
  table::Request request;
  std::vector<std::string> words;
  for (const std::string_view argument : arguments) {
    if (argument == "--decimal=point" || argument == "--decimal=comma") {
      request.decimalMark = argument.ends_with("point") ? '.' : ',';
    } else if (const std::string_view skip = "--skip="; argument.starts_with(skip)) {
      const auto lines = table::parseWhole<std::size_t>(argument.substr(skip.size()));
      if (!lines) throw std::runtime_error("'" + std::string(argument) + "' needs a number of lines");
      request.skippedLines = *lines;
    } else if (argument.starts_with("--")) {
      throw std::runtime_error("unknown option '" + std::string(argument) + "'\n" + usage);
    } else {
      words.emplace_back(argument);
    }
  }
  if (words.size() != 1 && words.size() != 3) {
    throw std::runtime_error(std::string("name a file, and two columns or none\n") + usage);
  }
  request.path = words[0];
  request.columns.assign(words.begin() + 1, words.end());
  return request;
}

}  // namespace

int main(int argc, char** argv) try {
  std::ios::sync_with_stdio(false);  // Otherwise standard input is read one byte at a time.
  if (argc == 2 && argv[1] == std::string_view("--help")) {
    std::cout << usage << '\n';
    return 0;
  }
  const auto columns = table::readColumns(parseArguments({argv + 1, argv + argc}));
  for (const std::string& note : columns.notes) std::cerr << "pearson: " << note << '\n';
  const double r = correlation(columns);
  std::cout << "r = " << std::fixed << std::setprecision(6) << r << " (" << columns.x.size() << " rows)\n";
} catch (const std::exception& error) {
  std::cerr << "pearson: " << error.what() << '\n';
  return 1;
}
