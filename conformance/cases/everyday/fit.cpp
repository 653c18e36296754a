#include "conformance/cases/everyday/fit.h"

#include <algorithm>

#include "conformance/cases/builders/shapes.h"
#include "core/ops/defaults.h"

namespace opsweep {

Fit::Fit(const CaseSpace& space, Params start) : space_(&space), params_(std::move(start)) {}

bool Fit::has(std::string_view knob) const {
  return std::ranges::count(space_->knobs(), knob, &Knob::name) > 0;
}

size_t Fit::index_of(std::string_view knob) const {
  Draft::require(has(knob));
  return std::ranges::find(space_->knobs(), knob, &Knob::name) - space_->knobs().begin();
}

void Fit::set(std::string_view knob, const std::string& word) {
  const size_t index = index_of(knob);
  const std::optional<int64_t> value = space_->knobs()[index].parse(word);
  Draft::require(value.has_value());
  params_[index] = value.value_or(0);
  given_.push_back(index);
}

void Fit::set(std::string_view knob, int64_t number) { set(knob, std::to_string(number)); }

void Fit::set_real(std::string_view knob, double number) {
  set(knob, fmt::to_string(static_cast<float>(number)));
}

void Fit::set_list(std::string_view knob, const std::vector<int64_t>& numbers) {
  set(knob, fmt::format("{}", fmt::join(numbers, ":")));
}

void Fit::prefer(std::string_view knob, bool value) {
  if (has(knob)) {
    params_[index_of(knob)] = value ? 1 : 0;
  }
}

void Fit::set_spare(std::string_view knob, int64_t size) {
  set(knob, size);
  spare_.push_back(index_of(knob));
}

void Fit::set_telling(std::string_view knob, int64_t size) {
  set(knob, size);
  telling_.push_back(index_of(knob));
}

void Fit::set_shape(const Shape& shape, std::optional<size_t> telling_axis) {
  constexpr size_t image_rank = 4;
  set("rank", std::ssize(shape));
  const size_t telling = telling_axis.value_or(shape.size() >= image_rank ? 1 : shape.size() - 1);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const std::string knob = dimension_knob(axis);
    if (axis == telling) {
      set_telling(knob, shape[axis]);
    } else {
      set_spare(knob, shape[axis]);
    }
  }
}

void Fit::set_axis(int64_t axis, int64_t rank) {
  set("axis", axis < 0 ? axis + rank : axis);
  prefer("negative_axis", axis < 0);
}

void Fit::copy_attributes(const NodeView& layer) {
  for (const AttributeSpec& spec : layer.op().attributes) {
    const Attribute* value = layer.find(spec.name);
    if (value == nullptr || !has(spec.name) || spec.name == "axis" || spec.name == "axes") {
      continue;
    }
    const std::vector<std::string>& choices = space_->knobs()[index_of(spec.name)].choices;
    if (std::ranges::count(choices, "default") > 0 &&
        is_default(op(), layer.opset(), spec.name, *value)) {
      set(spec.name, "default");
    } else if (const auto* real = std::get_if<float>(value)) {
      set_real(spec.name, *real);
    } else if (const auto* number = std::get_if<int64_t>(value)) {
      set(spec.name, *number);
    } else if (const auto* word = std::get_if<std::string>(value)) {
      set(spec.name, *word);
    }
  }
}

Params Fit::kind() const {
  Params kind(params_.size(), -1);
  for (const size_t index : given_) {
    if (std::ranges::count(spare_, index) + std::ranges::count(telling_, index) == 0) {
      kind[index] = params_[index];
    }
  }
  return kind;
}

bool Fit::is_said_by(const Probe& probe) const {
  return std::ranges::all_of(given_, [&](size_t index) {
    return space_->knobs()[index].is_extent || probe.params[index] == params_[index];
  });
}

Registry<Phrasing>& phrasings() {
  static Registry<Phrasing> registry;
  return registry;
}

void fit_plainly(const NodeView& layer, Fit& fit) {
  Draft::require(layer.has_input(0));
  if (layer.find("axis") != nullptr) {
    fit.set_axis(layer.integer("axis"), layer.rank(0));
    fit.set_shape(layer.shape(0), (layer.integer("axis") + layer.rank(0)) % layer.rank(0));
  } else {
    fit.set_shape(layer.shape(0));
  }
  fit.copy_attributes(layer);
}

int64_t broadcast_mask(const Shape& shape, const Shape& full) {
  int64_t mask = 0;
  for (int64_t bit = 0; bit < std::ssize(shape); ++bit) {
    if (shape.rbegin()[bit] != full.rbegin()[bit]) {
      mask += int64_t{1} << bit;
    }
  }
  return mask;
}

int64_t mask_from_last(const std::vector<size_t>& axes, size_t rank) {
  int64_t mask = 0;
  for (const size_t axis : axes) {
    mask += int64_t{1} << (rank - 1 - axis);
  }
  return mask;
}

int64_t mask_from_first(const std::vector<size_t>& axes) {
  int64_t mask = 0;
  for (const size_t axis : axes) {
    mask += int64_t{1} << axis;
  }
  return mask;
}

}  // namespace opsweep
