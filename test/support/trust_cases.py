"""Seeded cases about addresses, aliases, subobjects and accumulations, for check_trust.py.

Each case is a C++ function that returns a digest of its results. Its arithmetic is exact, so the plain build's
digest is the only right one. A case that is `ordinary` must be accepted; any other may be refused.
"""
import random
from dataclasses import dataclass

PRELUDE = """\
#include <skel/skel.hpp>
#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstring>
#include <functional>
#include <numeric>
#include <span>
#include <vector>
#include <sys/mman.h>
using I = std::size_t;
using U = unsigned long;
constexpr I n = 2048;
volatile int opaque = 0;
template <class T> U bitsOf(T x) { if (x != x) return 1; U u = 0; x += 0; std::memcpy(&u, &x, sizeof x); return u; }
template <class T> U bitsOf(std::complex<T> z) { return bitsOf(z.real()) * 7 + bitsOf(z.imag()); }
U digest(const auto& all) { U d = 0; for (const auto& x : all) d = d * 1000003 + bitsOf(x); return d; }
template <class T> T counting(T all, int from) { for (auto& x : all) x = from++ % 1009; return all; }
template <class T> struct Fenced {
  static constexpr I bytes = (n * sizeof(T) + 4095) / 4096 * 4096;
  char* pages = (char*)mmap(nullptr, bytes + 8192, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + 4096;
  T* data = (T*)(pages + bytes) - n;
  explicit Fenced(int from) { mprotect(pages, bytes, PROT_READ | PROT_WRITE); counting(std::span(data, n), from); }
};
int twice(int x) { return 2 * x; }
int thrice(int x) { return 3 * x; }
int negated(int x) { return -x; }
int steps(I x) { return x < 2 ? 1 : steps(x / 2) + steps(x / 5); }
"""


@dataclass
class Case:
    kind: str
    outside: str
    body: str
    ordinary: bool


def rows(chance: random.Random, name: str) -> Case:
    """Starts in the function's own row, and may leave it."""
    width = chance.choice([3, 4, 8, 16])
    element = chance.choice(["int", "short", "double"])
    start, is_iterator = chance.choice([
        ("row.begin()", True), ("std::begin(row)", True), ("(row.end() - row.size())", True),
        ("row.rend().base()", True), ("row.subspan(0).begin()", True), ("row.data()", False),
        ("&row.front()", False), ("(&row.back() - (row.size() - 1))", False), ("std::data(row)", False),
        ("std::ranges::data(row)", False), ("&*row.begin()", False), ("std::to_address(row.begin())", False),
        ("&row[0]", False), ("row.begin().base()", False), ("&*std::min_element(row.begin(), row.begin() + 1)", False),
        ("std::span(row.begin(), 1).data()", False), ("row.begin().operator->()", False)])
    stays = chance.random() < 0.35
    distance = chance.choice(["0", "i % row.size()", "width - 1", "row.size() - 1"] if stays else
                             ["row.size()", str(width), "width", "row.size() + i % 3", "width * (i % 2)"])
    read = chance.choice([
        f"sum = p[{distance}];", f"sum = *(p + ({distance}));", f"sum = *std::next(p, {distance});",
        f"p += {distance}; sum = *p;", f"std::advance(p, {distance}); sum = *p;",
        f"for (I k = 0; k <= {distance}; ++k) sum += *p++;", f"for (I k = 0; k <= {distance}; ++k) sum += p[k];",
        f"sum = std::accumulate(p, p + ({distance}) + 1, 0);", f"sum = *std::max_element(p, p + ({distance}) + 1);",
        f"for (const auto x : std::span(p, ({distance}) + 1)) sum += x;",
        f"{element} copy[40]; std::copy(p, p + ({distance}) + 1, copy); sum = copy[{distance}];",
        f"std::array<int, 40> ones; ones.fill(1); sum = std::inner_product(&ones[0], &ones[1 + ({distance})], p, 0);",
        f"{element} copy[40]; std::copy_n(p, ({distance}) + 1, copy); sum = copy[{distance}];",
        f"sum = std::accumulate(std::reverse_iterator(p + ({distance}) + 1), std::reverse_iterator(p), 0);",
        f"for (auto q = p; q < p + ({distance}) + 1; ++q) sum += *q;", f"sum = *std::ranges::next(p, {distance});",
        f"std::for_each(p, p + 1, [&](const auto& x) {{ sum = (&x)[{distance}]; }});"])
    use = chance.choice(["map", "map", "forEach", "allPairs"])
    work = f"auto p = {start}; int sum = 0; {read}"
    body = f"auto m = counting(skel::Matrix<{element}>(n + 2, {width}), 1); const I width = {width} + opaque; "
    if use == "map":
        body += (f"return digest(skel::map([&](I i) {{ const auto row = m.row(i); {work} return sum; }}, "
                 "skel::indices(n)));")
    elif use == "forEach":
        body += (f"skel::forEach([&](I i) {{ const auto row = m.row(i); {work} row[0] = sum % 99; }}, "
                 "skel::indices(n)); return digest(m);")
    else:
        # The last two rows are marked, and the function goes no further from them.
        body += (f"std::fill(m.end() - 2 * {width}, m.end(), -1); const skel::Matrix<int> other(2, 1, 1); "
                 f"return digest(skel::allPairs([&](std::span<const {element}> row, auto one) {{ "
                 f"if (row[0] < 0) return 0; const I i = one[0]; {work} return sum; }}, m, other));")
    is_plain = is_iterator and "for_each" not in read and "span(" not in read
    return Case("rows", "", body, use != "forEach" or (stays and is_plain))


