#version 450
// Attention of any kind in f32. A few threads share a query, each with a slice of it and of its sum in
// registers; keys and values pass by in staged blocks, which all queries read in step.
#include "heads.glsl"

const uint SLICES = QUERY_THREADS(HEAD_SIZE), SLICE_OCTETS = HEAD_OCTETS / SLICES;
const uint QUERIES = THREADS / SLICES;
const uint KEYS = HEAD_SIZE > 64 ? 8 : 16; // so that a thread stages one octet, and 16 KiB hold everything

shared octet staged_keys[KEYS * HEAD_OCTETS], staged_values[KEYS * HEAD_OCTETS];
shared float slice_scores[KEYS][THREADS];

uint row, first_octet;
octet content_query[SLICE_OCTETS], position_query[SLICE_OCTETS];

void load_queries()
{
    UNROLL (k, SLICE_OCTETS) {
        octet query = load_query(row, first_octet + k);
        uint at = head() * HEAD_OCTETS + first_octet + k;
        content_query[k] = (RELATIVE ? query + LOAD_FLOATS(content_bias, at) : query) * (p.scale * LOG2_E);
        if (RELATIVE)
            position_query[k] = (query + LOAD_FLOATS(position_bias, at)) * (p.scale * LOG2_E);
    }
}

float position_score(uint key)
{
    uint table_row = p.zero_row + uint(group.position) + min(row, group.rows - 1) - min(key, group.keys - 1);
    uint at = row_at(p.table, table_row) + head() * HEAD_OCTETS + first_octet;
    float score = 0.0;
    UNROLL (k, SLICE_OCTETS)
        score = add_dot(score, position_query[k], LOAD(p.table, table, at + k));
    return score;
}

void main()
{
    if (!take_group(gl_WorkGroupID.z) || gl_WorkGroupID.x * QUERIES >= group.rows)
        return;
    row = gl_WorkGroupID.x * QUERIES + THREAD % QUERIES;
    first_octet = min(THREAD / QUERIES, SLICES - 1) * SLICE_OCTETS;
    load_queries();

    float peak = LOWEST, total = 0.0;
    octet sum[SLICE_OCTETS];
    UNROLL (k, SLICE_OCTETS)
        sum[k] = octet(0.0);
    ROLLED (uint first_key = 0; first_key < group.keys; first_key += KEYS) {
        uint fetched = key_row(first_key + THREAD / HEAD_OCTETS);
        packed_octet key = fetch_key(fetched, THREAD % HEAD_OCTETS),
                     value = fetch_value(fetched, THREAD % HEAD_OCTETS);
        barrier();
        if (THREAD < KEYS * HEAD_OCTETS) {
            staged_keys[THREAD] = unpack(key);
            staged_values[THREAD] = unpack(value);
        }
        barrier();
        for (uint j = 0; j < KEYS; j++) {
            float part = RELATIVE ? position_score(first_key + j) : 0.0;
            UNROLL (k, SLICE_OCTETS)
                part = add_dot(part, content_query[k], staged_keys[j * HEAD_OCTETS + first_octet + k]);
            slice_scores[j][THREAD] = part;
        }
        barrier();

        float score[KEYS], highest = peak;
        UNROLL (j, KEYS) {
            score[j] = 0.0;
            UNROLL (slice, SLICES)
                score[j] += slice_scores[j][THREAD % QUERIES + slice * QUERIES];
            highest = max(highest, score[j]);
        }
        float decay = weight_of(peak, highest);
        peak = highest;
        total *= decay;
        UNROLL (k, SLICE_OCTETS)
            sum[k] *= decay;
        UNROLL (j, KEYS) {
            float weight = first_key + j < group.keys ? weight_of(score[j], peak) : 0.0;
            total += weight;
            UNROLL (k, SLICE_OCTETS)
                sum[k] = add_scaled(sum[k], staged_values[j * HEAD_OCTETS + first_octet + k], weight);
        }
    }

    if (row < group.rows && THREAD < SLICES * QUERIES)
        UNROLL (k, SLICE_OCTETS)
            STORE(p.target, target, head_at(p.target, row) + first_octet + k, sum[k] / total)
}
