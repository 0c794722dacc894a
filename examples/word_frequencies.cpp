// The most frequent words of a text in UTF-8. A word is a run of letters, digits and apostrophes between
// them. Whatever is neither ASCII nor common punctuation counts as a letter, and A to Z count as a to z.
// usage: word_frequencies FILE [how many]
#include "support/arguments.hpp"

#include <skel/skel.hpp>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <string_view>

using Index = std::size_t;

struct Text {
  skel::Vector<unsigned char> bytes;

  /// In lower case, or zero where there is no letter.
  [[nodiscard]] unsigned char letter(Index i) const {
    const unsigned char c = i < bytes.size() ? bytes[i] : 0;
    if (c >= 'A' && c <= 'Z') return c - 'A' + 'a';
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c >= 0x80 ? c : 0;
  }

  /// Zero outside words.
  [[nodiscard]] unsigned char at(Index i) const {
    const bool joins = i < bytes.size() && bytes[i] == '\'' && letter(i - 1) != 0 && letter(i + 1) != 0;
    return joins ? '\'' : letter(i);
  }

  /// Compares the words that start at two places.
  [[nodiscard]] bool isBefore(Index a, Index b) const {
    while (at(a) != 0 && at(a) == at(b)) ++a, ++b;
    return at(a) < at(b);
  }
};

struct Tally {
  Index word;
  Index count;
};

Text read(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error(path + ": cannot be read");
  const std::string all(std::istreambuf_iterator<char>(file), {});
  if (all.find('\0') != std::string::npos)
    throw std::runtime_error(path + ": has zero bytes; save it as UTF-8");
  Text text;
  for (std::string_view rest = all; !rest.empty();) {
    // These begin the byte order mark, the spaces, dashes and quotes from U+2000 on, and U+0080 to U+00BF.
    const Index mark = rest.starts_with("\xEF\xBB\xBF") || rest.starts_with("\xE2\x80") ? 3
                       : rest[0] == '\xC2'                                              ? 2
                                                                                        : 0;
    text.bytes.push_back(mark == 0 ? rest[0] : rest.starts_with("\xE2\x80\x99") ? '\'' : ' ');
    rest.remove_prefix(std::clamp<Index>(mark, 1, rest.size()));
  }
  return text;
}

void wordFrequencies(const Arguments& arguments) {
  const Text text = read(arguments.text(0, "a text file"));
  const Index shown = arguments.count(1, 10);
  auto words = skel::filter([&](Index i) { return text.at(i) != 0 && text.at(i - 1) == 0; },
                            skel::indices(text.bytes.size()));
  skel::sort([&](Index a, Index b) { return text.isBefore(a, b); }, words, skel::into(words));

  // Equal words are now neighbours, and get one number.
  const auto isNew = [&](Index k) -> Index {
    return k == 0 || text.isBefore(words[k - 1], words[k]) ? 1 : 0;
  };
  const auto numbers = skel::scan(std::plus<>{}, skel::map(isNew, skel::indices(words.size())));
  const auto add = [](Tally a, Tally b) { return Tally{a.word, a.count + b.count}; };
  const auto tallies =
      skel::reduceByKey(add, numbers, skel::map([](Index word) { return Tally{word, 1}; }, words)).second;
  // The sort is stable, so words that are equally frequent stay in alphabetical order.
  const auto ranking = skel::sortBy([](Tally tally) { return ~tally.count; }, tallies);

  std::cout << words.size() << " words, " << ranking.size() << " different\n";
  for (Index k = 0; k < std::min(shown, ranking.size()); ++k) {
    const Tally tally = ranking.get(k);
    std::cout << tally.count << ' ';
    for (Index i = tally.word; text.at(i) != 0; ++i) std::cout << static_cast<char>(text.at(i));
    std::cout << '\n';
  }
}

int main(int argc, char** argv) { return runExample(wordFrequencies, argc, argv); }
