#include "driver/Paths.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

namespace skelc {

FileKind kindOf(llvm::StringRef path) {
  const bool isVersionedLibrary = llvm::sys::path::filename(path).contains(".so.");
  return llvm::StringSwitch<FileKind>(llvm::sys::path::extension(path))
      .Cases({".cpp", ".cc", ".cxx", ".c++", ".C", ".CPP"}, FileKind::cxx)
      .Cases({".h", ".hh", ".hpp", ".hxx", ".cuh", ".inc", ".inl", ".ipp", ".tpp"}, FileKind::header)
      .Case(".cu", FileKind::cuda)
      .Case(".c", FileKind::c)
      .Cases({".o", ".a", ".so"}, FileKind::linkable)
      .Default(isVersionedLibrary ? FileKind::linkable : FileKind::other);
}

std::string inFolder(llvm::StringRef folder, const llvm::Twine& path) {
  if (llvm::sys::path::is_absolute(path)) return path.str();
  llvm::SmallString<256> result(folder);
  llvm::sys::path::append(result, path);
  llvm::sys::path::remove_dots(result);
  return std::string(result);
}

std::string currentFolder() {
  llvm::SmallString<256> folder;
  return llvm::sys::fs::current_path(folder) ? "." : std::string(folder);
}

}  // namespace skelc
