/* The C interface of `--device plugin:LIBRARY`: your own model of an accelerator, in a shared
 * library that exports opsweep_plugin_entry. It links to nothing of opsweep's.
 *
 * opsweep is the host processor. It asks where each node would run, hands over those that are
 * accepted as jobs, and computes the others itself. It calls from one thread, and whatever it
 * passes is valid until the call returns. Text that the plugin gives must last until the next call.
 *
 * plugin.hpp has the same in C++. */

#ifndef OPSWEEP_PLUGIN_H
#define OPSWEEP_PLUGIN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Raised by any change to these structures. */
#define OPSWEEP_PLUGIN_VERSION 1

/* A dense row-major array. Nodes that share a tensor point to the same structure. */
typedef struct opsweep_tensor {
  const char* name;
  /* "int8", "int32", "float32" and so on. An element of less than a byte has one to itself. */
  const char* dtype;
  size_t element_bytes;
  size_t rank;
  const int64_t* shape;
  /* real = scale * (code - zero_point). There is no scale if it is not quantised, and otherwise
   * one, or one for each index along scale_axis. */
  size_t scale_count;
  const float* scales;
  int32_t scale_axis;
  int32_t zero_point;
  int is_constant;
  /* The host reads it after the job. Other results are the plugin's to use or leave. */
  int leaves_job;
  /* Write only to results. Null in `place` and in a timing-only job, but for some constants. */
  void* data;
} opsweep_tensor;

/* A named list of integers or of reals, or a text. A single number is a list of one. */
typedef struct opsweep_parameter {
  const char* name;
  size_t integer_count;
  const int64_t* integers;
  size_t real_count;
  const float* reals;
  const char* text;
} opsweep_parameter;

typedef struct opsweep_node {
  const char* name;
  /* An ONNX operator, or "domain.Name". */
  const char* op;
  int32_t opset;
  /* An optional operand that is absent is null. */
  size_t input_count;
  const opsweep_tensor* const* inputs;
  size_t output_count;
  const opsweep_tensor* const* outputs;
  /* With their defaults. A window's kernel_shape, strides, dilations and pads are always there. */
  size_t attribute_count;
  const opsweep_parameter* attributes;
  /* The integers that a compiler derives from scales: "multipliers", "shifts", "biases", "table"
   * and others. There are none in `place` or in a timing-only job. */
  size_t set_up_count;
  const opsweep_parameter* set_up;
  /* In `place`: the target's switches that are on for it, such as "run_on_bpu". */
  size_t option_count;
  const char* const* options;
  /* Its surroundings in the whole graph, as a target's rules name them: no quantised node reads its
   * result; its only reader adds two feature maps of one shape. */
  int is_last;
  int followed_by_residual_add;
} opsweep_node;

/* A unit's work on one node, in cycles from the start of the job. */
typedef struct opsweep_event {
  /* Indices into the plugin's units and the job's nodes. */
  size_t unit;
  size_t node;
  int64_t start;
  int64_t end;
  int64_t dram_bytes;
} opsweep_event;

/* A case or a subgraph. Each node comes after those whose results it reads. */
typedef struct opsweep_job {
  size_t node_count;
  const opsweep_node* nodes;
  /* Only the cycles and the events are wanted. */
  int timing_only;
  /* For the plugin to set. Left at 0, it says that the model keeps no time. */
  int64_t cycles;
  /* Optional to call. Events give each node its share of the cycles, and make the timelines. */
  void (*trace)(struct opsweep_job* job, const opsweep_event* event);
  void* host;
} opsweep_job;

typedef enum opsweep_placement {
  OPSWEEP_ACCEPT = 0,
  /* The design leaves it to the host, which is a failure where the target says otherwise. */
  OPSWEEP_DECLINE = 1,
  /* The model cannot tell yet. The case is skipped, and is no evidence either way. */
  OPSWEEP_SKIP = 2,
  /* Something went wrong, which fails the case. */
  OPSWEEP_ERROR = 3
} opsweep_placement;

/* One --set KEY=VALUE. */
typedef struct opsweep_setting {
  const char* key;
  const char* value;
} opsweep_setting;

/* What `open` fills in. It starts out as zeros, and is copied at once. */
typedef struct opsweep_design {
  /* Passed to the other functions. */
  void* self;
  /* Recorded with the run. Optional. */
  const char* description;
  /* The profile that it follows bit for bit, such as "bpu". Without one, it is held to bounds. */
  const char* arithmetic;
  /* What it may be sent that is withheld by default, such as "graphs". Optional. */
  size_t takes_count;
  const char* const* takes;
  /* Its peak rates, all above 0. */
  double clock_mhz;
  double macs_per_cycle;
  double dram_bytes_per_cycle;
  /* The names of the units that events speak of. Optional. */
  size_t unit_count;
  const char* const* units;
} opsweep_design;

/* `open` and `run` return null, or what went wrong. */
typedef struct opsweep_plugin {
  /* OPSWEEP_PLUGIN_VERSION */
  uint32_t version;
  const char* (*open)(const opsweep_setting* settings, size_t count, opsweep_design* design);
  /* It may point `reason` at why it does not accept the node. */
  opsweep_placement (*place)(void* self, const opsweep_node* node, const char** reason);
  const char* (*run)(void* self, opsweep_job* job);
  /* Optional. */
  void (*close)(void* self);
} opsweep_plugin;

__attribute__((visibility("default"))) const opsweep_plugin* opsweep_plugin_entry(void);

#ifdef __cplusplus
}
#endif

#endif
