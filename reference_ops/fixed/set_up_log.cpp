#include "reference_ops/fixed/set_up_log.h"

namespace opsweep {
namespace {

thread_local SetUpLog::Lists* open_lists = nullptr;

}  // namespace

SetUpLog::SetUpLog() { open_lists = &lists_; }

SetUpLog::~SetUpLog() { open_lists = nullptr; }

void SetUpLog::note(const char* name, std::span<const int64_t> values) {
  if (open_lists != nullptr) {
    std::vector<int64_t>& list = (*open_lists)[name];
    list.insert(list.end(), values.begin(), values.end());
  }
}

}  // namespace opsweep
