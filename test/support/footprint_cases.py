"""Seeded cases about footprints, updates in place and sums, for check_trust.py.

Their containers are far larger than what a device touches, so that `sim` devices notice a footprint that is too
small.
"""
import random
from dataclasses import dataclass

from trust_cases import Case

SIZE = 1 << 17


@dataclass
class Term:
    """An integer expression, and bounds on its values."""
    text: str
    low: int
    high: int


def combined(chance: random.Random, a: Term, b: Term, kind: str) -> Term:
    """Applies one operation, in the type `kind`. No value on the way is negative."""
    number = chance.choice([1, 2, 3, 7, 16, 33, 100, 600, 1024])
    fixed = chance.choice([f"{kind}({number})", f"{kind}(k{number})"])
    mask = (1 << chance.randrange(1, 15)) - 1
    return chance.choice([
        Term(f"({a.text} + {b.text})", a.low + b.low, a.high + b.high),
        Term(f"({a.text} * {fixed} + {b.text})", a.low * number + b.low, a.high * number + b.high),
        Term(f"({a.text} * {fixed})", a.low * number, a.high * number),
        Term(f"({a.text} + {fixed})", a.low + number, a.high + number),
        Term(f"({kind}({a.high}) - {a.text})", 0, a.high - a.low),
        Term(f"({a.text} + {kind}({b.high}) - {b.text})", a.low, a.high + b.high - b.low),
        Term(f"({a.text} / {fixed})", a.low // number, a.high // number),
        Term(f"({a.text} % {fixed})", 0, min(a.high, number - 1)),
        Term(f"(({a.text} + {fixed}) % {kind}({a.high + 1} + opaque0))", 0, a.high),
        Term(f"({a.text} >> 2)", a.low >> 2, a.high >> 2),
        Term(f"({a.text} & {kind}({mask}))", 0, mask),
        Term(f"({a.text} ^ {kind}({mask}))", 0, a.high | mask),
        Term(f"({a.text} & ~{kind}({mask}))", 0, a.high),
        Term(f"{kind}(std::uint8_t({a.text}))", 0, 255),
        Term(f"{kind}(std::int16_t({a.text} * {kind}(9)) + 32768)", 0, 65535),
        Term(f"std::min({a.text}, {b.text})", min(a.low, b.low), min(a.high, b.high)),
        Term(f"std::max({a.text}, {fixed})", max(a.low, number), max(a.high, number)),
        Term(f"{kind}(std::abs(long({a.text}) - long({b.text})))", 0, max(a.high, b.high)),
        Term(f"({a.text} < {fixed} ? {b.text} : {a.text} - {fixed})", 0, max(a.high, b.high)),
        Term(f"({a.text} == {kind}({a.low}) ? {kind}({a.high}) : {a.text} - 1)", a.low, a.high)])


def subscript(chance: random.Random, atoms: list[Term], kind: str) -> str:
    def term(depth: int) -> Term:
        if depth == 0:
            atom = chance.choice(atoms)
            return Term(f"{kind}({atom.text})", atom.low, atom.high)
        made = combined(chance, term(depth - 1), term(chance.randrange(depth)), kind)
        return made if made.high < SIZE else term(depth)
    return term(chance.randrange(1, 4)).text


def space(chance: random.Random) -> tuple[str, str, list[Term]]:
    """Returns the inputs of a call, its parameter, and its indices."""
    rank = chance.choice([1, 1, 1, 2, 2, 3, 4])
    names = ["p"] if rank == 1 else [f"p.{axis}" for axis in ["volume", "plane", "row", "col"][-rank:]]
    texts, atoms = [], []
    for name in names:
        count = chance.randrange(*[(1500, 9000), (30, 120), (9, 24), (5, 11)][rank - 1])
        first, step = chance.choice([(0, 1), (0, 1), (1, 1), (17, 1), (2, 3)])
        last = first + (count - 1) * step
        texts.append(str(count) if first == 0 else f"skel::range({first}, {last + 1}, {step})")
        atoms.append(Term(name, first, last))
    return f"skel::indices({', '.join(texts)})", "I p" if rank == 1 else f"skel::Index{rank} p", atoms


def enclosure(chance: random.Random, atoms: list[Term], kind: str) -> str:
    """Returns the head of a loop or a condition, and adds a loop's counter to `atoms`."""
    index = chance.choice(atoms)
    count = chance.choice([2, 3, 7, 16, 33])
    at = f"{kind}({index.text})"
    head, counter = chance.choice([
        ("", None), ("", None), (f"if ({at} > {kind}(k{count}))", None),
        (f"if ({at} != {index.high} && {at} % 3)", None), (f"if ({at} < 5 || {at} + 9 >= {index.high})", None),
        (f"if ({at} == k{count})", None),
        (f"for ({kind} j = 0; j < {kind}(k{count}); ++j)", Term("j", 0, count - 1)),
        (f"for ({kind} j = 1; j <= {kind}(k{count}); j += 2)", Term("j", 1, count)),
        (f"for ({kind} j = k{count}; j-- > 0;)", Term("j", 0, count - 1)),
        (f"for ({kind} j = k{count}; j > 0; --j)", Term("j", 1, count)),
        (f"for ({kind} j = {at}; j != {at} + {kind}(k{count}); ++j)", Term("j", index.low, index.high + count - 1)),
        (f"for ({kind} j = 1; j < {kind}(k{count}); j *= 2)", Term("j", 1, count)),
        (f"for ({kind} t = 0, j = {at}; t < {kind}(k3); ++t, j += k{count})",
         Term("j", index.low, index.high + 2 * count))])
    atoms += [counter, counter] if counter else []
    return head


FIXED = "const int opaque0 = opaque, " + ", ".join(
    f"k{number} = {number} + opaque" for number in (1, 2, 3, 7, 16, 33, 100, 600, 1024)) + "; "


def container(chance: random.Random, name: str) -> str:
    kind = chance.choice(["skel::Vector", "skel::Vector", "std::vector"])
    return f"auto {name} = counting({kind}<long>({SIZE}), {chance.randrange(9)}); "


def work_on(chance: random.Random, head: str, places: list[str], parameter: str, inputs: str) -> str:
    """Reads, scatters to or accumulates into `c` twice, so that the second call finds the data on the devices."""
    use = chance.choice(["read", "read", "sum", "scatter", "accumulate", "greatest"])
    if use in ("read", "sum"):
        function = (f"[&]({parameter}) {{ long sum = 0; {head} sum += {' + 3 * '.join(f'c[{at}]' for at in places)}; "
                    "return sum; }")
        skeleton = "skel::zipWith" if "," in parameter else "skel::map"
        call = f"digest({skeleton}({function}, {inputs}))" if use == "read" else \
            f"{skeleton}Reduce({function}, std::plus<>{{}}, {inputs})"
        return f"total = total * 5 + {call}; skel::forEach([](long& x) {{ x += 7; }}, c);"
    update = {"scatter": "c[at] = at % 1000 - round", "accumulate": "c[at] += at % 5 + 1",
              "greatest": "c[at] = std::max(c[at], at % 1100 + round)"}[use]
    statements = " ".join(f"{{ const long at = {at}; {update}; }}" for at in places)
    return f"skel::forEach([&]({parameter}) {{ {head} {{ {statements} }} }}, {inputs});"


def subscripts(chance: random.Random, name: str) -> Case:
    """Touches a container at subscripts that are computed from indices, counters and captured numbers."""
    kind = chance.choice(["int", "long", "I", "unsigned"])
    inputs, parameter, atoms = space(chance)
    head = enclosure(chance, atoms, kind)
    places = [subscript(chance, atoms, kind) for _ in range(chance.randrange(1, 4))]
    return Case("subscripts", "", f"{FIXED}{container(chance, 'c')}U total = 0; for (long round : {{0, 1}}) "
                f"{{ {work_on(chance, head, places, parameter, inputs)} }} return total + digest(c);", True)


def meshes(chance: random.Random, name: str) -> Case:
    """Touches a container at subscripts that are read from others, which change between two calls."""
    kind = chance.choice(["int", "long", "unsigned", "short", "std::uint16_t"])
    outside = f"struct {name}Edge {{ {chance.choice(['', 'char tag;', 'float weight;'])} {kind} ends[2], other; }};"
    holder = chance.choice(["skel::Vector", "skel::Vector", "std::vector"])
    setup = (f"using E = {name}Edge; {holder}<E> edges(n); {holder}<{kind}> list(3 * n), start(n + 1); "
             "for (I i = 0; i < n; ++i) { E e{}; e.ends[0] = 11 * i, e.ends[1] = 11 * i + i % 700, "
             "e.other = i % 9 ? 9 * (n - i) : -1; edges[i] = e; start[i + 1] = start[i] + i % 4; } "
             "for (I i = 0; i < 3 * n; ++i) list[i] = 4 * i + i % 300; ")
    parameter, inputs, edge = chance.choice([("I i", "skel::indices(n)", "edges[i]"),
                                             ("I i, E e", "skel::indices(n), edges", "e"),
                                             ("I i, const E& e", "skel::indices(n), edges", "e")])
    head, places = chance.choice([
        ("", [f"{edge}.ends[0]", f"{edge}.ends[1]"]), ("", [f"3 * long({edge}.ends[i % 2]) + 2"]),
        (f"for (const auto end : {edge}.ends)", ["end"]), (f"if ({edge}.other != {kind}(-1))", [f"{edge}.other"]),
        ("for (I k = start[i]; k < I(start[i + 1]); ++k)", ["list[k]"]),
        ("for (auto k = start[i]; k != start[i + 1]; ++k)", ["list[k] + i", "k"]),
        ("for (const auto to : std::span(list.data() + start[i], start[i + 1] - start[i]))", ["to"]),
        ("for (int d = 0; d < k3; ++d)", ["list[3 * i + d]", "list[d * n + i]"]),
        ("", [f"list[{edge}.ends[0] / 4]"]), ("", ["list[n - 1 - i] & 0x3fff", "list[i] >> 1"])])
    if "list.data()" in head and holder == "skel::Vector":
        head = "for (long k = long(start[i + 1]) - 1; k >= long(start[i]); --k)"
        places = ["list[k]"]
    change = chance.choice([
        "list[5] = 30000; edges[n - 2].ends[0] = 1;", "std::reverse(list.begin(), list.end());",
        f"skel::forEach([](E& e) {{ e.ends[1] = 30000 - e.ends[1]; }}, edges); "
        f"skel::map([]({kind} x) {{ return {kind}(x / 2); }}, list, skel::into(list));",
        "list.set(7, 30000);" if holder == "skel::Vector" else ""])
    return Case("meshes", outside, f"{FIXED}{container(chance, 'c')}{setup}U total = 0; for (long round : {{0, 1}}) "
                f"{{ {work_on(chance, head, places, parameter, inputs)} {change} }} return total + digest(c);", True)


def in_place(chance: random.Random, name: str) -> Case:
    """Reads and writes one container. Calls that collide must be refused or throw."""
    def number(value: int) -> str:
        return chance.choice([str(value), f"k{value}"])
    stride, other = (chance.choice([1, 2, 3, 7, 16]) for _ in range(2))
    if chance.random() < 0.7:
        other = stride
    shifts = [chance.choice([0, 0, 1, 2, 3, 7, 16, 50000]) for _ in range(2)]
    width = chance.choice([1, 1, 2, 3, 7])
    # Calls that store to one element must store one value, as in any scatter.
    other, term = (stride, f"({stride} * i + d)") if width > stride else (other, "i")
    loop = f"for (int d = 0; d < {number(width)}; ++d)"
    written, read = ({scale * i + shift + d: i for d in range(width) for i in range(2048)}
                     for scale, shift in zip((stride, other), shifts))
    apart = width <= min(stride, other) and all(written.get(at, i) == i for at, i in read.items())
    offsets = [f"{shift} + opaque0" if chance.random() < 0.5 else str(shift) for shift in shifts]
    return Case("in place", "", f"{FIXED}{container(chance, 'c')}skel::forEach([&](I i) {{ {loop} "
                f"c[{number(stride)} * i + {offsets[0]} + d] = "
                f"c[{number(other)} * i + {offsets[1]} + d] * 3 + {term}; }}, "
                "skel::indices(n)); return digest(c);", apart and stride == other and shifts[0] == shifts[1])


def sums(chance: random.Random, name: str) -> Case:
    """Accumulates into variables, beside a store."""
    kind = chance.choice(["int", "long", "double", "float", "std::uint8_t", "short"])
    families = [["S += V;", "S -= V;", "++S;", "S = S + V;", "if (i % 3) S += V;",
                 "for (I k = 0; k < i % 4; ++k) S++;"],
                ["if (V < S) S = V;", "S = std::min(S, V);"], ["if (V > S) S = V;", "S = std::max(S, V);"],
                ["if (i == 1999) S = 5;", "if (c[i] < 0) S = 5;"]]
    hazards = ["S = V;", "c[i] = S;", "if (S < 100) S += 1;", "alias += 1;", "c[i] = alias;", "S = S * 2 - V;"]
    ordinary = chance.random() < 0.75
    places = chance.sample(["s", "holder.member", f"{name}Global", "table[1]", "table[i % 3]"], chance.randrange(1, 3))
    if "table[1]" in places and "table[i % 3]" in places:
        places.pop()
    statements = [text.replace("S", place) for place in places
                  for text in chance.choices(chance.choice(families), k=chance.randrange(1, 3))]
    if not ordinary:
        statements.append(chance.choice(hazards).replace("S", "s"))
        statements.append(chance.choice(families[0]).replace("S", "s"))
    text = " ".join(statements).replace("V", f"{kind}(i * 7 % 50)")
    return Case("sums", f"{kind} {name}Global = 20;", f"{container(chance, 'c')}{kind} s = 20, table[3]{{20, 21, 22}}; "
                f"{kind}& alias = opaque ? table[0] : s; struct {{ long before; {kind} member; }} holder{{1, 20}}; "
                f"skel::forEach([&](I i) {{ c[i] += 2; {text} }}, skel::indices(n)); "
                f"return digest(c) + digest(table) + digest(std::array{{s, holder.member, {name}Global}});", ordinary)


KINDS = [subscripts, subscripts, meshes, in_place, sums]
