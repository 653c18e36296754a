// The functions that opsweep_pkg.sv imports. They take only scalars, strings and handles, which
// every simulator passes alike, so this needs no svdpi.h. A failure returns a zero and leaves its
// words for opsweep_dpi_error.

#include <cstring>

#include "core/operator_name.h"
#include "dpi_case.h"
#include "dpi_run.h"

namespace opsweep {
namespace {

std::string dpi_error;

/// The simulator copies a returned string before the next call.
const char* returned(std::string text) {
  static std::string last;
  last = std::move(text);
  return last.c_str();
}

template <class Work>
auto guarded(Work work) -> decltype(work()) {
  try {
    return work();
  } catch (const std::exception& error) {
    dpi_error = error.what();
  }
  if constexpr (std::is_same_v<decltype(work()), const char*>) {
    return "";
  } else {
    return decltype(work())();
  }
}

template <class Object>
Object& held(void* handle) {
  if (handle == nullptr) {
    throw InputError("a case or its tensor was used after its release");
  }
  return *static_cast<Object*>(handle);
}

const PlainAttribute& parameter_of(void* test, int node, const char* name) {
  const PlainAttribute* found = held<DpiCase>(test).parameter(node, name);
  if (found == nullptr) {
    throw InputError("{} has no attribute or set-up '{}'", held<DpiCase>(test).node(node).op, name);
  }
  return *found;
}

}  // namespace

extern "C" {

const char* opsweep_dpi_error() { return returned(std::exchange(dpi_error, {})); }
int opsweep_dpi_failed() { return dpi_error.empty() ? 0 : 1; }

void* opsweep_dpi_open(const char* target) { return new DpiRun{target}; }

void opsweep_dpi_set(void* run, const char* key, const char* value) {
  guarded([&] {
    if (held<DpiRun>(run).run) {
      throw InputError("'{}' is set after the first draw", key);
    }
    held<DpiRun>(run).settings[key] = value;
  });
}

void* opsweep_dpi_draw(void* run) {
  return guarded([&]() -> void* {
    const std::shared_ptr<const DrawnCase> drawn = held<DpiRun>(run).started().draw();
    return drawn ? new DpiCase(held<DpiRun>(run).run, drawn, false) : nullptr;
  });
}

int opsweep_dpi_finish(void* run) {
  return guarded([&] {
    const BenchRun::Ending ending = held<DpiRun>(run).started().finish();
    held<DpiRun>(run).unfinished.reset();
    fmt::print("{}", ending.text);
    std::fflush(stdout);
    return ending.outcome.failed ? 0 : 1;
  });
}

void* opsweep_dpi_variant(void* test) {
  return guarded([&]() -> void* { return held<DpiCase>(test).variant(); });
}

void opsweep_dpi_release(void* test) { delete static_cast<DpiCase*>(test); }

const char* opsweep_dpi_id(void* test) {
  return guarded([&] { return returned(held<DpiCase>(test).test().id); });
}

void opsweep_dpi_case(void* test, int* nodes, int* subject, int* outputs) {
  guarded([&] {
    const Case& own = held<DpiCase>(test).test();
    *nodes = static_cast<int>(own.graph.nodes.size());
    *subject = static_cast<int>(own.subject);
    *outputs = static_cast<int>(own.graph.outputs.size());
  });
}

void* opsweep_dpi_output(void* test, int index) {
  return guarded([&]() -> void* {
    DpiCase& own = held<DpiCase>(test);
    return own.tensor(own.test().graph.outputs.at(index));
  });
}

void* opsweep_dpi_expected(void* test, int index) {
  return guarded([&]() -> void* { return held<DpiCase>(test).predict(index); });
}

void opsweep_dpi_check(void* test, long long cycles) {
  guarded([&] { held<DpiCase>(test).check(cycles); });
}

void opsweep_dpi_skip(void* test, const char* why) {
  guarded([&] { held<DpiCase>(test).skip(why); });
}

void opsweep_dpi_fail(void* test, const char* why) {
  guarded([&] { held<DpiCase>(test).fail(why); });
}

const char* opsweep_dpi_verdict(void* test) {
  return guarded(
      [&] { return returned(std::string(name_of(held<DpiCase>(test).result().verdict))); });
}

const char* opsweep_dpi_message(void* test) {
  return guarded([&] { return returned(held<DpiCase>(test).result().message); });
}

const char* opsweep_dpi_pattern(void* test) {
  return guarded([&] { return returned(held<DpiCase>(test).result().pattern.value_or("")); });
}

const char* opsweep_dpi_node(void* test, int node, int* inputs, int* outputs) {
  return guarded([&] {
    const Node& own = held<DpiCase>(test).node(node);
    *inputs = static_cast<int>(own.inputs.size());
    *outputs = static_cast<int>(own.outputs.size());
    return returned(std::string(public_name(own.op)));
  });
}

void* opsweep_dpi_operand(void* test, int node, int is_output, int index) {
  return guarded([&]() -> void* {
    DpiCase& own = held<DpiCase>(test);
    return own.tensor((is_output != 0 ? own.node(node).outputs : own.node(node).inputs).at(index));
  });
}

/// −1 if there is no such parameter.
int opsweep_dpi_count(void* test, int node, const char* name) {
  return guarded([&] {
    const PlainAttribute* found = held<DpiCase>(test).parameter(node, name);
    return found == nullptr ? -1 : static_cast<int>(found->integers.size() + found->reals.size());
  });
}

long long opsweep_dpi_integer(void* test, int node, const char* name, int index) {
  return guarded([&]() -> long long {
    const std::vector<int64_t>& values = parameter_of(test, node, name).integers;
    if (index < 0 || index >= std::ssize(values)) {
      throw InputError("'{}' has {} integers, so none at {}", name, values.size(), index);
    }
    return values[index];
  });
}

double opsweep_dpi_real(void* test, int node, const char* name, int index) {
  return guarded([&]() -> double {
    const std::vector<float>& values = parameter_of(test, node, name).reals;
    if (index < 0 || index >= std::ssize(values)) {
      throw InputError("'{}' has {} reals, so none at {}", name, values.size(), index);
    }
    return values[index];
  });
}

const char* opsweep_dpi_text(void* test, int node, const char* name) {
  return guarded([&] { return returned(parameter_of(test, node, name).text); });
}

const char* opsweep_dpi_tensor(void* tensor, int* rank, int* words, int* word_bytes,
                               int* zero_point, int* scales) {
  return guarded([&] {
    const DpiTensor& own = held<DpiTensor>(tensor);
    const std::optional<Quantisation>& codes = own.type.quantisation;
    *rank = static_cast<int>(own.type.shape.size());
    *words = static_cast<int>(own.image_bytes / own.word_bytes);
    *word_bytes = static_cast<int>(own.word_bytes);
    *zero_point = codes ? codes->zero_point : 0;
    *scales = codes ? static_cast<int>(codes->scales.size()) : 0;
    return returned(std::string(name_of(own.type.dtype)));
  });
}

int opsweep_dpi_size(void* tensor, int axis) {
  return guarded([&] { return static_cast<int>(held<DpiTensor>(tensor).type.shape.at(axis)); });
}

double opsweep_dpi_scale(void* tensor, int index) {
  return guarded([&]() -> double {
    return held<DpiTensor>(tensor).type.quantisation.value().scales.at(index);
  });
}

/// An integer's value, or a float's bits.
long long opsweep_dpi_get(void* tensor, int index) {
  return guarded([&]() -> long long {
    const DpiTensor& own = held<DpiTensor>(tensor);
    const std::string_view bytes = own.read(own.offset_of(index), size_of(own.type.dtype));
    if (!is_float(own.type.dtype)) {
      return Tensor::of_bytes({own.type.dtype, {}}, bytes).integer(0);
    }
    long long bits = 0;
    std::memcpy(&bits, bytes.data(), bytes.size());
    return bits;
  });
}

void opsweep_dpi_put(void* tensor, int index, long long value) {
  guarded([&] {
    DpiTensor& own = held<DpiTensor>(tensor);
    own.write(own.offset_of(index), &value, size_of(own.type.dtype));
  });
}

long long opsweep_dpi_word(void* tensor, int index, int part) {
  return guarded([&] {
    const DpiTensor& own = held<DpiTensor>(tensor);
    const auto [offset, count] = own.part_of_word(index, part);
    long long bits = 0;
    std::memcpy(&bits, own.read(offset, count).data(), count);
    return bits;
  });
}

void opsweep_dpi_put_word(void* tensor, int index, int part, long long bits) {
  guarded([&] {
    DpiTensor& own = held<DpiTensor>(tensor);
    const auto [offset, count] = own.part_of_word(index, part);
    own.write(offset, &bits, count);
  });
}

}  // extern "C"

}  // namespace opsweep
