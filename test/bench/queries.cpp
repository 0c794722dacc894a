// TPC-H's queries 6 and 1, and sums grouped by a dense key.
#include "queries.hpp"
#include "ours.hpp"

#include <array>

namespace bench {
namespace {

struct Table {
  explicit Table(std::size_t count)
      : shipped(skel::map(Shipped{}, skel::indices(count))),
        quantity(skel::map(Quantity{}, skel::indices(count))),
        discount(skel::map(Discount{}, skel::indices(count))),
        tax(skel::map(Tax{}, skel::indices(count))),
        price(skel::map(Price{}, skel::indices(count))),
        flag(skel::map(Flag{}, skel::indices(count))),
        status(skel::map(Status{}, skel::indices(count))) {}

  skel::Vector<int> shipped;
  skel::Vector<double> quantity, discount, tax, price;
  skel::Vector<std::uint8_t> flag, status;
};

Digest revenueOfColumns(Timer& timer, std::size_t count) {
  const Table table(count);
  const auto term = [](int day, double discount, double quantity, double price) {
    return isInYear(day) && isMiddling(discount) && isFew(quantity) ? price * discount : 0.0;
  };
  double revenue = 0;
  timer.measure([&] {
    revenue = skel::reduce(std::plus<>{},
                           skel::zipWith(term, table.shipped, table.discount, table.quantity, table.price));
  });
  return {revenue};
}

Digest revenueOfLazyReads(Timer& timer, std::size_t count) {
  const Table table(count);
  const auto term = [&](std::size_t i) {
    return isInYear(table.shipped[i]) && isMiddling(table.discount[i]) && isFew(table.quantity[i])
               ? table.price[i] * table.discount[i]
               : 0.0;
  };
  double revenue = 0;
  timer.measure([&] { revenue = skel::mapReduce(term, std::plus<>{}, skel::indices(count)); });
  return {revenue};
}

struct Sums {
  double quantity, price, discounted, charge, discount;
  std::int64_t count;

  Sums& operator+=(const Sums& other) {
    quantity += other.quantity;
    price += other.price;
    discounted += other.discounted;
    charge += other.charge;
    discount += other.discount;
    count += other.count;
    return *this;
  }
};

Sums sumsOf(double quantity, double price, double discount, double tax) {
  return {quantity, price, price * (1 - discount), price * (1 - discount) * (1 + tax), discount, 1};
}

template <class Groups> Digest digestOfGroups(const Groups& groups) {
  Digest digest;
  for (const Sums& s : groups) {
    digest.insert(digest.end(),
                  {s.quantity, s.price, s.discounted, s.charge, s.discount, static_cast<double>(s.count)});
  }
  return digest;
}

Digest summaryByAccumulation(Timer& timer, std::size_t count) {
  const Table t(count);
  skel::Vector<Sums> groups(groupCount);
  Digest digest;
  timer.measure([&] {
    groups.fill({});
    skel::forEach(
        [&](int day, std::uint8_t flag, std::uint8_t status, double quantity, double price, double discount,
            double tax) {
          if (day <= lastDay) groups[2 * flag + status] += sumsOf(quantity, price, discount, tax);
        },
        t.shipped, t.flag, t.status, t.quantity, t.price, t.discount, t.tax);
    digest = digestOfGroups(groups);
  });
  return digest;
}

Digest summaryByReduction(Timer& timer, std::size_t count) {
  using Groups = std::array<Sums, groupCount>;
  const auto ofRow = [](int day, std::uint8_t flag, std::uint8_t status, double quantity, double price,
                        double discount, double tax) {
    Groups groups{};
    for (int group = 0; group < groupCount; ++group)
      if (day <= lastDay && group == 2 * flag + status)
        groups[group] = sumsOf(quantity, price, discount, tax);
    return groups;
  };
  const auto join = [](Groups left, const Groups& right) {
    for (int group = 0; group < groupCount; ++group) left[group] += right[group];
    return left;
  };
  const Table t(count);
  Groups groups{};
  timer.measure([&] {
    groups = skel::reduce(
        join, skel::zipWith(ofRow, t.shipped, t.flag, t.status, t.quantity, t.price, t.discount, t.tax));
  });
  return digestOfGroups(groups);
}

template <unsigned Bits, bool IsSkewed> Digest groupBy(Timer& timer, std::size_t count) {
  const auto keys = skel::map(Key<Bits, IsSkewed>{}, skel::indices(count));
  const auto values = skel::map(Quantity{}, skel::indices(count));
  skel::Vector<double> sums(std::size_t{1} << Bits);
  measureAndWait(timer, [&] {
    sums.fill(0);
    skel::forEach([&](std::uint32_t key, double value) { sums[key] += value; }, keys, values);
  });
  return digestOf(sums);
}

const Row rows[] = {
    {"TPC-H 6, whole columns", tableRows, 0.95, revenueOfColumns},
    {"TPC-H 6, lazy reads", tableRows, 0.8, revenueOfLazyReads},
    {"TPC-H 1, accumulated", tableRows, 0.8, summaryByAccumulation},
    {"TPC-H 1, reduced", tableRows, 0.25, summaryByReduction},
    {"2^20 groups, uniform", tableRows, 0.95, groupBy<20, false>},
    {"2^20 groups, Zipf", tableRows, 0.8, groupBy<20, true>},
    {"2^14 groups, uniform", tableRows, 0.85, groupBy<14, false>},
};

}  // namespace
}  // namespace bench