def members(chance: random.Random, name: str) -> Case:
    """Picks a container, a table or a function among members in and beside arrays."""
    kind = chance.choice(["skel::Vector<int>", "std::vector<int>", "std::span<const int>", "Table", "Function",
                          "std::reference_wrapper<const int>"])
    serial = iter(range(1, 99))

    def value() -> str:
        k = next(serial)
        return {"std::span<const int>": f"std::span(backing).subspan({k}, 3)",
                "Function": ["twice", "thrice", "negated"][k % 3],
                "std::reference_wrapper<const int>": f"std::cref(backing[{k}])"}.get(kind, f"{kind}{{{k}, {k}1, 7}}")

    fields, places = [], []
    for number in range(chance.randrange(2, 5)):
        length = chance.choice([0, 0, 1, 2, 3])
        values = ", ".join(value() for _ in range(max(length, 1)))
        if length == 0:
            fields.append(f"{kind} m{number} = {values};")
            places.append([f"s.m{number}"])
        else:
            fields.append(chance.choice([f"{kind} m{number}[{length}]{{{values}}};",
                                         f"std::array<{kind}, {length}> m{number}{{{values}}};"]))
            places.append([f"s.m{number}[i / 8 % {length}]", f"s.m{number}[{length - 1}]",
                           f"*(std::begin(s.m{number}) + i / 4 % {length})"])
        fields.append(chance.choice(["", "", f"long gap{number}[2]{{4, 5}};", f"const char* name{number} = \"x\";"]))
    options = [chance.choice(spellings) for spellings in chance.sample(places, chance.randrange(1, len(places) + 1))]
    pick = chance.choice([
        "return " + "".join(f"i % 5 == {k} ? {option} : " for k, option in enumerate(options[1:])) + options[0] + ";",
        "switch (i % 5) { " + "".join(f"case {k}: return {option}; " for k, option in enumerate(options[1:]))
        + f"default: return {options[0]}; }}",
        f"const {kind}* all[] = {{{', '.join('&' + option for option in options)}}}; return *all[i % {len(options)}];"])
    read = {"Function": "return c(i);", "std::reference_wrapper<const int>": "return c.get();"}.get(kind, chance.choice(
        ["return c[i % 3];", "int sum = 0; for (int x : c) sum += x; return sum;", "return c.back() + int(c.size());",
         "return *std::max_element(c.begin(), c.end());"]))
    outside = (f"namespace {name}_ {{ using Table = std::array<int, 3>; using Function = int (*)(int); "
               f"std::array<int, 99> backing = counting(std::array<int, 99>(), 50); struct S {{ {' '.join(fields)} }}; "
               f"const {kind}& pick(const S& s, I i) {{ {pick} }} S global; }}")
    capture, holder = chance.choice([("&", "s"), ("s", "s"), ("", "global")])
    # The newest values are on the devices.
    change = "".join(f"{{ I i = 0; skel::forEach([](int& x) {{ x += 30; }}, {option.replace('s.', holder + '.')}); }} "
                     for option in options[:1] if kind == "skel::Vector<int>")
    return Case("members", outside, f"using namespace {name}_; S s; {change}return digest(skel::map([{capture}](I i) "
                f"{{ const auto& c = pick({holder}, i); {read} }}, skel::indices(n)));", False)


