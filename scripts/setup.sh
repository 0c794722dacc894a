# shellcheck shell=bash
# Shared by scripts/run and scripts/test: installs what is missing and configures the build.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${SKEL_BUILD_DIR:-$root/build}
llvm=$(<"$root/llvm-version.txt")

if ! command -v nvcc >/dev/null && [[ -x /usr/local/cuda/bin/nvcc ]]; then
  PATH=$PATH:/usr/local/cuda/bin
fi

say() { echo "skel: $*" >&2; }

die() {
  say "$@"
  exit 1
}

has_program() { command -v "$1" >/dev/null; }

has_header() { c++ -x c++ -E - <<<"#include <$1>" &>/dev/null; }

# has_llvm_file bindir|includedir|libdir NAME
has_llvm_file() {
  local config
  for config in "llvm-config-$llvm" llvm-config; do
    if has_program "$config" && [[ $("$config" --version) == "$llvm".* ]]; then
      [[ -e $("$config" "--$1")/$2 ]]
      return
    fi
  done
  return 1
}

missing=()

# want PACKAGE TEST...: notes the Debian package as missing unless the test passes.
want() { "${@:2}" || missing+=("$1"); }

want_build_tools() {
  want g++ has_program c++
  want cmake has_program cmake
  want ninja-build has_program ninja
  want ccache has_program ccache
  want "llvm-$llvm-dev" has_llvm_file includedir llvm/Support/Error.h
  want "libclang-$llvm-dev" has_llvm_file includedir clang/AST/AST.h
  want "libclang-cpp$llvm-dev" has_llvm_file libdir libclang-cpp.so
  want "clang-$llvm" has_llvm_file bindir clang++
}

install_missing() {
  ((${#missing[@]})) || return 0
  if [[ ! -e /etc/debian_version ]] || ! has_program apt-get; then
    die "install these (Debian's names) and try again: ${missing[*]}"
  fi
  local as_root=()
  if ((EUID != 0)); then
    has_program sudo || die "run this as root and try again: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  say "installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq >&2 || say "some package lists could not be updated"
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 ||
    die "could not install ${missing[*]}. On Debian 12, apt's sources must include bookworm-security for LLVM $llvm;" \
      "https://apt.llvm.org has it for releases that lack it"
}

# Prints CMake's output only if it fails.
configure() {
  local log
  log=$(cmake -S "$root" -B "$build" -G Ninja -DCMAKE_CXX_COMPILER_LAUNCHER=ccache "$@" 2>&1) || {
    echo "$log" >&2
    die "could not configure $build"
  }
}
