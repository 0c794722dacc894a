// Arrays of accumulators with a plane for each of their words, so that a struct's fields fill vectors.
#pragma once

#include <skel/detail/cpu/elements.hpp>
#include <skel/detail/cpu/loops.hpp>

namespace skel::detail::cpu {

template <std::size_t Align> using UnsignedOf =
    std::conditional_t<(Align >= 8), std::uint64_t, typename Bytes<Align, Align>::Word>;
template <class T> using WordOf = std::conditional_t<std::is_class_v<T>, UnsignedOf<alignof(T)>, T>;

template <class T> inline constexpr std::size_t lanesOf = vectorBytes / sizeof(WordOf<T>);

/// Stores word by word, as the planes hold it. One wider store would first have to gather the words.
template <class T> [[gnu::always_inline]] inline void storeWords(void* array, std::size_t i, const T& value) {
  constexpr std::size_t count = sizeof(T) / sizeof(WordOf<T>);
  [&]<std::size_t... K>(std::index_sequence<K...>) {
    (store(array, i * count + K, load<WordOf<T>>(&value, K)), ...);
  }(std::make_index_sequence<count>{});
}

template <class T, std::size_t Size> class Planes {
  using Word = WordOf<T>;
  static constexpr std::size_t count = sizeof(T) / sizeof(Word);

 public:
  [[nodiscard, gnu::always_inline]] T get(std::size_t i) const {
    return gather(i, std::make_index_sequence<count>{});
  }
  [[gnu::always_inline]] void set(std::size_t i, const T& value) {
    scatter(i, value, std::make_index_sequence<count>{});
  }

 private:
  template <std::size_t... K>
  [[nodiscard, gnu::always_inline]] T gather(std::size_t i, std::index_sequence<K...> /*planes*/) const {
    T value;
    (store(&value, K, Word{words_[K][i]}), ...);
    return value;
  }
  template <std::size_t... K>
  [[gnu::always_inline]] void scatter(std::size_t i, const T& value, std::index_sequence<K...> /*planes*/) {
    ((words_[K][i] = load<Word>(&value, K)), ...);
  }

  alignas(16) Word words_[count][Size];
};

}  // namespace skel::detail::cpu
