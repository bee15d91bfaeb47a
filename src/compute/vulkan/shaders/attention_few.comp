#version 450
// Attention for groups of up to ROWS queries, such as beams, which share one read of the keys and values.
// Of each block of THREADS keys, a thread scores one, and then weighs one octet of several values.
#include "splits.glsl"

BUFFER(BIND_PARTS, writeonly, vec4, parts);

const uint TEAMS = THREADS / HEAD_OCTETS; // each spans a whole value
const uint TEAM_KEYS = DIVIDE_UP(THREADS, TEAMS);

shared vec4 staged_queries[ROWS][2 * HEAD_OCTETS];
shared vec4 team_sums[2 * THREADS];
shared float scores[ROWS][THREADS]; // then weights; in the end, sums of values
shared float peaks[ROWS][16];
shared float team_totals[ROWS][TEAMS];

float peak[ROWS], total[ROWS];
octet sum[ROWS];

#define EACH_ROW(row) UNROLL(row, ROWS) if (row < group.rows)

// Turns this thread's scores into weights in `scores`, and brings the sums so far to the new peaks.
void weigh(float score[ROWS], bool present)
{
    EACH_ROW(row) scores[row][THREAD] = score[row];
    barrier();
    if (THREAD / 16 < group.rows) {
        float highest = LOWEST;
        UNROLL(i, THREADS / 16) highest = max(highest, scores[THREAD / 16][THREAD % 16 + 16 * i]);
        peaks[THREAD / 16][THREAD % 16] = highest;
    }
    barrier();
    EACH_ROW(row) {
        float highest = peak[row];
        UNROLL(i, 16) highest = max(highest, peaks[row][i]);
        float decay = weight_of(peak[row], highest);
        sum[row] *= decay;
        total[row] *= decay;
        peak[row] = highest;
        scores[row][THREAD] = present ? weight_of(score[row], highest) : 0.0;
    }
    barrier();
}

void attend(uint first_key)
{
    uint team = THREAD / HEAD_OCTETS, own_key = key_row(first_key + THREAD);
    packed_octet key[HEAD_OCTETS], value[TEAM_KEYS];
    UNROLL(k, HEAD_OCTETS) key[k] = fetch_key(own_key, k);
    UNROLL(i, TEAM_KEYS) value[i] = fetch_value(key_row(first_key + team + i * TEAMS), THREAD % HEAD_OCTETS);

    barrier();
    float score[ROWS];
    UNROLL(row, ROWS) score[row] = 0.0;
    UNROLL(k, HEAD_OCTETS) {
        octet x = unpack(key[k]);
        EACH_ROW(row) score[row] = add_dot(score[row], x, octet(staged_queries[row][2 * k], staged_queries[row][2 * k + 1]));
    }
    weigh(score, first_key + THREAD < group.keys);

    UNROLL(i, TEAM_KEYS) if (team + i * TEAMS < THREADS) {
        octet x = unpack(value[i]);
        EACH_ROW(row) {
            float weight = scores[row][team + i * TEAMS];
            sum[row] = add_scaled(sum[row], x, weight);
            total[row] += weight;
        }
    }
}

void join_teams()
{
    EACH_ROW(row) {
        barrier();
        UNROLL(part, 2) team_sums[2 * THREAD + part] = sum[row][part];
        if (THREAD % HEAD_OCTETS == 0 && THREAD / HEAD_OCTETS < TEAMS)
            team_totals[row][THREAD / HEAD_OCTETS] = total[row];
        barrier();
        if (THREAD < HEAD_SIZE) {
            float joined = 0.0;
            UNROLL(team, TEAMS) joined += team_sums[team * 2 * HEAD_OCTETS + THREAD / 4][THREAD % 4];
            scores[row][THREAD] = joined;
        }
    }
    barrier();
}

void write_octet(uint row, uint k, bool whole)
{
    octet joined;
    float joined_total = 0.0, row_peak = 0.0;
    UNROLL(i, 8) joined[i / 4][i % 4] = scores[row][8 * k + i];
    UNROLL(team, TEAMS) joined_total += team_totals[row][team];
    if (whole) {
        STORE(p.target, target, head_at(p.target, row) + k, joined / joined_total)
        return;
    }
    uint at = part_at(gl_WorkGroupID.x, row);
    UNROLL(part, 2) parts[at + 2 * k + part] = joined[part];
    UNROLL(i, ROWS) if (i == row) row_peak = peak[i];
    if (k == 0)
        parts[at + PART_WORDS - 1] = vec4(row_peak, joined_total, 0.0, 0.0);
}

void main()
{
    uint splits = split_count();
    if (!take_group(gl_WorkGroupID.x / splits))
        return;
    uint first_key = gl_WorkGroupID.x % splits * keys_per_split();
    uint end_key = min(first_key + keys_per_split(), group.keys);
    if (first_key >= end_key)
        return;

    uint own_row = THREAD / HEAD_OCTETS, own_octet = THREAD % HEAD_OCTETS;
    if (own_row < group.rows) {
        octet query = load_query(own_row, own_octet) * (p.scale * LOG2_E);
        UNROLL(part, 2) staged_queries[own_row][2 * own_octet + part] = query[part];
    }
    UNROLL(row, ROWS) {
        peak[row] = LOWEST;
        total[row] = 0.0;
        sum[row] = octet(0.0);
    }
    [[dont_unroll]] for (uint key = first_key; key < end_key; key += THREADS)
        attend(key);
    join_teams();
    if (own_row < group.rows)
        write_octet(own_row, own_octet, splits == 1);
}
