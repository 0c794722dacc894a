// skelc's own messages, printed as Clang prints its.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <tuple>
#include <vector>

namespace skelc {

struct Place {
  std::string file;
  unsigned line = 0;
  unsigned column = 0;

  auto operator<=>(const Place&) const = default;
  /// "file:line"
  [[nodiscard]] std::string text() const { return file + ':' + std::to_string(line); }
};

/// Whose move it is.
enum class Fault : std::uint8_t {
  user,      ///< The code cannot run on a device.
  limit,     ///< It could, but skelc cannot translate it.
  compiler,  ///< skelc is wrong.
};

/// Why something is refused, apart from where.
struct Cause {
  Fault fault = Fault::user;
  std::string what;
  std::string wayOut;
  /// It lies in a function or global that `what` names, and so is reported for its first use alone.
  bool isOfDeclaration = false;
};

struct Note {
  Place place;
  std::string text;
};

struct Refusal {
  Cause cause;
  Place place;
  std::vector<Note> notes = {};
};

class Diagnostics {
 public:
  /// Relative file names are looked up in these folders, to quote their lines.
  explicit Diagnostics(std::vector<std::string> directories) : directories_(std::move(directories)) {}

  /// Prints it, unless the same has been said about the same line.
  void refuse(const Refusal& refusal);
  /// Likewise, for what is translated but is unlikely to be meant.
  void warn(const Refusal& warning);
  void remark(const Note& remark, const std::vector<Note>& notes);

  [[nodiscard]] bool failed() const { return failed_; }

 private:
  enum class Level : std::uint8_t { error, warning, remark, note };
  void report(Level level, const Refusal& refusal);
  void print(Level level, const Note& message, bool quote) const;
  [[nodiscard]] std::string lineAt(const Place& place) const;

  std::vector<std::string> directories_;
  std::set<std::tuple<std::string, unsigned, std::string>> said_;
  bool failed_ = false;
};

}  // namespace skelc
