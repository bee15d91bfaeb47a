/* Every way to cut a run has a cost, the sum of its cues' costs, and dynamic programming finds the least.
 * The numbers only matter against each other: one more cue costs 3. */
#include "output/layout.h"

#include <math.h>

static const double cost_of_cue = 3;
/* Between cues. Between lines a break costs `line_share` of it. */
static const double cost_of_break[BREAK_KINDS] = {
    [BREAK_SENTENCE] = 0, [BREAK_CLAUSE] = 3,       [BREAK_PAUSE] = 5,      [BREAK_LINK] = 7,
    [BREAK_PHRASE] = 10,  [BREAK_WORD] = 16,        [BREAK_CHARACTER] = 20, [BREAK_BOND] = 26,
    [BREAK_FORCED] = 80,  [BREAK_FORBIDDEN] = 1000,
};
static const double line_share = 0.5;
/* Of a line that is a whole line's width away from the mean. */
static const double cost_of_imbalance = 60;
/* Of a sentence that ends inside a cue, and of each second of a pause there. */
static const double cost_of_inner_sentence = 5, cost_of_inner_pause = 8;
/* Of a cue that holds next to nothing, that is gone at once, or that is full. */
static const double cost_of_scrap = 12, cost_of_flash = 6, cost_of_fullness = 3;

static double square(double value)
{
    return value * value;
}

/* Columns that a piece adds to a line that has begun. */
static int advance(const output_piece *piece)
{
    return piece->has_space + piece->width;
}

/* Fills lines from the end. `earliest[n]` is the first piece from which the rest fits in `n` lines. Gives the
 * lines needed. */
static size_t count_lines(size_t *earliest, const output_piece *pieces, size_t count,
                          const output_cue_limits *limits)
{
    size_t lines = 0;
    earliest[0] = count;
    for (size_t first = count; first > 0;) {
        int width = pieces[--first].width;
        for (; first > 0; first--) {
            width += pieces[first].has_space + pieces[first - 1].width;
            if (width + (first == 1 ? limits->label_width : 0) > limits->line_width)
                break;
        }
        earliest[++lines] = first;
    }
    return lines;
}

typedef struct line_division {
    size_t count;
    double cost;
    int width; /* of the text as one line */
} line_division;

/* Takes the best end for each line in turn, which for two lines is the best of all. */
static line_division divide_lines(size_t *ends, const output_piece *pieces, size_t count,
                                  const output_cue_limits *limits)
{
    size_t earliest[OUTPUT_MAX_CUE_PIECES + 1];
    line_division division = {count_lines(earliest, pieces, count, limits), .width = -pieces[0].has_space};
    for (size_t i = 0; i < count; i++)
        division.width += advance(&pieces[i]);

    int rest = limits->label_width + division.width;
    for (size_t line = 0, first = 0; line + 1 < division.count; first = ends[line++]) {
        const size_t lines_after = division.count - line - 1;
        const double mean = (double)rest / (double)(lines_after + 1);
        double least = INFINITY;
        int width = (line == 0 ? limits->label_width : 0) + pieces[first].width, taken = 0;
        ends[line] = first + 1;
        for (size_t end = first + 1; end + lines_after <= count; width += advance(&pieces[end++])) {
            if (width > limits->line_width && end > first + 1)
                break;
            const bool is_orphan = end == first + 1 || end + 1 == count;
            const double cost = line_share * cost_of_break[pieces[end].before] + is_orphan +
                                cost_of_imbalance * square((width - mean) / limits->line_width);
            if (end >= earliest[lines_after] && cost < least) {
                least = cost;
                ends[line] = end;
                taken = width + pieces[end].has_space;
            }
        }
        division.cost += least;
        rest -= taken;
    }
    ends[division.count - 1] = count;
    return division;
}

size_t output_divide_lines(size_t *ends, const output_piece *pieces, size_t count,
                           const output_cue_limits *limits)
{
    return divide_lines(ends, pieces, count, limits).count;
}

/* Without the break after it. Negative if it exceeds the limits; a single piece never does. */
static double cue_cost(const output_piece *pieces, size_t count, const output_cue_limits *limits)
{
    size_t ends[OUTPUT_MAX_CUE_PIECES];
    const int64_t duration = pieces[count - 1].end - pieces[0].start;
    if (count > 1 && duration > limits->duration)
        return -1;
    const line_division lines = divide_lines(ends, pieces, count, limits);
    if (lines.count > (size_t)limits->line_count)
        return -1;

    const double capacity = (double)limits->line_width * limits->line_count;
    double cost = cost_of_cue + lines.cost + cost_of_fullness * square(lines.width / capacity);
    cost += cost_of_scrap * fmax(1 - lines.width / fmin(capacity / 2, 20), 0);
    cost += cost_of_flash * fmax(1 - (double)duration / 1000, 0);
    for (size_t i = 1; i < count; i++) {
        cost += pieces[i].before == BREAK_SENTENCE ? cost_of_inner_sentence : 0;
        cost += cost_of_inner_pause * fmin((double)pieces[i].pause / 1000, 1);
    }
    return cost;
}

size_t output_divide_cues(size_t *ends, const output_piece *pieces, size_t count,
                          const output_cue_limits *limits)
{
    /* For the pieces from each index on: their least cost, and where their first cue then ends. */
    double least[OUTPUT_MAX_RUN_PIECES + 1];
    size_t cue_end[OUTPUT_MAX_RUN_PIECES];
    least[count] = 0;
    for (size_t first = count; first-- > 0;) {
        least[first] = INFINITY;
        cue_end[first] = first + 1;
        for (size_t end = first + 1; end <= count && end - first <= OUTPUT_MAX_CUE_PIECES; end++) {
            const double own = cue_cost(pieces + first, end - first, limits);
            if (own < 0)
                break;
            const double cost = own + (end < count ? cost_of_break[pieces[end].before] : 0) + least[end];
            if (cost < least[first]) {
                least[first] = cost;
                cue_end[first] = end;
            }
        }
    }
    size_t cues = 0;
    for (size_t first = 0; first < count; first = cue_end[first])
        ends[cues++] = cue_end[first];
    return cues;
}
