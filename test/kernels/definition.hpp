// The fixed tree, written straight from its recursive definition and sharing no code with the product.
#pragma once

#include <bit>
#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

namespace skel::test {

template <class T> class Definition {
 public:
  using Op = std::function<T(const T&, const T&)>;

  Definition(std::vector<T> terms, const std::optional<T>& init, Op op)
      : terms_(std::move(terms)), init_(init), op_(std::move(op)) {}

  [[nodiscard]] T reduce() const { return after(init_, tree(0, std::bit_ceil(terms_.size()))); }

  /// S(i) for each i below the length.
  [[nodiscard]] std::vector<std::optional<T>> prefixes() const {
    std::vector<std::optional<T>> found{init_};
    for (std::size_t i = 1; i < terms_.size(); ++i) {
      const std::size_t lowbit = i & ~(i - 1);
      found.emplace_back(after(found[i - lowbit], tree(i - lowbit, lowbit)));
    }
    return found;
  }

  [[nodiscard]] std::vector<T> scan(bool inclusive) const {
    std::vector<T> results;
    for (const std::optional<T>& prefix : prefixes()) {
      results.push_back(inclusive ? after(prefix, terms_[results.size()]) : prefix.value());
    }
    return results;
  }

 private:
  [[nodiscard]] T after(const std::optional<T>& left, const T& right) const {
    return left ? op_(*left, right) : right;
  }

  [[nodiscard]] T tree(std::size_t first, std::size_t size) const {
    if (size == 1) return terms_[first];
    const std::size_t half = size / 2;
    if (first + half >= terms_.size()) return tree(first, half);
    return op_(tree(first, half), tree(first + half, half));
  }

  std::vector<T> terms_;
  std::optional<T> init_;
  Op op_;
};

}  // namespace skel::test
