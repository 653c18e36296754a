#include "conformance/runs/case_task.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "core/json_fields.h"
#include "networks/cutting/model_loading.h"

namespace opsweep {
namespace {

/// A case of this cost takes gigabytes.
constexpr double huge_cost = 2e8;

/// An own word travels as its text, since the worker may not have met it.
Json sent(const Params& params) {
  Json values = Json::array();
  for (const int64_t value : params) {
    values.push_back(is_own_word(value) ? Json(own_word(value)) : Json(value));
  }
  return values;
}

Params received(const Json& values) {
  Params params;
  for (const Json& value : values) {
    params.push_back(value.is_string() ? number_of_own_word(value) : value.get<int64_t>());
  }
  return params;
}

/// A forked worker has the model already. Any other loads it for its first case.
Json sent_model(const CaseSpec& spec) {
  if (!spec.graph || !spec.graph->model) {
    return {};
  }
  return Json::array({write_record(spec.graph->model->source), spec.graph->model->seed});
}

const Row& row_with_key(const Target& target, const std::string& key) {
  const auto row = std::ranges::find(target.rows, key, &Row::key);
  if (row == target.rows.end()) {
    throw Error("target {} has no row '{}'", target.name, key);
  }
  return *row;
}

}  // namespace

Task task_of(const CaseSpec& spec) {
  Json blanks = Json::array();
  for (const auto& [source, first, last] : spec.blanks) {
    blanks.push_back({source, first, last});
  }
  const Json graph = spec.graph ? Json(spec.graph->parameters()) : Json();
  const Json usage = Json::array({spec.usage.inferences, spec.usage.sizing, spec.usage.knobs});
  return {.text = to_text(Json::array({spec.row->key, sent(spec.params), spec.data, spec.id,
                                       spec.rule, spec.documented, spec.cost, spec.placement_only,
                                       blanks, spec.everyday, graph, usage, sent_model(spec)})),
          .huge = !spec.placement_only && spec.cost > huge_cost};
}

CaseSpec case_of_task(const Target& target, const std::string& text) {
  const Json fields = Json::parse(text);
  std::optional<GraphSpec> graph;
  if (!fields[10].is_null()) {
    graph = GraphSpec::of(target, fields[10]);
  }
  if (const Json& model = fields[12]; graph && !model.is_null()) {
    graph->model = load_cut_model(target, read_record<ModelSource>(model[0]), model[1]);
  }
  std::vector<Blank> blanks;
  for (const Json& blank : fields[8]) {
    blanks.push_back({blank[0], blank[1], blank[2]});
  }
  return {.row = graph ? &graphs_row() : &row_with_key(target, fields[0]),
          .params = received(fields[1]),
          .data = fields[2],
          .id = fields[3],
          .rule = fields[4],
          .documented = fields[5],
          .cost = fields[6],
          .placement_only = fields[7],
          .blanks = std::move(blanks),
          .everyday = fields[9],
          .graph = std::move(graph),
          .usage = {fields[11][0], fields[11][1], fields[11][2]}};
}

}  // namespace opsweep
