#include "core/huge_pages.h"

#include <memory>

#include <sys/mman.h>

namespace opsweep {

void ask_for_huge_pages(void* first, size_t size) {
  constexpr size_t huge_page = size_t{2} << 20U;
  if (std::align(huge_page, huge_page, first, size) != nullptr) {
    madvise(first, size / huge_page * huge_page, MADV_HUGEPAGE);
  }
}

}  // namespace opsweep