def subobjects(chance: random.Random, name: str) -> Case:
    """Reads a whole object through a reference to a part of it."""
    element = chance.choice(["int", "long", "char", "short"])
    length = chance.choice([1, 2, 5, 40])
    part = chance.choice(["long tag = 1;", f"{element} head[8]{{1, 2, 3}};", "long tag = 1; char text[8]{'a'};"])
    before = chance.choice(["", "long gap = 9;"])
    data = f"{before} {element} a[{length}]; {element} x = 3, y = 4;"
    shape, cast = chance.choice([
        (f"struct Part {{ {part} }}; struct Whole : Part {{ {data} }};",
         "static_cast<const Whole&>(part)"),
        (f"struct Part {{ {part} }}; struct Other {{ {data} }}; struct Whole : Other, Part {{}};",
         "static_cast<const Whole&>(part)"),
        (f"struct Part {{ {part} }}; struct Other {{ {data} }}; struct Whole : Part, Other {{}};",
         "static_cast<const Whole&>(part)"),
        (f"template <class> struct Base {{ {part} }}; struct Whole; using Part = Base<Whole>; "
         f"struct First {{ long f = 2; }}; struct Whole : First, Part {{ {data} }};",
         "static_cast<const Whole&>(part)"),
        (f"struct Part {{ {part} }}; struct Whole {{ Part first; {data} operator const Part&() {{ return first; }} }};",
         "reinterpret_cast<const Whole&>(part)"),
        (f"struct Whole {{ {part} {data} }}; using Part = Whole;", "part"),
        (f"template <class> struct Base {{ {part} }}; struct Whole : Base<Whole> {{ {data} }}; "
         "using Part = Base<Whole>;", "static_cast<const Whole&>(part)")])
    if chance.random() < 0.1:
        shape, cast = f"struct Whole {{ {part} {data} }}; using Part = const Whole;", "(&part)[i % 2]"
    count = f"(i % {length} + 1)"
    read = chance.choice([
        f"return w.a[i % {length}];", f"return w.a[{count} - 1];", f"return w.a[{length} - {count}];",
        f"return std::accumulate(w.a, w.a + {count}, 0);", f"return *std::max_element(w.a, w.a + {count});",
        f"return std::accumulate(std::rbegin(w.a), std::rbegin(w.a) + {count}, 0);",
        "auto p = std::find(std::begin(w.a), std::end(w.a), i % 50); return p != std::end(w.a) ? *p : -1;",
        f"{element} copy[{length}]{{}}; std::memcpy(copy, w.a, {count} * sizeof *copy); return copy[0];",
        "return i % 3 ? w.x : w.y;", f"return i % 3 ? w.x : w.a[i % {length}];", "return (&w.x)[i % 2];",
        "return reinterpret_cast<const char*>(&w.y)[i % sizeof w.y];",
        "return reinterpret_cast<const char*>(&w)[(const char*)w.a - (const char*)&w + i % sizeof w.a];",
        f"return deep(w.a, {count});"])
    outside = (f"namespace {name}_ {{ {shape} "
               f"int deep(const {element}* p, I k) {{ return k < 2 ? *p : deep(p, k / 2) - deep(p + k / 2, k / 2); }} "
               f"int read(const Part& part, I i) {{ const Whole& w = {cast}; {read} }} }}")
    return Case("subobjects", outside, f"using namespace {name}_; Whole all[2]; "
                f"for (int k : {{0, 1}}) std::iota(all[k].a, all[k].a + {length}, 11 + k); "
                "const Part& part = all[0]; "
                "return digest(skel::map([&](I i) { return read(part, i); }, skel::indices(n)));",
                "Part = Whole" in shape or "Whole : Base<Whole>" in shape)


