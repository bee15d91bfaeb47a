/* Counts the arithmetic and the reading that ops cannot avoid. floor.c turns that into time. */
#include "compute/cpu/state.h"

static void count_product(steno_cpu *cpu, const steno_cpu_product *product, double terms)
{
    for (int format = 0; format < STENO_CPU_FORMATS; format++)
        if (product == steno_cpu_product_of(&cpu->kernels, format))
            cpu->effort.operations[format] += 2 * terms;
}

static void count_attention(steno_cpu *cpu, const steno_attention_op *op, int count)
{
    const steno_group *groups = steno_cpu_bytes(op->groups.table);
    const size_t element =
        op->store ? (size_t)cpu->head.store_element_size : steno_element_size(op->keys.buffer->type);
    double terms = 0;
    for (int i = 0; i < count; i++) {
        const double values = (double)groups[i].keys * op->queries.columns;
        terms += values * groups[i].rows;
        if (op->store || op->groups.max_rows < groups[i].keys) /* others were written a moment ago */
            cpu->effort.bytes += 2 * values * (double)element;
    }
    count_product(cpu, cpu->product, op->relative.table.buffer ? 2 * terms : terms);
    count_product(cpu, cpu->value_product, terms);
}

void steno_cpu_count_effort(steno_cpu *cpu, const steno_op *op, int count)
{
    if (op->kind == STENO_OP_ATTENTION)
        count_attention(cpu, &op->attention, count);
    if (op->kind != STENO_OP_LINEAR)
        return;
    const steno_cpu_matrix *matrix = (const steno_cpu_matrix *)op->linear.weights;
    count_product(cpu, matrix->product, (double)count * matrix->head.inputs * matrix->head.outputs);
    cpu->effort.bytes += (double)steno_cpu_matrix_bytes(matrix);
}

void steno_cpu_collect_effort(steno_backend *backend, double share, steno_cpu_effort *sum)
{
    if (backend->table != &steno_cpu_table)
        return;
    steno_cpu_effort *effort = &((steno_cpu *)backend)->effort;
    if (sum) {
        for (int format = 0; format < STENO_CPU_FORMATS; format++)
            sum->operations[format] += share * effort->operations[format];
        sum->bytes += share * effort->bytes;
    }
    *effort = (steno_cpu_effort){0};
}
