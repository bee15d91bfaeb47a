// Cooperative matrices. No kernel knows which lane holds which element; fragments.h says how some do without.
// Tiles move by way of shared memory: from a buffer, some drivers load them two bytes at a time.
// No unrolled loop may hold a barrier under a condition: NVIDIA's compiler then leaves it rolled, and moves
// the arrays that it indexes out of the registers, which costs a factor of six.
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require

#define left_tile coopmat<float16_t, gl_ScopeSubgroup, TILE_ROWS, TILE_DEPTH, gl_MatrixUseA>
#define right_tile coopmat<float16_t, gl_ScopeSubgroup, TILE_DEPTH, TILE_COLUMNS, gl_MatrixUseB>
#define sum_tile coopmat<float, gl_ScopeSubgroup, TILE_ROWS, TILE_COLUMNS, gl_MatrixUseAccumulator>
#define half_tile coopmat<float16_t, gl_ScopeSubgroup, TILE_ROWS, TILE_COLUMNS, gl_MatrixUseAccumulator>

#define BY_ROWS gl_CooperativeMatrixLayoutRowMajor
#define BY_COLUMNS gl_CooperativeMatrixLayoutColumnMajor

// A sum has one octet for each lane.
const uint TILE_OCTETS = TILE_COLUMNS / 8, LANES = TILE_ROWS * TILE_OCTETS;
#define LANE gl_SubgroupInvocationID

// A *desk* is a subgroup's own part of shared memory. This comes between its writes and reads.
void share_desk()
{
    if (LOCKSTEP)
        memoryBarrier(gl_ScopeSubgroup, gl_StorageSemanticsShared, gl_SemanticsAcquireRelease);
    else
        controlBarrier(gl_ScopeSubgroup, gl_ScopeSubgroup, gl_StorageSemanticsShared,
                       gl_SemanticsAcquireRelease);
}