def aliases(chance: random.Random, name: str) -> Case:
    """Changes an input that the function may also reach under another name."""
    holder = chance.choice(["std::array<int, n> {};", "int {}[n];", "std::vector<int> {} = std::vector<int>(n);",
                            "skel::Vector<int> {} = skel::Vector<int>(n);"])
    both = holder.format("a") + holder.format("b")
    outside, inside = chance.choice([
        ("", both), (both, ""), (f"struct S {{ {both} }};", "S s; auto& a = s.a; auto& b = s.b;"),
        ("", "static " + holder.format("a") + "static " + holder.format("b"))])
    other = chance.choice(["a", "b"])
    if "struct" in outside and chance.random() < 0.5:
        other = "s." + other
    setup, value, is_read = chance.choice([
        ("", f"i == 0 ? 0 : {other}[i - 1] % 7", True), ("", f"{other}[i] % 7", True), ("", f"{other}[5] % 7", True),
        (f"const int& pivot = {other}[5];", "pivot % 7", True),
        (f"const int& pivot = {other}[5];", "&x == &pivot", False),
        (f"const int& pivot = {other}[5];", "&x != &pivot ? pivot % 7 : 0", True),
        (f"const std::span view({other});", "view[n - 1 - i] % 7", True),
        (f"const int* raw = &{other}[5];", "&x == raw", False),
        ("", f"&x == &{other}[i]", False), ("", f"&x == &{other}[i] ? 1 : {other}[0] % 7", True),
        ("", "int(&x - std::data(a))", False), ("", "&x < &a[9]", False),
        ("const U base = U(&a[0]);", "int(U(&x) - base)", False),
        ("", "int(U(&x) - U(&a[0]))", False), ("", "std::less<>()(&a[9], &x)", False)])
    call = chance.choice([
        f"skel::forEach([&](I i, int& x) {{ x += {value}; }}, skel::indices(n), a); return digest(a);",
        f"return digest(skel::zipWith([&](I i, const int& x) -> int {{ return {value}; }}, skel::indices(n), a));"])
    return Case("aliases", f"namespace {name}_ {{ {outside} }}",
                f"using namespace {name}_; {inside} std::iota(std::begin(a), std::end(a), 1); "
                f"std::iota(std::begin(b), std::end(b), 3); {setup} {call}",
                is_read and "&x" not in value and (other.endswith("b") or "zipWith" in call))


def pointers(chance: random.Random, name: str) -> Case:
    """Asks about a container's pointers, with or without reading its elements."""
    size = chance.choice(["0", "3", "n"])
    setup = chance.choice([
        f"skel::Vector<int> c({size}, 3);",
        f"const auto c = skel::map([](I i) {{ return int(i); }}, skel::indices({size}));",
        f"std::vector<int> c({size}, 3);", f"std::vector<int> c({size}, 3); c.reserve(5000);",
        f"std::vector<int> all(n, 3); const std::span c(all.data(), {size});", "const std::span<int> c;",
        f"skel::Matrix<int> c({size}, 1, 3);"])
    question, ordinary = chance.choice([
        ("c.data() != nullptr", True), ("c.begin() == c.end()", True), ("c.end() - c.begin()", True),
        ("c.capacity()" if setup.startswith("std::vector<int> c") else "c.size()", True),
        ("c.data() == same.data()", False), ("c.data() + i % 2 * c.size() == (i % 3 ? c : same).data()", False),
        ("U(c.data()) == address", False), ("U(c.data()) % 64 == address % 64", False),
        ("[&] { U u; auto p = c.data(); std::memcpy(&u, &p, 8); return u - address; }()", False),
        ("[&] { I count = 0; for (int x : i % 3 ? c : same) count += x; return count; }()", True)])
    if "address" in question:
        setup += " const U address = U(std::as_const(c).data());"
    read = chance.choice(["0", "(i < c.size() ? c.data()[i] : 1)"]
                         + (["(i < c.size() ? c[i] : 1)"] if "Matrix" not in setup else []))
    return Case("pointers", "", f"{setup} auto& same = c; return digest(skel::map([&](I i) "
                f"{{ return long({question}) * 9 + {read}; }}, skel::indices(n)));", ordinary)


