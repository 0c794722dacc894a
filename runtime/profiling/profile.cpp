#include "profiling/profile.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <span>

namespace skel::detail {
namespace {

/// Each of `units` is 1000 times the one before.
std::string scaled(double value, std::span<const char* const> units) {
  std::size_t unit = 0;
  for (; value >= 999.5 && unit + 1 < units.size(); ++unit) value /= 1000;
  const int decimals = unit == 0 || value >= 99.95 ? 0 : (value >= 9.995 ? 1 : 2);
  std::array<char, 32> digits{};
  char* const end =
      std::to_chars(digits.begin(), digits.end(), value, std::chars_format::fixed, decimals).ptr;
  return std::string(digits.data(), end) + ' ' + units[unit];
}

std::string timeCell(Duration time) {
  constexpr std::array units{"ns", "us", "ms", "s"};
  return time == Duration{} ? "-" : scaled(static_cast<double>(time.count()), units);
}

std::string bytesCell(std::size_t bytes) {
  return bytes == 0 ? "-" : formatBytes(static_cast<double>(bytes));
}

std::string bandwidthCell(std::size_t bytes, Duration time) {
  if (bytes == 0 || time == Duration{}) return "-";
  return formatBytes(static_cast<double>(bytes) / std::chrono::duration<double>(time).count()) + "/s";
}

constexpr std::size_t columns = 9;
using Row = std::array<std::string, columns>;

/// The first column to the left, and the others to the right.
std::string aligned(std::span<const Row> rows) {
  std::array<std::size_t, columns> widths{};
  for (const Row& row : rows) {
    for (std::size_t k = 0; k < columns; ++k) widths[k] = std::max(widths[k], row[k].size());
  }
  std::string text;
  for (const Row& row : rows) {
    text.append(row[0]).append(widths[0] - row[0].size(), ' ');
    for (std::size_t k = 1; k < columns; ++k) text.append(2 + widths[k] - row[k].size(), ' ').append(row[k]);
    text += '\n';
  }
  return text;
}

/// Devices work at the same time, so a line takes as long as its busiest one.
Duration longest(const std::vector<Duration>& times) { return std::ranges::max(times); }

}  // namespace

std::string formatBytes(double bytes) {
  constexpr std::array units{"B", "kB", "MB", "GB", "TB", "PB"};
  return scaled(bytes, units);
}

Profile::Profile(std::vector<double> peakBandwidths) : peakBandwidths_(std::move(peakBandwidths)) {
  addLine("(no call)");
}

LineId Profile::addLine(std::string name) {
  const std::vector<Duration> none(peakBandwidths_.size());
  lines_.push_back({std::move(name), none, none});
  return static_cast<LineId>(lines_.size() - 1);
}

LineId Profile::lineAt(Where where, const char* origin) {
  const std::string_view name = where.file == nullptr ? "(unknown)" : where.file;
  auto file = idsByFile_.find(name);
  if (file == idsByFile_.end()) file = idsByFile_.try_emplace(std::string(name)).first;
  LineId& id = file->second[{where.line, origin == nullptr ? "" : origin}];
  if (id == unknownLine)
    id = addLine((origin == nullptr ? "" : std::string(origin) + " via ") + file->first + ':' +
                 std::to_string(where.line));
  return id;
}

void Profile::addCall(LineId line, std::size_t bytes) {
  ++lines_[line].calls;
  lines_[line].bytesTouched += bytes;
}

void Profile::addWork(LineId line, std::size_t device, Activity activity, std::size_t bytes, Duration time) {
  Line& own = lines_[line];
  (activity == Activity::compute ? own.computing : own.copying)[device] += time;
  if (activity == Activity::toDevice) own.bytesToDevice += bytes;
  if (activity == Activity::toHost) own.bytesToHost += bytes;
  if (activity == Activity::betweenDevices) own.bytesBetweenDevices += bytes;
}

void Profile::addFusion(std::span<const Where> calls, const char* obstacle) {
  std::string text = obstacle == nullptr ? "fused: " : "not fused: ";
  for (const Where& where : calls) text += (&where != calls.data() ? " + " : "") + nameOf(lineAt(where));
  if (obstacle != nullptr) text.append(", as ").append(obstacle);
  ++fusions_[text];
}

std::string Profile::shareCell(const Line& line, Duration time) const {
  double peak = 0;
  for (std::size_t device = 0; device < peakBandwidths_.size(); ++device) {
    if (line.computing[device] == Duration{}) continue;
    if (peakBandwidths_[device] == 0) return "-";
    peak += peakBandwidths_[device];
  }
  if (peak == 0 || line.bytesTouched == 0) return "-";
  const double bandwidth =
      static_cast<double>(line.bytesTouched) / std::chrono::duration<double>(time).count();
  return std::to_string(std::lround(100 * bandwidth / peak)) + '%';
}

std::string Profile::table() const {
  const auto cost = [](const Line* line) { return longest(line->computing) + longest(line->copying); };
  std::vector<const Line*> used;
  for (const Line& line : lines_) {
    if (line.calls != 0 || cost(&line) != Duration{}) used.push_back(&line);
  }
  std::ranges::stable_sort(used, std::greater{}, cost);

  std::vector<Row> rows{{"line", "calls", "time", "bandwidth", "of peak", "copy time", "to device", "to host",
                         "between devices"}};
  for (const Line* const line : used) {
    const Duration time = longest(line->computing);
    rows.push_back({line->name, std::to_string(line->calls), timeCell(time),
                    bandwidthCell(line->bytesTouched, time), shareCell(*line, time),
                    timeCell(longest(line->copying)), bytesCell(line->bytesToDevice),
                    bytesCell(line->bytesToHost), bytesCell(line->bytesBetweenDevices)});
  }
  std::string text = aligned(rows);
  for (const auto& [sentence, times] : fusions_)
    text += sentence + (times == 1 ? " (once)\n" : " (" + std::to_string(times) + " times)\n");
  return text;
}

}  // namespace skel::detail
