"""Compares each application in the folder $EXAMPLES with its plain build, and tries their input files."""
import itertools
import os
import re
import tempfile
import unittest
from pathlib import Path

from PIL import Image
from test_examples import DEVICES, run


class Applications(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def agree(self, example: str, *arguments: object, tolerance: float = 1e-5) -> list[float]:
        def numbers(program: str, devices: str) -> list[float]:
            status, output, errors = run(program, *map(str, arguments), devices=devices)
            self.assertEqual((status, errors), (0, ""))
            return [float(word) for word in re.findall(r"(?<![\[\w])-?\d+\.?\d*(?:e[-+]\d+)?", output)]

        want = numbers(f"{example}_plain", "cpu")
        self.assertTrue(any(want))
        for devices in DEVICES:
            for got, wanted in zip(numbers(example, devices), want, strict=True):
                self.assertAlmostEqual(got, wanted, delta=tolerance * abs(wanted), msg=f"on '{devices}'")
        return want

    def refuses(self, part: str, example: str, *arguments: object) -> None:
        status, _, errors = run(example, *map(str, arguments))
        self.assertEqual(status, 1)
        self.assertIn(part, errors)

    def test_heat(self) -> None:
        self.assertLess(self.agree("heat", 67, 40)[1], 100)
        self.refuses('"1x" is not a positive number', "heat", "1x")

    def test_hydro(self) -> None:
        _, mass, internal, kinetic = self.agree("hydro", 60, 40)
        self.assertAlmostEqual(mass, 15 * 12 + 0.2 * (3600 - 15 * 12), places=3)
        self.assertGreater(kinetic, 10)
        self.assertAlmostEqual(internal + kinetic, 2.5 * 15 * 12 + 0.2 * (3600 - 15 * 12), delta=25)

    def test_wave(self) -> None:
        self.agree("wave", self.folder / "wave.png", 30, 20, tolerance=1e-4)
        with Image.open(self.folder / "wave.png") as picture:
            self.assertEqual(picture.size, (30, 30))
            # The pulse and the ball lie on the middle row.
            self.assertAlmostEqual(picture.getpixel((12, 10)), picture.getpixel((12, 20)), delta=8)

    def test_molecular_dynamics(self) -> None:
        kinetic, potential, last_kinetic, last_potential = self.agree("molecular_dynamics", 10, 12, tolerance=1e-4)
        lattice = (1.1**2 * (x * x + y * y + z * z) for x, y, z in itertools.product(range(-2, 3), repeat=3))
        each = sum(2 * (r2**-6 - r2**-3 - 2.5**-12 + 2.5**-6) for r2 in lattice if 0 < r2 < 2.5**2)
        self.assertAlmostEqual(potential, 1000 * each, delta=0.01)
        self.assertGreater(kinetic - last_kinetic, 5)
        self.assertAlmostEqual(last_kinetic + last_potential, kinetic + potential, delta=0.2)

    def test_word_frequencies(self) -> None:
        text = self.folder / "text.txt"
        line = "The cat\u2019s\u00a0hat\u2014the CAT: 'na\u00efve' \u201ccats\u201d.\r\n"
        text.write_text(line * 200 + "zebra ant", encoding="utf-8-sig")
        counts = ["400 the", "200 cat", "200 cat's", "200 cats", "200 hat", "200 na\u00efve", "1 ant"]
        for devices in DEVICES:
            self.assertEqual(run("word_frequencies", str(text), "7", devices=devices),
                             (0, "\n".join(["1402 words, 8 different", *counts, ""]), ""))
        text.write_text("")
        self.assertEqual(run("word_frequencies", str(text)), (0, "0 words, 0 different\n", ""))
        text.write_text("the cat", encoding="utf-16")
        self.refuses("save it as UTF-8", "word_frequencies", text)
        self.refuses("cannot be read", "word_frequencies", self.folder / "missing.txt")

    def test_nbody(self) -> None:
        self.agree("nbody", 600, 3, tolerance=1e-4)

    def test_matrix_product(self) -> None:
        corner = sum(2 * k % 7 * ((k + 2 * 69) % 7) for k in range(70))
        self.assertEqual(self.agree("matrix_product", 70)[0], corner)

    def test_osem(self) -> None:
        counts, spot = self.agree("osem", 8, 5000, tolerance=1e-3)
        self.assertAlmostEqual(counts, 5000, delta=50)
        self.assertGreater(spot, 300)

    def test_edge_loops(self) -> None:
        if not Path(os.environ["EXAMPLES"], "edge_loops").exists():
            self.skipTest("there is no Fortran compiler")
        self.agree("edge_loops")

    def test_mandelbrot(self) -> None:
        area = self.agree("mandelbrot", self.folder / "set.png", 201, tolerance=2e-3)[0]
        self.assertAlmostEqual(area, 1.52, delta=0.05)
        with Image.open(self.folder / "set.png") as picture:
            self.assertEqual(picture.size, (201, 151))

    def test_sobel(self) -> None:
        edges = self.folder / "edges.png"
        for mode, name in [("L", "grey.png"), ("RGB", "colour.png"), ("RGBA", "alpha.png"), ("RGB", "colour.jpg")]:
            picture = Image.new(mode, (37, 23), "black")
            picture.paste((0, 0, 0, 0) if mode == "RGBA" else "white", (16, 0, 37, 23))
            picture.save(self.folder / name)
            self.assertEqual(self.agree("sobel", self.folder / name, edges), [37, 23, 2 * 23 * 255])
            self.assertEqual([Image.open(edges).getpixel((x, 5)) for x in (14, 15, 16, 17)], [0, 255, 255, 0])
        (self.folder / "broken.png").write_bytes(edges.read_bytes()[:40])
        self.refuses("broken.png: not a readable", "sobel", self.folder / "broken.png", edges)

    def test_conjugate_gradients(self) -> None:
        n = 600
        file = self.folder / "line.mtx"
        lower = [f"{i} {i} 2" for i in range(1, n + 1)] + [f"{i + 1} {i} -1.0" for i in range(1, n)]
        upper = [f"{i} {i + 1} -1e0" for i in range(1, n)]
        for kind, entries in [("REAL Symmetric", lower), ("real general", lower + upper)]:
            lines = [f"%%MatrixMarket matrix coordinate {kind}", "% a line", "", f"{n} {n} {len(entries)}", *entries]
            file.write_bytes("\r\n".join(lines).encode())
            self.assertEqual(self.agree("conjugate_gradients", file)[0], n / 2)
        file.write_text("%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 2,5\n")
        self.refuses("line.mtx:3: expected a row", "conjugate_gradients", file)
        file.write_text("%%MatrixMarket matrix coordinate real symmetric\n2 2 4\n1 1 4\n2 1 1\n1 2 1\n2 2 4\n")
        self.refuses("line.mtx:5: a symmetric matrix must list one triangle", "conjugate_gradients", file)


if __name__ == "__main__":
    unittest.main()