def accumulations(chance: random.Random, name: str) -> Case:
    """Accumulates in one to three statements, of one kind or of several."""
    element = chance.choice(["int", "unsigned char", "signed char", "short", "unsigned", "long", "bool", "float",
                             "double", "float", "std::complex<float>"])
    is_real = element in ("float", "double")
    sums = ["C += V;", "C -= V;", "C = C + V;", "C = V + C;", "C = C - V;", "C = C + V - T(2);",
            "if (i % 3) C += V; else C -= T(2);", "C = i % 3 ? C + V : C;", "for (int j = 0; j < 12; ++j) C += V;",
            "{ auto& r = C; r += V; if (i % 7 == 0) r += T(i % 5); }"]
    least = ["C = std::min(C, V);", "C = std::min(C, T(5));", "{ const T v = V; C = v < C ? v : C; }",
             "C = std::min(std::min(C, V), T(i % 90));"]
    families = [sums]
    if element == "bool":
        families = [["C &= V;", "{ const T v = V; C = C && v; }", "C = C & V;", "C &= i != 1000;",
                     "if (i == 77) C &= false;"],
                    ["C |= V;", "C = V || C;", "C |= i == 1000;", "if (i == 77) C |= true;"], ["C ^= V;", "C = !C;"]]
    elif is_real:
        families += [sums + ["C += double(V);", "C -= 0.5 * V;"], least, [s.replace("min", "max") for s in least[:2]],
                     ["C = std::fmin(C, V);", "C = std::min(V, C);", "{ const T v = V; C = C < v ? C : v; }"],
                     ["C = std::fmax(V, C);", "C = std::max(V, C);"]]
    elif "complex" not in element:
        families += [sums + ["++C;", "C--;", "C += T(1) << (8 * sizeof(T) - 1);" if element[0] == "u" else "C += 64;",
                             "C += i % 3 == 0;"],
                     ["C &= V;", "C &= ~(1 << i % 7);", "C &= i != 1000;", "C &= i == 9 ? 0 : -1;"],
                     ["C |= V;", "C |= i % 9 ? 0 : 64;", "C = C | V | 1;"], ["C ^= V;", "C = ~C;", "C ^= 128;"],
                     least + ["C = std::min(V, C);"], ["C = std::max(C, V);", "C = std::max(V, C);"]]
    family = chance.choice(families)
    statements = chance.choices(family, k=chance.randrange(1, 4))
    ordinary = True
    if chance.random() < 0.2:
        statements.append(chance.choice([*chance.choice(families), "C = V - C;",
                                         "C = C + C;" if not is_real else "C = -C;",
                                         "{ const T old = C; c[i % 4] += T(1); C = old + V; }"]))
        ordinary = False
    values = ["T(i % 50)", "T(w[i])", "T(std::gcd(i, 360) % 50)", "T(steps(i % 30))", "T(i % 2 ? 3 : w[n - 1 - i])"]
    start = "T(20)"
    if is_real and family is not sums and "C += V;" not in family:
        start = chance.choice([start, "T(NAN)"])
        if chance.random() < 0.3:
            values, ordinary = ["(i % 600 == 5 ? T(NAN) : T(w[i]))"], ordinary and family is least
    if element == "float" and chance.random() < 0.1:
        statements, start, ordinary = ["c[(i * 5 + 3) % n] -= 16777216.0 - 1.0 / (1 + w[i]);"], "16777216.f", True
    wrap, place = chance.choice([("T", "c[K]"), ("T", "c[K]"), ("std::array<T, 4>", "c[K][J]")])
    if "c[" in "".join(statements):
        wrap, place = "T", "c[K]"
    text = " ".join(s.replace("C", place.replace("K", chance.choice(["i % 7", "i * i % n", "w[i]", "i / 2", "0"]))
                              .replace("J", chance.choice(["1", "i % 4", "i / 7 % 2"])))
                    .replace("V", chance.choice(values))
                    for s in statements)
    holder = chance.choice(["skel::Vector"] + (["std::vector"] if element != "bool" else []))
    fill = start if wrap == "T" else f"{wrap}{{{start}, {start}, {start}, {start}}}"
    result = "digest(c)" if wrap == "T" else "digest(std::span(c[0].data(), 4 * n))"
    return Case("accumulations", "", f"using T = {element}; {holder}<{wrap}> c(n, {fill}); "
                "const auto w = skel::map([](I i) { return int(i * 7 % 50); }, skel::indices(n)); "
                f"skel::forEach([&](I i) {{ {text} }}, skel::indices(n)); return {result};", ordinary)


