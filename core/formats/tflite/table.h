#pragma once

#include <span>
#include <string_view>
#include <vector>

#include <flatbuffers/flatbuffers.h>

#include "core/error.h"

namespace opsweep::tflite {

/// A FlatBuffers table whose fields are verified as they are read. An absent table has no fields.
/// The bytes and the verifier outlive it.
class Table {
 public:
  static Table root(const uint8_t* bytes, flatbuffers::Verifier& verifier) {
    const flatbuffers::uoffset_t offset = verifier.VerifyOffset(0);
    check(offset != 0);
    return {reinterpret_cast<const flatbuffers::Table*>(bytes + offset), verifier};
  }

  bool has(int slot) const { return table_ != nullptr && table_->CheckField(field(slot)); }

  template <class T>
  T scalar(int slot, T initial = {}) const {
    if (!has(slot)) {
      return initial;
    }
    check(table_->VerifyField<T>(*verifier_, field(slot), sizeof(T)));
    return table_->GetField<T>(field(slot), initial);
  }

  /// The elements need not be aligned.
  std::string_view bytes(int slot, size_t element_size = 1) const {
    const auto* vector = pointer<flatbuffers::Vector<char>>(slot);
    if (vector == nullptr) {
      return {};
    }
    check(verifier_->VerifyVectorOrString(reinterpret_cast<const uint8_t*>(vector), element_size));
    return {vector->data(), vector->size() * element_size};
  }

  template <class T>
  std::vector<T> scalars(int slot, size_t most) const {
    const std::string_view stored = bytes(slot, sizeof(T));
    if (stored.size() / sizeof(T) > most) {
      throw InputError("it has a list of {} values where at most {} may be",
                       stored.size() / sizeof(T), most);
    }
    std::vector<T> values(stored.size() / sizeof(T));
    stored.copy(reinterpret_cast<char*>(values.data()), stored.size());
    return values;
  }

  Table table(int slot) const { return {pointer<flatbuffers::Table>(slot), *verifier_}; }

  std::vector<Table> tables(int slot) const {
    const std::string_view offsets = bytes(slot, sizeof(flatbuffers::uoffset_t));
    std::vector<Table> result;
    for (size_t at = 0; at < offsets.size(); at += sizeof(flatbuffers::uoffset_t)) {
      const auto* place = reinterpret_cast<const uint8_t*>(offsets.data()) + at;
      const flatbuffers::uoffset_t offset = verifier_->VerifyOffset(place, 0);
      check(offset != 0);
      result.push_back({reinterpret_cast<const flatbuffers::Table*>(place + offset), *verifier_});
    }
    return result;
  }

 private:
  Table(const flatbuffers::Table* table, flatbuffers::Verifier& verifier)
      : table_(table), verifier_(&verifier) {
    check(table == nullptr || (table->VerifyTableStart(verifier) && verifier.EndTable()));
  }

  static flatbuffers::voffset_t field(int slot) { return flatbuffers::FieldIndexToOffset(slot); }

  static void check(bool verified) {
    if (!verified) {
      throw InputError("the TFLite model is truncated or damaged");
    }
  }

  template <class T>
  const T* pointer(int slot) const {
    if (!has(slot)) {
      return nullptr;
    }
    check(table_->VerifyOffset(*verifier_, field(slot)));
    return table_->GetPointer<const T*>(field(slot));
  }

  const flatbuffers::Table* table_;
  flatbuffers::Verifier* verifier_;
};

}  // namespace opsweep::tflite
