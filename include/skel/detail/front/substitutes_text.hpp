// The substitutes (see substitutes.hpp) for <cstring>, for <cctype> in the "C" locale, and for std::hash.
#pragma once

#include <cctype>
#include <cstddef>

namespace skel::detail::text {

constexpr bool isBetween(int c, int first, int last) { return c >= first && c <= last; }
constexpr bool isUpper(int c) { return isBetween(c, 'A', 'Z'); }
constexpr bool isLower(int c) { return isBetween(c, 'a', 'z'); }
constexpr bool isDigit(int c) { return isBetween(c, '0', '9'); }
constexpr bool isAlphanumeric(int c) { return isUpper(c) || isLower(c) || isDigit(c); }

/// The C library reads a negative char as the byte that it is, unless that is EOF.
constexpr int asByte(int c) { return isBetween(c, -128, -2) ? c + 256 : c; }

/// How many of the first characters are in `set`, or are not.
inline std::size_t leading(const char* text, const char* set, bool areInSet) {
  for (std::size_t count = 0;; ++count) {
    const char* member = set;
    while (*member != 0 && *member != text[count]) ++member;
    if (text[count] == 0 || (*member != 0) != areInSet) return count;
  }
}

inline std::size_t littleEndian(const unsigned char* bytes, std::size_t count) {
  std::size_t word = 0;
  for (std::size_t k = 0; k < count; ++k) word |= std::size_t{bytes[k]} << (8 * k);
  return word;
}

}  // namespace skel::detail::text

// NOLINTBEGIN(misc-definitions-in-headers, readability-identifier-naming, bugprone-reserved-identifier)
extern "C" {

int skelSubstitute_memcmp(const unsigned char* a, const unsigned char* b, std::size_t size) {
  for (std::size_t k = 0; k < size; ++k) {
    if (a[k] != b[k]) return a[k] - b[k];
  }
  return 0;
}

int skelSubstitute_strncmp(const unsigned char* a, const unsigned char* b, std::size_t size) {
  for (std::size_t k = 0; k < size; ++k) {
    if (a[k] != b[k] || a[k] == 0) return a[k] - b[k];
  }
  return 0;
}

int skelSubstitute_strcmp(const unsigned char* a, const unsigned char* b) {
  return skelSubstitute_strncmp(a, b, ~std::size_t{0});
}

const void* skelSubstitute_memchr(const unsigned char* bytes, int wanted, std::size_t size) {
  for (std::size_t k = 0; k < size; ++k) {
    if (bytes[k] == static_cast<unsigned char>(wanted)) return bytes + k;
  }
  return nullptr;
}

std::size_t skelSubstitute_strlen(const char* text) {
  std::size_t size = 0;
  while (text[size] != 0) ++size;
  return size;
}

std::size_t skelSubstitute_strnlen(const char* text, std::size_t most) {
  std::size_t size = 0;
  while (size < most && text[size] != 0) ++size;
  return size;
}

const char* skelSubstitute_strchr(const char* text, int wanted) {
  for (;; ++text) {
    if (*text == static_cast<char>(wanted)) return text;
    if (*text == 0) return nullptr;
  }
}

const char* skelSubstitute_strrchr(const char* text, int wanted) {
  for (const char* last = nullptr;; ++text) {
    if (*text == static_cast<char>(wanted)) last = text;
    if (*text == 0) return last;
  }
}

const char* skelSubstitute_strstr(const char* text, const char* word) {
  for (;; ++text) {
    std::size_t same = 0;
    while (word[same] != 0 && text[same] == word[same]) ++same;
    if (word[same] == 0) return text;
    if (text[same] == 0) return nullptr;
  }
}

std::size_t skelSubstitute_strspn(const char* text, const char* set) {
  return skel::detail::text::leading(text, set, true);
}
std::size_t skelSubstitute_strcspn(const char* text, const char* set) {
  return skel::detail::text::leading(text, set, false);
}
const char* skelSubstitute_strpbrk(const char* text, const char* set) {
  text += skelSubstitute_strcspn(text, set);
  return *text != 0 ? text : nullptr;
}

// Any number but zero means yes. These are the ones that the host gives.
#define SKEL_CHARACTER_CLASS(name, yes, test) \
  int skelSubstitute_##name(int c) {          \
    using namespace skel::detail::text;       \
    return (test) ? int{yes} : 0;             \
  }
SKEL_CHARACTER_CLASS(isupper, _ISupper, isUpper(c))
SKEL_CHARACTER_CLASS(islower, _ISlower, isLower(c))
SKEL_CHARACTER_CLASS(isalpha, _ISalpha, isUpper(c) || isLower(c))
SKEL_CHARACTER_CLASS(isdigit, 1, isDigit(c))
SKEL_CHARACTER_CLASS(isalnum, _ISalnum, isAlphanumeric(c))
SKEL_CHARACTER_CLASS(isxdigit, _ISxdigit, isDigit(c) || isBetween(c, 'a', 'f') || isBetween(c, 'A', 'F'))
SKEL_CHARACTER_CLASS(isspace, _ISspace, c == ' ' || isBetween(c, '\t', '\r'))
SKEL_CHARACTER_CLASS(isblank, _ISblank, c == ' ' || isBetween(c, '\t', '\t'))
SKEL_CHARACTER_CLASS(iscntrl, _IScntrl, isBetween(c, 0, ' ' - 1) || c == '~' + 1)
SKEL_CHARACTER_CLASS(isprint, _ISprint, isBetween(c, ' ', '~'))
SKEL_CHARACTER_CLASS(isgraph, _ISgraph, isBetween(c, '!', '~'))
SKEL_CHARACTER_CLASS(ispunct, _ISpunct, isBetween(c, '!', '~') && !isAlphanumeric(c))
#undef SKEL_CHARACTER_CLASS

int skelSubstitute_toupper(int c) {
  return skel::detail::text::isLower(c) ? c - 'a' + 'A' : skel::detail::text::asByte(c);
}
int skelSubstitute_tolower(int c) {
  return skel::detail::text::isUpper(c) ? c - 'A' + 'a' : skel::detail::text::asByte(c);
}

/// std::_Hash_bytes, which is MurmurHash64A. It hashes real numbers and strings.
std::size_t skelSubstitute__ZSt11_Hash_bytesPKvmm(const unsigned char* bytes, std::size_t size,
                                                  std::size_t seed) {
  using skel::detail::text::littleEndian;
  constexpr std::size_t factor = 0xC6A4A7935BD1E995;
  const auto stir = [](std::size_t word) { return word ^ (word >> 47U); };
  std::size_t hash = seed ^ (size * factor);
  for (; size >= 8; size -= 8, bytes += 8)
    hash = (hash ^ (stir(littleEndian(bytes, 8) * factor) * factor)) * factor;
  if (size != 0) hash = (hash ^ littleEndian(bytes, size)) * factor;
  return stir(stir(hash) * factor);
}
}
// NOLINTEND(misc-definitions-in-headers, readability-identifier-naming, bugprone-reserved-identifier)
