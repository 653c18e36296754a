#include "core/ops/transformer/attention.h"

#include "conformance/cases/everyday/fit.h"

namespace opsweep {
namespace {

void fit_attention_mask(const NodeView& layer, Fit& fit) {
  using attention_input::mask;
  if (!layer.has_input(mask)) {
    fit.set("mask", "none");
    return;
  }
  fit.set("mask", layer.input(mask).dtype == DType::boolean ? "bool" : "lowest");
  fit.prefer("constant_mask", layer.is_constant(mask));
  const Shape shape = padded_to_rank(layer.shape(mask), 4);
  if (layer.rank(mask) < 4) {
    fit.set("mask_axes", layer.rank(mask) == 3 ? "heads" : "queries");
  } else if (shape[1] > 1) {
    fit.set("mask_axes", "all");
  } else {
    fit.set("mask_axes", shape[2] > 1 ? "batch" : "keys");
  }
}

void fit_attention(const NodeView& layer, Fit& fit) {
  const Attention sizes = attention_of(layer);
  fit.set_spare("batch", sizes.query.batch);
  fit.set_spare("kv_heads", sizes.key.count);
  fit.set_telling("group", sizes.group());
  fit.set_spare("sequence", sizes.query.length);
  fit.set_telling("head_size", sizes.key.size);
  fit.set("packed", sizes.query.packed ? 1 : 0);
  if (sizes.key.length == sizes.query.length) {
    fit.set("self_attention", 1);
  } else {
    fit.set_spare("kv_sequence", sizes.key.length);
  }
  if (sizes.value.size != sizes.key.size) {
    fit.set("own_value_size", 1);
    fit.set_telling("value_size", sizes.value.size);
  }
  if (sizes.past > 0) {
    fit.set("cache", "past");
    fit.set_spare("past", sizes.past);
  } else if (layer.has_input(attention_input::nonpad_kv_seqlen)) {
    fit.set("cache", "padded");
  }
  fit_attention_mask(layer, fit);
  fit.set("is_causal", sizes.causal ? 1 : 0);
  for (const char* factor : {"scale", "softcap"}) {
    if (layer.has(factor)) {
      fit.set_real(factor, layer.real(factor));
    }
  }
}

const bool registered = phrasings().add({{"attention", {fit_attention}}});

}  // namespace
}  // namespace opsweep
