#pragma once

#include <cstddef>

namespace opsweep {

/// For memory that is about to be filled: faulting small pages in takes longer than the filling
/// does. It does nothing to a small block, and a refusal costs only time.
void ask_for_huge_pages(void* first, size_t size);

}  // namespace opsweep
