/* An AMDGPU kernel with wide tuples, divergent branches, and too few registers for its occupancy. */
typedef float Tile __attribute__((ext_vector_type(16)));

__attribute__((amdgpu_num_vgpr(48), amdgpu_num_sgpr(32)))
kernel void multiply(global Tile *out, global const float4 *a, constant int *steps, local float4 *shared, int n) {
  int t = __builtin_amdgcn_workitem_id_x();
  Tile left = out[t], right = out[t + n];
  float4 rows[12];
  int strides[28];
#pragma unroll
  for (int i = 0; i < 12; i++) rows[i] = a[t + i * n];
#pragma unroll
  for (int i = 0; i < 28; i++) strides[i] = steps[i] * n;
  for (int k = 0; k < n; k++) {
    shared[t] = a[k + t];
    __builtin_amdgcn_s_barrier();
#pragma unroll
    for (int i = 0; i < 12; i++) {
      float4 v = shared[(t + strides[i] + k * strides[i + 16]) & 63];
      if (v.w > 0) rows[i] += v * rows[(i + 5) % 12];
      left = __builtin_amdgcn_mfma_f32_16x16x1f32(rows[i].x, v.y, left, 0, 0, 0);
      right = __builtin_amdgcn_mfma_f32_16x16x1f32(rows[i].z, v.x, right, 0, 0, 0);
    }
  }
  out[t] = left * right;
}
