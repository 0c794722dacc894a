"""Runs the examples, which are in the folder $EXAMPLES."""
import os
import random
import statistics
import subprocess
import unittest
from pathlib import Path

ANSCOMBE = Path(__file__).resolve().parents[2] / "examples" / "anscombe.csv"
# The empty setting is the default: every GPU, or else all cores.
DEVICES = ["", "cpu", "sim:3"]


def run(example: str, *arguments: str, text: bytes = b"", devices: str = "cpu") -> tuple[int, str, str]:
    environment = {name: value for name, value in os.environ.items() if name != "SKEL_DEVICES"}
    if devices:
        environment["SKEL_DEVICES"] = devices
    done = subprocess.run([Path(os.environ["EXAMPLES"], example), *arguments], input=text, env=environment,
                          capture_output=True, check=False)
    return done.returncode, done.stdout.decode(), done.stderr.decode()


class Outputs(unittest.TestCase):
    def expect(self, example: str, lines: list[str]) -> None:
        for devices in DEVICES:
            with self.subTest(devices=devices):
                status, output, errors = run(example, devices=devices)
                self.assertEqual((status, errors), (0, ""))
                self.assertEqual([line for line in output.splitlines() if not line.startswith("ran on")], lines)

    def test_dot_product(self) -> None:
        for example in ("dot_product", "dot_product_multiskel"):
            self.expect(example, ["dot product of 1000000 elements: 750000"])

    def test_examples_are_translated(self) -> None:
        self.assertEqual(run("dot_product", devices="sim:3")[1].count("ran on"), 3)

    def test_saxpy(self) -> None:
        self.expect("saxpy", ["y[0] = 1", "y[1] = 3.5", "y[999999] = 2498.5"])

    def test_prefix_sums(self) -> None:
        smoothed = [0.0]
        for length in (3, 1, 4, 1, 5, 9, 2, 6):
            smoothed.append((smoothed[-1] + length) / 2)
        self.expect("prefix_sums", ["starts: 0 3 4 8 9 14 23 25", "ends: 3 4 8 9 14 23 25 31",
                                    f"sum of the first 1000000 odd numbers: {10**12}",
                                    "smoothed: " + " ".join(f"{value:g}" for value in smoothed[1:])])


class PearsonValues(unittest.TestCase):
    def test_anscombes_quartet(self) -> None:
        quartet = {("x", "y1"): "0.816421", ("x", "y2"): "0.816237", ("1", "4"): "0.816287", ("X4", "Y4"): "0.816521"}
        for devices in DEVICES:
            for columns, r in quartet.items():
                with self.subTest(devices=devices, columns=columns):
                    self.assertEqual(run("pearson", str(ANSCOMBE), *columns, devices=devices),
                                     (0, f"r = {r} (11 rows)\n", ""))

    def test_ten_million_rows_whose_mean_is_1e9_times_their_spread(self) -> None:
        # Repeating a block leaves its coefficient as it is, and adding a constant does too.
        generator = random.Random(1)
        x = [round(generator.gauss(0, 1), 2) for _ in range(1000)]
        y = [round(0.6 * value + generator.gauss(0, 0.8), 2) for value in x]
        block = "".join(f"{1e9 + a:.2f},{1e9 + b:.2f}\n" for a, b in zip(x, y)).encode()
        self.assertEqual(run("pearson", "-", text=block * 10_000, devices=""),
                         (0, f"r = {statistics.correlation(x, y):.6f} (10000000 rows)\n", ""))


