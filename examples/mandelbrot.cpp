// Draws the Mandelbrot set with std::complex.
// usage: mandelbrot OUTPUT.png [width] [height]
#include "support/arguments.hpp"
#include "support/png.hpp"

#include <complex>

std::uint8_t shade(std::complex<double> c) {
  constexpr int limit = 255;
  std::complex<double> z;
  for (int step = 0; step < limit; ++step) {
    if (std::norm(z) > 4) return static_cast<std::uint8_t>(16 * std::sqrt(step));
    z = z * z + c;
  }
  return 0;
}

void mandelbrot(const Arguments& arguments) {
  const std::size_t width = arguments.count(1, 1024);
  const std::size_t height = arguments.count(2, width * 3 / 4 + 1);
  const double step = 3.2 / static_cast<double>(width);
  const std::complex<double> corner(-2.3, -step * static_cast<double>(height) / 2);
  const Picture picture =
      skel::map([=](skel::Index2 p) { return shade(corner + step * std::complex<double>(p.col, p.row)); },
                skel::indices(height, width));
  savePng(arguments.text(0, "the PNG file to write"), picture);
  std::cout << "area "
            << step * step *
                   skel::mapReduce([](std::uint8_t s) { return s == 0; }, std::plus<>{}, picture, 0.0)
            << '\n';
}

int main(int argc, char** argv) { return runExample(mandelbrot, argc, argv); }
