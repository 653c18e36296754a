#pragma once

#include "core/tensor.h"

// Kernels that only move data also run on codes, so they copy bits and never compute.

namespace opsweep {

/// Copies a run of elements between tensors of one type.
void copy_elements(const Tensor& from, int64_t source, Tensor& to, int64_t destination,
                   int64_t count = 1);

/// Fills `to` in order with the elements that the walk visits.
void copy_walk(const Tensor& from, StridedWalk walk, Tensor& to);

/// Sets every element to an unquantised value, or to its code if the tensor is quantised.
void fill_with(Tensor& tensor, const Tensor& value);
void fill_with_zero(Tensor& tensor);

}  // namespace opsweep
