model_parameters:
  march: bayes-e
  node_info: {conv1: {"ON": BPU, InputType: int16, OutputType: int8}, relu: {InputType0: int16}}
  remove_node_type: Quantize;Transpose
input_parameters:
  input_name: a;b
  input_type_train: bgr;featuremap
  input_layout_train: NCHW;NHWC
  input_shape: 1x3x8x8;1x4
  input_batch: 2
  norm_type: data_mean_and_scale;no_preprocess
  mean_value: 1 2 3;
  scale_value: 0.5;
calibration_parameters:
  cal_data_dir: ./a;./b
  cal_data_type: float32
  calibration_type: max
  max_percentile: 0.9999
  per_channel: true
  run_on_cpu: n1;n2
  optimization: set_all_nodes_int16;set_Conv_input_int16
compiler_parameters: {optimize_level: O3}