class PearsonInput(unittest.TestCase):
    def test_reads_files_as_people_save_them(self) -> None:
        plain = "x,y\n1.5,2\n-2,1000.25\n4,3\n"
        forms: dict[str, tuple[bytes, list[str]]] = {
            "plain": (plain.encode(), []),
            "no header or last newline": (b"1.5,2\n-2,1000.25\n4,3", []),
            "mark before a number": (b"\xef\xbb\xbf1.5,2\n-2,1000.25\n4,3\n", []),
            "CRLF": (plain.replace("\n", "\r\n").encode(), []),
            "CR": (plain.replace("\n", "\r").encode(), []),
            "tabs": (plain.replace(",", "\t").encode(), []),
            "no-break spaces": (plain.replace(",", "\u00a0, \u00a0").encode(), []),
            "backslashes": (b'n,x,y\nC:\\,1.5,2\n"D:\\",-2,1000.25\n\\q,4,3\n', ["x", "y"]),
            "quoted inch marks": (b'n,x,y\n"5"" pipe",1.5,2\n "6""" ,-2,1000.25\nnut,4,3\n', ["x", "y"]),
            "empty text between spaces": (b'"" 1.5  2 7\n"" -2\t1000.25 8\n"" 4 3 0\n', ["2", "3"]),
            "skipped quote": (b'The 5" pipes\n' + plain.encode(), ["--skip=1"]),
            "blank lines": (b"\nx,y\n\n1.5,2\n , \n-2,1000.25\n4,3\n,\n\n", []),
            "padding": (b"x , y,\n 1.5, 2,\n-2 ,1000.25,\n+4,\t3e0,\n", []),
            "spaces": (b"x y\n 1,5   2\n-2 1000,25\n4 3\n", []),
            "decimal commas": (b"x;y\n1,5;2\n-2;1.000,25\n4;3\n", []),
            "quoted decimal commas": (b'"x","y"\n"1,5","2"\n"-2","1000,25"\n"4","3"\n', []),
            "thousands": (b'x,y\n1.5,2\n-2,"1,000.25"\n4,3\n', []),
            "titles": (b"Survey of 2024\nSite A, north\n\n" + plain.encode(), ["x", "y"]),
            "text column": (b'n,x,y\n"a, ""b""\nc",1.5,2\nd,-2,1000.25\n,4,3\n', ["x", "y"]),
            "numbers as names": (b"2023,2024\n1.5,2\n-2,1000.25\n4,3\n", ["--skip=1"]),
            "stated mark": (b"1,500;2\n-2;1000,250\n4;3\n", ["--decimal=comma"]),
        }
        r = statistics.correlation([1.5, -2, 4], [2, 1000.25, 3])
        for name, (text, arguments) in forms.items():
            with self.subTest(name):
                self.assertEqual(run("pearson", "-", *arguments, text=text)[:2], (0, f"r = {r:.6f} (3 rows)\n"))

    def test_says_which_lines_it_took_for_titles(self) -> None:
        self.assertEqual(run("pearson", "-", text=b"Results\nx,y\n1,2\n2,4\n")[2], "pearson: -:1: skipped 'Results'\n")

    def test_names_what_it_cannot_read(self) -> None:
        cases: list[tuple[bytes, list[str], str]] = [
            (b"x,y\r\n1,2\r\n\r\n3,oops\r\n", [], "-:4: 'oops' in column 2 is not a number"),
            (b"x,y\n1,2\n3,\n", [], "-:3: column 2 is empty"),
            (b"x,y\n1,2\n3,nan\n", [], "-:3: 'nan'"),
            (b"1,oops\n2,3\n4,5\n", [], "-:1: cannot read two numbers"),
            (b"x,y\nNA,NA\n2,3\n4,5\n", [], "-:2: cannot read two numbers"),
            (b"x,y\n1,2\n3,4,5\n", [], "-:3: this row has 3 fields"),
            (b'x,y\n1,2\n"3,4\n5,6\n', [], "-:3: a quote is not closed"),
            (b'x,y\n1,2\n3,5\n"', [], "-:4: a quote is not closed"),
            (b'n,x,y\n5" pipe,1,2\n6" pipe,3,5\n', ["x", "y"], "-:2: a quote is not closed, or stands inside"),
            (b'n,x,y\na,1,2\n5",2,7\n6",3,5\nb,4,4\n', ["x", "y"], "-:3: a quote is not closed, or stands inside"),
            (b'5",3",1,2,9\n6",2",3,5,1\n', ["3", "4"], '-:1: a quote is not closed, or stands inside a field'),
            (b'The "A" run\nx,y\n1,2\n3,5\n', [], 'write 5" as "5"""; if this is a title, pass --skip=1'),
            (b'a "b" c\t1\t2\nd\t3\t5\n', ["2", "3"], "-:1: a quote is not closed"),
            (b'x,y\n1,2\n"3""4",5\n', [], """-:3: '3""4' in column 1 is not a number"""),
            (b'"x","y"\n"a","b"\n', [], "-:1: found no row with two numbers"),
            ("x\ty\n1\t2\n3\t5\n".encode("utf-16"), [], "'-' is UTF-16; save it as UTF-8"),
            ("\ufeffx,y\n1,2\n3,5\n".encode("utf-16-be"), [], "iconv -f UTF-16 -t UTF-8"),
            (b"x;y\n1,234;2\n2,345;5\n", [], "-:2: '1,234' may have decimals or thousands"),
            (b"x;y\n1,5;2\n2.5;5\n", [], "-:3: '2.5' in column 1 is not a number with a decimal comma"),
            (b"a,b,c\n1,2,3\n4,5,7\n", [], "name two of the columns after the file: 1 to 3, 'a', 'b', 'c'"),
            (b"a,b\n1,2\n4,5\n", ["a", "z"], "there is no column 'z'"),
            (b"a,a,b\n1,2,3\n4,5,7\n", ["a", "b"], "several columns are named 'a'"),
            (b"0.1,1\n0.1,2\n0.1,4\n", [], "the first column does not vary"),
            (b"1e200,1\n3e200,2\n", [], "too large"),
            (b"1,2\n", [], "at least two rows"),
            (b"1\n2\n", [], "-:1: found no row with two numbers"),
            (b"\n", [], "is empty"),
            (b"PK\3\4\0\0", [], "not a text file"),
            (b"", ["--fast"], "unknown option '--fast'"),
        ]
        for text, arguments, message in cases:
            with self.subTest(message):
                status, output, errors = run("pearson", "-", *arguments, text=text)
                self.assertEqual((status, output), (1, ""))
                self.assertIn(message, errors)

    def test_names_a_missing_file(self) -> None:
        self.assertEqual(run("pearson", "absent.csv"),
                         (1, "", "pearson: cannot read 'absent.csv': No such file or directory\n"))

    def test_names_a_folder(self) -> None:
        self.assertEqual(run("pearson", "."), (1, "", "pearson: cannot read '.': Is a directory\n"))


if __name__ == "__main__":
    unittest.main()
