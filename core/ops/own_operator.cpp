#include "core/ops/own_operator.h"

#include <atomic>

#include "core/digest.h"

namespace opsweep {
namespace {

struct OwnDeclaration {
  std::string key;
  Operator op;
  const OwnDeclaration* earlier;
};

/// A list that only grows needs no lock, which a forked worker could inherit while it is held.
std::atomic<const OwnDeclaration*> latest_declaration;

}  // namespace

std::string declare_own_operator(Operator op, uint64_t digest) {
  std::string key = op.function->name + definition_mark + to_digest(digest);
  if (find_own_operator(key) == nullptr) {
    auto* added = new OwnDeclaration{key, std::move(op), latest_declaration};
    while (!latest_declaration.compare_exchange_weak(added->earlier, added)) {
    }
  }
  return key;
}

const Operator* find_own_operator(std::string_view key) {
  for (const OwnDeclaration* each = latest_declaration; each != nullptr; each = each->earlier) {
    if (each->key == key) {
      return &each->op;
    }
  }
  return nullptr;
}

}  // namespace opsweep
