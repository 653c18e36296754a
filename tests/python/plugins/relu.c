/* A plugin in plain C that runs Relu from its table. `--set flaw=NAME` makes it misbehave. */

#include <opsweep/plugin.h>
#include <stdlib.h>
#include <string.h>

#ifndef VERSION
#define VERSION OPSWEEP_PLUGIN_VERSION
#endif

static char flaw[32];

static int has(const char* name) { return strcmp(flaw, name) == 0; }

static const char* open_design(const opsweep_setting* settings, size_t count,
                               opsweep_design* design) {
  static const char* const units[] = {"table"};
  memset(flaw, 0, sizeof flaw);
  for (size_t i = 0; i < count; ++i) {
    if (strcmp(settings[i].key, "flaw") != 0) {
      return "no such setting";
    }
    strncpy(flaw, settings[i].value, sizeof flaw - 1);
  }
  design->arithmetic = has("misspelt") ? "bup" : "bpu";
  design->clock_mhz = has("no_clock") ? 0 : 500;
  design->macs_per_cycle = design->dram_bytes_per_cycle = 1;
  design->unit_count = 1;
  design->units = units;
  return NULL;
}

static opsweep_placement place(void* self, const opsweep_node* node, const char** reason) {
  (void)self;
  *reason = "only int8 Relu";
  if (has("declines")) {
    return OPSWEEP_DECLINE;
  }
  return strcmp(node->op, "Relu") == 0 && strcmp(node->inputs[0]->dtype, "int8") == 0 &&
                 strcmp(node->outputs[0]->dtype, "int8") == 0
             ? OPSWEEP_ACCEPT
             : OPSWEEP_SKIP;
}

static void look_up(const opsweep_node* node) {
  const int64_t* table = NULL;
  for (size_t i = 0; i < node->set_up_count; ++i) {
    if (strcmp(node->set_up[i].name, "table") == 0) {
      table = node->set_up[i].integers;
    }
  }
  int64_t elements = 1;
  for (size_t axis = 0; axis < node->inputs[0]->rank; ++axis) {
    elements *= node->inputs[0]->shape[axis];
  }
  int8_t* input = node->inputs[0]->data;
  int8_t* output = node->outputs[0]->data;
  for (int64_t i = 0; i < elements && !has("idle"); ++i) {
    output[i] = (int8_t)table[input[i] + 128];
  }
  if (has("overrun")) {
    output[elements] = 0;
  }
  if (has("scribbles")) {
    input[0] ^= 1;
  }
}

static const char* run(void* self, opsweep_job* job) {
  (void)self;
  if (has("exits_well")) {
    exit(0);
  }
  if (has("exits")) {
    _Exit(5);
  }
  for (size_t i = 0; i < job->node_count && !job->timing_only; ++i) {
    look_up(&job->nodes[i]);
  }
  if (has("late_event")) {
    const opsweep_event event = {0, 0, 0, 8, 0};
    job->trace(job, &event);
  }
  job->cycles = has("untimed") ? 0 : 7;
  return has("errs") ? "the table is locked" : NULL;
}

const opsweep_plugin* opsweep_plugin_entry(void) {
  static const opsweep_plugin plugin = {VERSION, open_design, place, run, NULL};
  return &plugin;
}
