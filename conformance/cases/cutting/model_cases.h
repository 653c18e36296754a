#pragma once

#include "conformance/cases/cutting/cut_case.h"

namespace opsweep {

/// The `source` of the graph of a case that is cut from a user's model.
constexpr std::string_view model_source_name = "model";

/// The knob `part` of such a case.
enum class ModelPart { layer, block, whole };

std::string_view name_of(ModelPart part);
std::optional<ModelPart> parse_model_part(std::string_view name);

/// Each distinct layer, each block, and the whole. If `ops` names operators, only their layers;
/// throws InputError for one that the model lacks.
std::vector<CaseSpec> cases_of_model(const Target& target,
                                     const std::shared_ptr<const CutModel>& model,
                                     const std::vector<std::string>& ops);

}  // namespace opsweep