def raw_pointers(chance: random.Random, name: str) -> Case:
    """Reads and writes through pointers into one or two arrays, each of which ends where its pages do."""
    element = chance.choice(["int", "int", "double", "short", "std::uint8_t"])
    shift = chance.choice([0, 0, 1, -1, 5])

    def place(pointer: str) -> str:
        return chance.choice([
            "{0}[i + {1}]", "*({0} + i + {1})", "{0}[n - 1 - i + {1}]", "{0}[i * 5 % n + {1}]", "({0} + {1})[i]",
            "{0}[order[i] + {1}]", "{0}[i / width * width + width - 1 - i % width + {1}]"]).format(pointer, shift)

    source = chance.choice([
        place("b"), place("b"), f"i + 1 < n ? b[i + 1 + {shift}] : 0", f"i % 3 == 0 ? {place('b')} : {place('c')}",
        f"order[i] > 9 ? b[order[i] - 9 + {shift}] : 1", f"b[{shift}]", f"b[int(i * 0.5) + {shift}]",
        f"std::accumulate(b + {shift} + i / 2, b + {shift} + i / 2 + i % 4, 0)",
        f"order[i] < 0 ? b[9 * n] : c[{shift}]",
        f"std::max({place('b')}, {element}(i % 99))", f"std::count(b + {shift}, end, {element}(i))",
        f"(i % 2 ? b : c)[i + {shift}]", f"b == c ? 1 : {place('c')}", f"(b < end) + {place('b')}"])
    write = chance.choice([
        f"{place('a')} = x;", f"a[i + {shift}] += x;", f"if (x % 3 == 0) {place('a')} = x;",
        f"a[i % 7 + {shift}] += x;", f"if (i > 70 && i < n - 70) a[i + {shift}] = x;", f"a[{shift}] += x;"])
    # The rules for one container hold for pointers into one array, so those may throw.
    b, c = chance.choice([("y", "z"), ("y", "z"), ("y", "y"), ("x", "z"), ("x", "x")])
    starts = f"x.data - {shift}, {b}.data - {shift}, {c}.data - {shift}, {b}.data + 40, indices.data()"
    holder = chance.choice([
        "auto [a0, b0, c0, end0, order0] = all; const auto work = [a = a0, b = b0, c = c0, end = end0, order = order0, "
        "width](int i) {",
        "const auto work = [&](int i) { const auto [a, b, c, end, order] = all;",
        "const auto work = [p = &all, width](int i) { const auto& [a, b, c, end, order] = *p;",
        "const std::vector<S> many(3, all); const auto work = [&](int i) { "
        "const auto& [a, b, c, end, order] = many[width / 8];"])
    is_map = chance.random() < 0.3
    call = ("return x; }; return digest(skel::map(work, skel::indices(n)));" if is_map else
            f"{write} }}; skel::forEach(work, skel::indices(n)); return digest(std::span(x.data, n));")
    return Case(
        "raw pointers", f"struct {name}S {{ {element}* a; const {element} *b, *c, *end; const int* order; }};",
        f"using S = {name}S; const Fenced<{element}> x(1), y(2), z(3); std::vector<int> indices(n); "
        f"for (I k = 0; k < n; ++k) indices[k] = k * 77 % n; const int width = 16 + opaque; S all{{{starts}}}; "
        f"{holder} const int x = {source}; {call}",
        (b != "x" or is_map) and "many" not in holder)


KINDS = [rows, members, subobjects, aliases, pointers, accumulations, accumulations, raw_pointers]
