#version 450
// Attention for groups of up to ROWS queries, such as beams, which share one read of the keys and values.
// A block has THREADS keys. A thread holds one whole key, and one octet each of several values.
#define PARTS_ACCESS
#include "splits.glsl"

const uint TEAMS = THREADS / HEAD_OCTETS; // each spans a whole value
const uint TEAM_KEYS = DIVIDE_UP(THREADS, TEAMS);
const uint ROW_THREADS = THREADS / FEW_ROWS; // that share the softmax of a row

shared octet staged_queries[ROWS][HEAD_OCTETS];
shared vec4 team_sums[2 * THREADS];
shared float scores[ROWS][THREADS];     // then weights; in the end, sums of values
shared float shares[ROWS][ROW_THREADS]; // of a row's peak; in the end, of its total weight
shared float per_row[ROWS];             // the decay of the sums so far; in the end, the peak

float peak = LOWEST, total = 0.0; // of row THREAD / ROW_THREADS; the total is this thread's share
float sum[ROWS];                  // element THREAD of each row

#define EACH_ROW(row) ROLLED (uint row = 0; row < min(group.rows, ROWS); row++)

void score_key(packed_octet key[HEAD_OCTETS])
{
    octet x[HEAD_OCTETS];
    UNROLL (k, HEAD_OCTETS)
        x[k] = unpack(key[k]);
    EACH_ROW (row) {
        vec2 score = vec2(0.0); // two chains of additions hide each other's latency
        UNROLL (k, HEAD_OCTETS)
            score[k % 2] = add_dot(score[k % 2], x[k], staged_queries[row][k]);
        scores[row][THREAD] = score.x + score.y;
    }
}

void turn_scores_into_weights(uint real_keys)
{
    uint row = THREAD / ROW_THREADS, share = THREAD % ROW_THREADS;
    float highest = peak;
    if (row < group.rows) {
        UNROLL (i, THREADS / ROW_THREADS)
            highest = max(highest, scores[row][share + i * ROW_THREADS]);
        shares[row][share] = highest;
    }
    barrier();
    if (row >= group.rows)
        return;
    for (uint i = 0; i < ROW_THREADS; i++)
        highest = max(highest, shares[row][i]);
    float decay = weight_of(peak, highest);
    peak = highest;
    total *= decay;
    if (share == 0)
        per_row[row] = decay;
    UNROLL (i, THREADS / ROW_THREADS) {
        uint key = share + i * ROW_THREADS;
        float weight = key < real_keys ? weight_of(scores[row][key], peak) : 0.0;
        scores[row][key] = weight;
        total += weight;
    }
}

void weigh_values(packed_octet value[TEAM_KEYS])
{
    uint team = THREAD / HEAD_OCTETS;
    octet x[TEAM_KEYS];
    UNROLL (i, TEAM_KEYS)
        x[i] = unpack(value[i]);
    EACH_ROW (row) {
        barrier();
        octet own = octet(0.0);
        UNROLL (i, TEAM_KEYS)
            if (TEAMS * TEAM_KEYS == THREADS || team + i * TEAMS < THREADS)
                own = add_scaled(own, x[i], scores[row][min(team + i * TEAMS, THREADS - 1)]);
        UNROLL (part, 2)
            team_sums[2 * THREAD + part] = own[part];
        barrier();
        if (THREAD < HEAD_SIZE) {
            float joined = 0.0, decay = per_row[row];
            for (uint i = 0; i < TEAMS; i++)
                joined += team_sums[i * 2 * HEAD_OCTETS + THREAD / 4][THREAD % 4];
            UNROLL (i, ROWS)
                sum[i] = i == row ? sum[i] * decay + joined : sum[i];
        }
    }
}

void attend(uint first_key)
{
    uint own_key = key_row(first_key + THREAD);
    packed_octet key[HEAD_OCTETS], value[TEAM_KEYS];
    UNROLL (k, HEAD_OCTETS)
        key[k] = fetch_key(own_key, k);
    UNROLL (i, TEAM_KEYS)
        value[i] = fetch_value(key_row(first_key + THREAD / HEAD_OCTETS + i * TEAMS), THREAD % HEAD_OCTETS);
    barrier();
    score_key(key);
    barrier();
    turn_scores_into_weights(group.keys - first_key);
    weigh_values(value);
}

void write_octet(uint row, uint k)
{
    octet joined;
    float joined_total = 0.0;
    UNROLL (i, 8)
        joined[i / 4][i % 4] = scores[row][8 * k + i];
    for (uint i = 0; i < ROW_THREADS; i++)
        joined_total += shares[row][i];
    leave_octet(row, k, joined, per_row[row], joined_total);
}

void main()
{
    uint first_key, end_key;
    if (!take_split(first_key, end_key))
        return;

    uint own_row = THREAD / HEAD_OCTETS, own_octet = THREAD % HEAD_OCTETS;
    if (own_row < group.rows)
        staged_queries[own_row][own_octet] = load_query(own_row, own_octet) * (p.scale * LOG2_E);
    UNROLL (row, ROWS)
        sum[row] = 0.0;
    ROLLED (uint key = first_key; key < end_key; key += THREADS)
        attend(key);

    barrier();
    UNROLL (row, ROWS)
        scores[row][THREAD] = sum[row];
    if (THREAD / ROW_THREADS < group.rows) {
        shares[THREAD / ROW_THREADS][THREAD % ROW_THREADS] = total;
        if (THREAD % ROW_THREADS == 0)
            per_row[THREAD / ROW_THREADS] = peak;
    }
    barrier();
    if (own_row < group.rows)
        write_octet(own_row, own_octet);
}
