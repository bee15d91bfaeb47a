#version 450
// Attention for one tile of queries: a step's beams, a stream's chunk, or a part of a clip with relative
// positions. DEEP subgroups split the keys and take them a tile at a time, each through its own desk, so none
// waits for another until they join their sums.
//
// For the softmax each lane takes one octet of scores off the desk. A row's peak may be stale by SLACK, so
// its lanes seldom have to agree on a new one.
#define PARTS_ACCESS queuefamilycoherent
#extension GL_KHR_memory_scope_semantics : require
#include "splits.glsl"
#include "cooperative.glsl"

BUFFER(BIND_ARRIVALS, queuefamilycoherent, uint, arrivals);

const float SLACK = 8.0, NO_SCORE = -1e30; // powers of two

const uint KEYS = TILE_COLUMNS, HEAD_TILES = HEAD_SIZE / TILE_COLUMNS; // tiles are as deep as they are wide

// Subgroups take the tiles in turn, and so read neighbouring memory. Distances need an unbroken run.
const uint STRIDE = RELATIVE ? KEYS : DEEP * KEYS;

// The next tile's rows wait in registers if a BATCH of loads holds them. Otherwise loops stay rolled, and the
// kernel small.
const uint PASSES = KEYS * HEAD_OCTETS / LANES;
const bool AHEAD = PASSES <= BATCH;
#define EACH_AHEAD(pass) UNROLL (pass, AHEAD ? PASSES : 0)

// A desk holds in turn rows of the table, keys, scores, weights and values, and in the end half of the sums.
// A row of scores is followed by the terms of two tiles of distances.
const uint PITCH = HEAD_OCTETS + 1, TILE_WORDS = KEYS / 4, SCORE_PITCH = (RELATIVE ? 3 : 1) * TILE_WORDS + 1;
const uint ROUND_TILES = DIVIDE_UP(HEAD_TILES, 2), ROUND_PITCH = ROUND_TILES * TILE_WORDS + 1;
const uint DESK = LARGER(KEYS * PITCH, TILE_ROWS *LARGER(SCORE_PITCH, ROUND_PITCH));
const uint POSITION_QUERIES_AT = TILE_ROWS * PITCH, DESKS_AT = (RELATIVE ? 2 : 1) * TILE_ROWS * PITCH;
shared uvec4 staged[DESKS_AT + DEEP * DESK];
shared vec2 row_masses[THREADS]; // each lane's peak and total

uint desk, first_query;
uint next_rows[PASSES]; // of the keys that are fetched next
uvec4 next_keys[PASSES], next_values[PASSES], next_distances[PASSES];
sum_tile sum[HEAD_TILES], far_terms;
float peak = NO_SCORE, total = 0.0; // of this lane's row; the total is its share

uint pass_key(uint pass) { return (LANE + pass * LANES) / HEAD_OCTETS; }
uint pass_octet(uint pass) { return (LANE + pass * LANES) % HEAD_OCTETS; }
uint own_row() { return LANE / TILE_OCTETS; }
uint own_words() { return desk + own_row() * SCORE_PITCH + LANE % TILE_OCTETS * 2; }

// ---- Loads ----

uvec4 load_key(uint row, uint pass) { return keys[key_at(p.keys, row) + pass_octet(pass)]; }
uvec4 load_value(uint row, uint pass) { return values[key_at(p.values, row) + pass_octet(pass)]; }

// The first query's distances to a tile of keys, last key first. Those outside the table serve no real pair.
uvec4 load_distance(uint first_key, uint pass)
{
    int row = int(p.zero_row + first_query - first_key - (KEYS - 1) + pass_key(pass)) + group.position;
    return table[row_at(p.table, clamp(row, 0, int(p.table_rows) - 1)) + head() * HEAD_OCTETS +
                 pass_octet(pass)];
}

void look_up_rows(uint first_key)
{
    EACH_AHEAD (pass)
        next_rows[pass] = key_row(first_key + pass_key(pass));
}

void fetch_keys()
{
    EACH_AHEAD (pass)
        next_keys[pass] = load_key(next_rows[pass], pass);
}

void fetch_values()
{
    EACH_AHEAD (pass)
        next_values[pass] = load_value(next_rows[pass], pass);
}

void fetch_distances(uint first_key)
{
    EACH_AHEAD (pass)
        next_distances[pass] = load_distance(first_key, pass);
}

// Puts a tile's rows on the desk: those that were `fetched`, or else what `load` gives for each `pass`.
#define PUBLISH(fetched, load)                                                                               \
    {                                                                                                        \
        share_desk();                                                                                        \
        EACH_AHEAD (pass)                                                                                    \
            staged[desk + pass_key(pass) * PITCH + pass_octet(pass)] = fetched[pass];                        \
        ROLLED (uint pass = 0; !AHEAD && pass < PASSES; pass++)                                              \
            staged[desk + pass_key(pass) * PITCH + pass_octet(pass)] = load;                                 \
        share_desk();                                                                                        \
    }

