// Writes a timeline in Chrome's JSON trace format as it grows, so that a long run takes no more memory.
#pragma once

#include "device/stopwatch.hpp"
#include "support/non_copyable.hpp"

#include <string>
#include <string_view>

namespace skel::detail {

class TraceFile : NonCopyable {
 public:
  struct Slice {
    int track = 0;
    std::string_view name;
    std::string_view category;
    Period period;
    /// The call that caused it.
    std::string_view line;
    std::size_t bytes = 0;
  };

  /// Throws a skel::Error that names SKEL_TRACE.
  explicit TraceFile(std::string path);
  /// Ends the file, and warns on stderr if any of it could not be written.
  ~TraceFile();

  void nameTrack(int track, std::string_view name);
  void add(const Slice& slice);

 private:
  void beginEvent(char phase, int track, std::string_view name);
  void flush() noexcept;
  [[nodiscard]] std::string problem() const;

  std::string path_;
  /// Not a FILE, whose buffer a forked child would write a second time.
  int descriptor_ = -1;
  int error_ = 0;
  std::string buffer_;
  std::string process_;
  Instant origin_ = now();
};

/// Appends `text` in quotes. Bytes that are not UTF-8 become U+FFFD.
void appendJsonString(std::string& json, std::string_view text);

}  // namespace skel::detail
