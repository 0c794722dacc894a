// Command lines of the examples.
#pragma once

#include <charconv>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

class Arguments {
 public:
  Arguments(int count, char** words) : words_(words + 1, words + count) {}

  [[nodiscard]] std::string text(std::size_t position, const std::string& what) const {
    if (position >= words_.size())
      throw std::runtime_error("argument " + std::to_string(position + 1) + " should be " + what);
    return words_[position];
  }

  /// A positive number.
  [[nodiscard]] std::size_t count(std::size_t position, std::size_t otherwise) const {
    if (position >= words_.size()) return otherwise;
    const std::string& word = words_[position];
    std::size_t value = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
    if (error != std::errc() || *end != '\0' || value == 0)
      throw std::runtime_error('"' + word + "\" is not a positive number");
    return value;
  }

 private:
  std::vector<std::string> words_;
};

/// Runs an example, and turns what it throws into a message and an exit status.
inline int runExample(void (*example)(const Arguments&), int count, char** words) {
  try {
    example(Arguments(count, words));
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
  }
}