void stage_queries()
{
    for (uint item = THREAD; item < TILE_ROWS * HEAD_OCTETS; item += THREADS) {
        uint row = item / HEAD_OCTETS, k = item % HEAD_OCTETS, at = head() * HEAD_OCTETS + k;
        octet query = load_query(first_query + row, k);
        float scale = p.scale * LOG2_E;
        staged[row * PITCH + k] =
            pack_halves((RELATIVE ? query + LOAD_FLOATS(content_bias, at) : query) * scale);
        if (RELATIVE)
            staged[POSITION_QUERIES_AT + row * PITCH + k] =
                pack_halves((query + LOAD_FLOATS(position_bias, at)) * scale);
    }
    barrier();
}

// ---- A tile of keys ----

void add_product(inout sum_tile product, uint queries_at, uint d)
{
    left_tile query;
    right_tile key;
    coopMatLoad(query, staged, queries_at + d * TILE_OCTETS, PITCH, BY_ROWS);
    coopMatLoad(key, staged, desk + d * TILE_OCTETS, PITCH, BY_COLUMNS);
    product = coopMatMulAdd(query, key, product);
}

sum_tile multiply_desk(uint queries_at)
{
    sum_tile product = sum_tile(0.0);
    UNROLL (d, AHEAD ? HEAD_TILES : 0)
        add_product(product, queries_at, d);
    ROLLED (uint d = 0; !AHEAD && d < HEAD_TILES; d++)
        add_product(product, queries_at, d);
    return product;
}

// Later queries are further from these keys than the first is, but no further than it was from the last ones.
// So each tile of terms serves twice.
sum_tile terms_of(uint first_key, bool refills)
{
    PUBLISH(next_distances, load_distance(first_key, pass))
    if (refills)
        fetch_distances(first_key + KEYS);
    return multiply_desk(POSITION_QUERIES_AT);
}

octet take_scores(uint first_key, bool refills)
{
    sum_tile near_terms;
    if (RELATIVE)
        near_terms = terms_of(first_key, refills);
    PUBLISH(next_keys, load_key(key_row(first_key + pass_key(pass)), pass))
    if (refills)
        fetch_keys();
    sum_tile scores = multiply_desk(0);
    share_desk();
    coopMatStore(scores, staged, desk, SCORE_PITCH, BY_ROWS);
    if (RELATIVE) {
        coopMatStore(near_terms, staged, desk + TILE_WORDS, SCORE_PITCH, BY_ROWS);
        coopMatStore(far_terms, staged, desk + 2 * TILE_WORDS, SCORE_PITCH, BY_ROWS);
        far_terms = near_terms;
    }
    share_desk();

    octet own = unpack_floats(staged[own_words()], staged[own_words() + 1]);
    UNROLL (i, 8) {
        uint key = LANE % TILE_OCTETS * 8 + i, term = 2 * KEYS - 1 + own_row() - key;
        if (RELATIVE)
            own[i / 4][i % 4] += uintBitsToFloat(staged[desk + own_row() * SCORE_PITCH + term / 4][term % 4]);
        if (first_key + key >= group.keys)
            own[i / 4][i % 4] = NO_SCORE;
    }
    return own;
}

void raise_peaks(float own_highest)
{
    share_desk();
    staged[desk + LANE] = uvec4(floatBitsToUint(own_highest));
    share_desk();
    float highest = peak;
    UNROLL (i, TILE_OCTETS)
        highest = max(highest, uintBitsToFloat(staged[desk + own_row() * TILE_OCTETS + i].x));
    float decay = weight_of(peak, highest);
    peak = highest;
    total *= decay;

    share_desk();
    UNROLL (part, 2)
        staged[own_words() + part] = uvec4(floatBitsToUint(decay));
    share_desk();
    sum_tile decays;
    coopMatLoad(decays, staged, desk, SCORE_PITCH, BY_ROWS);
    UNROLL (d, HEAD_TILES)
        sum[d] = sum[d] * decays;
}

left_tile weigh(octet scores)
{
    float highest = max_of(max(scores[0], scores[1]));
    if (subgroupAny(highest > peak + SLACK))
        raise_peaks(highest);
    octet weights = octet(exp2(scores[0] - peak), exp2(scores[1] - peak));
    total += sum_of(weights[0] + weights[1]);
    share_desk();
    staged[desk + own_row() * SCORE_PITCH + LANE % TILE_OCTETS] = pack_halves(weights);
    share_desk();
    left_tile tile;
    coopMatLoad(tile, staged, desk, SCORE_PITCH, BY_ROWS);
    return tile;
}

