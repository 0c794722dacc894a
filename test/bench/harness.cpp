#include "harness.hpp"

#include "report.hpp"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <iostream>
#include <list>
#include <map>

namespace bench {
namespace {

struct RowEntry {
  std::string name;
  std::vector<std::size_t> counts;
  std::optional<double> target;
  Contender ours;
};

struct PeerEntry {
  std::string name;
  Contender contender;
};

std::vector<RowEntry>& rows() {
  static std::vector<RowEntry> all;
  return all;
}

std::map<std::string, std::vector<PeerEntry>>& peersByRow() {
  static std::map<std::string, std::vector<PeerEntry>> all;
  return all;
}

/// One contender at one count. It has no time if it was filtered out or failed.
struct Result {
  std::string name;
  std::optional<double> seconds = std::nullopt;
  Digest digest = {};
  std::string error = {};
};

struct Contest {
  const RowEntry* row;
  std::size_t count;
  /// Ours comes first.
  std::list<Result> results = {};
};

void enter(Contest& contest, const std::string& name, const Contender& contender) {
  Result& result = contest.results.emplace_back(Result{name});
  // After a contender that frees many gigabytes, the GPU's memory is slower for tens of milliseconds.
  const double warmUpSeconds = contest.row->target ? 0.25 : 0.01;
  const auto run = [&result, contender, warmUpSeconds, count = contest.count](benchmark::State& state) {
    for ([[maybe_unused]] auto iteration : state) {
      try {
        Timer timer(warmUpSeconds);
        result.digest = contender(timer, count);
        result.seconds = timer.seconds();
        state.SetIterationTime(timer.seconds());
      } catch (const std::exception& error) {
        result.error = error.what();
        state.SkipWithError(error.what());
        break;
      }
    }
  };
  const std::string family = contest.row->target ? "target/" : "sweep/";
  const std::string label = family + contest.row->name + '/' + std::to_string(contest.count) + '/' + name;
  // The Timer repeats the work, so that the data is set up once and the time is a median.
  benchmark::RegisterBenchmark(label.c_str(), run)
      ->Iterations(1)
      ->UseManualTime()
      ->Unit(benchmark::kMicrosecond);
}

/// Peers round floating-point sums in other orders.
bool agree(const Digest& ours, const Digest& theirs) {
  return !ours.empty() && std::ranges::equal(ours, theirs, [](double a, double b) {
    return std::abs(a - b) <= 1e-4 * std::abs(b);
  });
}

/// Prints what went wrong, if anything.
bool isSound(const Contest& contest) {
  const Result& ours = contest.results.front();
  bool sound = true;
  for (const Result& result : contest.results) {
    const bool differs = ours.seconds && result.seconds && !agree(ours.digest, result.digest);
    if (!differs && result.error.empty()) continue;
    std::cerr << "error: " << contest.row->name << " of " << contest.count << ", " << result.name << ": "
              << (differs ? "the result differs from skel's" : result.error) << '\n';
    sound = false;
  }
  return sound;
}

std::optional<Comparison> compare(const Contest& contest) {
  if (!std::ranges::all_of(contest.results,
                           [](const Result& result) { return result.seconds.has_value(); })) {
    return std::nullopt;
  }
  const auto fastest = std::ranges::min_element(std::next(contest.results.begin()), contest.results.end(), {},
                                                &Result::seconds);
  return Comparison{.row = contest.row->name,
                    .count = contest.count,
                    .target = contest.row->target,
                    .ourSeconds = *contest.results.front().seconds,
                    .peerSeconds = *fastest->seconds,
                    .peer = fastest->name};
}

/// The times of runs that last `seconds` in all and number at least `runs`, or 5 if they take over 0.5 s.
std::vector<double> repeat(const std::function<void()>& work, double seconds, std::size_t runs) {
  std::vector<double> times;
  double total = 0;
  while (total < seconds || times.size() < (total < 0.5 ? runs : std::min<std::size_t>(runs, 5))) {
    const auto start = std::chrono::steady_clock::now();
    work();
    times.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    total += times.back();
  }
  return times;
}

}  // namespace

void Timer::measure(const std::function<void()>& work) {
  work();
  repeat(work, warmUpSeconds_, 2);
  // A card at its power limit swings its clock, so a short look would catch one phase of that.
  std::vector<double> times = repeat(work, 2 * warmUpSeconds_, 51);
  std::ranges::sort(times);
  seconds_ = times[times.size() / 2];
}

Digest sample(std::size_t count, const std::function<double(std::size_t)>& element) {
  constexpr std::size_t gaps = 61;
  Digest digest;
  for (std::size_t k = 0; k <= gaps; ++k) digest.push_back(element((count - 1) * k / gaps));
  return digest;
}

Row::Row(std::string name, std::size_t count, double target, Contender ours) {
  rows().push_back({std::move(name), {count}, target, std::move(ours)});
}

Row::Row(std::string name, std::vector<std::size_t> counts, Contender ours) {
  rows().push_back({std::move(name), std::move(counts), std::nullopt, std::move(ours)});
}

Peer::Peer(std::string row, std::string name, Contender contender) {
  peersByRow()[std::move(row)].push_back({std::move(name), std::move(contender)});
}

int runAll(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 1;

  std::list<Contest> contests;
  for (const RowEntry& row : rows()) {
    if (!peersByRow().contains(row.name)) {
      std::cerr << "error: the row '" << row.name << "' has no peer\n";
      return 1;
    }
    for (const std::size_t count : row.counts) {
      Contest& contest = contests.emplace_back(Contest{&row, count});
      enter(contest, "skel", row.ours);
      for (const PeerEntry& peer : peersByRow()[row.name]) enter(contest, peer.name, peer.contender);
    }
  }
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();

  int status = 0;
  std::vector<Comparison> comparisons;
  for (const Contest& contest : contests) {
    if (!isSound(contest)) {
      status = 1;
    } else if (const std::optional<Comparison> comparison = compare(contest)) {
      comparisons.push_back(*comparison);
    }
  }
  printReport(comparisons);
  return status;
}

}  // namespace bench