void attend(uint first_key, bool refills)
{
    left_tile weights = weigh(take_scores(first_key, refills));
    PUBLISH(next_values, load_value(key_row(first_key + pass_key(pass)), pass))
    if (refills) {
        fetch_values();
        look_up_rows(first_key + 2 * STRIDE);
    }
    UNROLL (d, HEAD_TILES) {
        right_tile value;
        coopMatLoad(value, staged, desk + d * TILE_OCTETS, PITCH, BY_ROWS);
        sum[d] = coopMatMulAdd(weights, value, sum[d]);
    }
}

// ---- Joining the subgroups ----

void write_octet(uint row, uint k, uint first_octet)
{
    float highest = NO_SCORE, joined_total = 0.0;
    UNROLL (i, DEEP)
        highest = max(highest, row_masses[i * LANES + row * TILE_OCTETS].x);
    octet joined = octet(0.0);
    UNROLL (i, DEEP) {
        uint lane = i * LANES + row * TILE_OCTETS, at = DESKS_AT + i * DESK + row * ROUND_PITCH + 2 * k;
        float weight = weight_of(row_masses[lane].x, highest);
        joined = add_scaled(joined, unpack_floats(staged[at], staged[at + 1]), weight);
        UNROLL (j, TILE_OCTETS)
            joined_total += weight * row_masses[lane + j].y;
    }
    leave_octet(first_query + row, first_octet + k, joined, highest, joined_total);
}

void join_subgroups()
{
    const uint ROUND_OCTETS = ROUND_TILES * TILE_OCTETS;
    row_masses[gl_SubgroupID * LANES + LANE] = vec2(peak, total);
    ROLLED (uint first_octet = 0; first_octet < HEAD_OCTETS; first_octet += ROUND_OCTETS) {
        barrier();
        UNROLL (d, HEAD_TILES)
            if (d / ROUND_TILES * ROUND_OCTETS == first_octet)
                coopMatStore(sum[d], staged, desk + d % ROUND_TILES * TILE_WORDS, ROUND_PITCH, BY_ROWS);
        barrier();
        ROLLED (uint item = THREAD; item < TILE_ROWS * ROUND_OCTETS; item += THREADS) {
            uint row = item / ROUND_OCTETS, k = item % ROUND_OCTETS;
            if (first_query + row < group.rows && first_octet + k < HEAD_OCTETS)
                write_octet(row, k, first_octet);
        }
    }
}

// True in the last of a group's workgroups to get here, which then sees the parts of all. Nobody waits.
bool arrives_last()
{
    const int STORAGE = gl_StorageSemanticsBuffer | gl_StorageSemanticsShared;
    controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, STORAGE, gl_SemanticsAcquireRelease);
    if (THREAD == 0) {
        uint at = gl_WorkGroupID.z / split_count() * gl_NumWorkGroups.y + gl_WorkGroupID.y;
        bool last = atomicAdd(arrivals[at], 1, gl_ScopeQueueFamily, STORAGE, gl_SemanticsAcquireRelease) ==
                    used_splits() - 1;
        if (last)
            arrivals[at] = 0;
        staged[0].x = uint(last);
    }
    controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, STORAGE, gl_SemanticsAcquireRelease);
    return staged[0].x != 0;
}

void main()
{
    uint first_key, end_key;
    first_query = gl_WorkGroupID.x * TILE_ROWS;
    if (!take_split(first_key, end_key) || first_query >= group.rows)
        return;
    uint run = RELATIVE ? DIVIDE_UP(end_key - first_key, DEEP * KEYS) * KEYS : KEYS;
    first_key += gl_SubgroupID * run;
    if (RELATIVE)
        end_key = min(first_key + run, end_key);
    desk = DESKS_AT + gl_SubgroupID * DESK;

    if (RELATIVE)
        fetch_distances(first_key - KEYS);
    look_up_rows(first_key);
    fetch_keys();
    fetch_values();
    look_up_rows(first_key + STRIDE);
    stage_queries();
    if (RELATIVE)
        far_terms = terms_of(first_key - KEYS, true);
    UNROLL (d, HEAD_TILES)
        sum[d] = sum_tile(0.0);
    ROLLED (uint key = first_key; key < end_key; key += STRIDE)
        attend(key, key + STRIDE < end_key);
    join_subgroups();
    if (split_count() > 1 && arrives_last())
        ROLLED (uint item = THREAD; item < group.rows * HEAD_OCTETS; item += THREADS)
            merge_octet(gl_WorkGroupID.z / split_count(), item / HEAD_OCTETS, item % HEAD_OCTETS);
}
