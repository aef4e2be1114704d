/* Lays a model's tables out in the caller's memory. */
#include <string.h>

#include "model.h"
#include "prior.h"

// clang-format off
const capacity mvc_capacities[2][2] = {
    /*                 streams senders channels  pool journal successors recent   text number_pairs text_pairs */
    [MVC_DOWNLINK] = {{    104,     12,     216, 5632,   2048,      2048,  1536, 16384,        4288,      4608},
                      {     32,      2,      32, 1408,     64,       256,   280,   256,         384,        64}},
    [MVC_UPLINK] =   {{     28,      5,      36, 1408,    256,       256,   512,  1024,         768,       640},
                      {     16,      1,       6,  640,     16,        64,   280,    64,          96,        32}},
};
// clang-format on

typedef struct {
    uint8_t *memory;
    size_t used;
} region;

static void *take(region *from, size_t count, size_t size) {
    size_t at = from->used;
    from->used += (count * size + 7) & ~(size_t)7;
    return from->memory ? from->memory + at : NULL;
}

size_t mvc_model_start(void *memory, const capacity *size, range_coder *coder) {
    region rest = {memory, 0};
    model *m = take(&rest, 1, sizeof *m);
    stream *streams = take(&rest, size->streams, sizeof *streams);
    sender *senders = take(&rest, size->senders, sizeof *senders);
    uint16_t *pool = take(&rest, size->pool, sizeof *pool);
    uint8_t *successor = take(&rest, size->successors, 1), *recent = take(&rest, size->recent, 1);
    counter_table numbers = {take(&rest, size->number_pairs, 2 * sizeof(counter)), size->number_pairs};
    counter_table words = {take(&rest, size->text_pairs, 2 * sizeof(counter)), size->text_pairs};
    channels all = {.count = size->channels, .journal_size = size->journal};
    all.channel = take(&rest, size->channels, sizeof *all.channel);
    all.scratch = take(&rest, size->channels, sizeof *all.scratch);
    all.journal = take(&rest, size->journal, sizeof *all.journal);
    text_memory text = {.bytes = take(&rest, size->text, 1)};
    text.index = take(&rest, size->text / TEXT_PER_INDEX, sizeof *text.index);
    if (!m) return rest.used;

    m->size = size;
    m->mix.coder = coder;
    m->mix.numbers = numbers;
    m->mix.text = words;
    memcpy(m->mix.weights, mvc_prior.weights, sizeof mvc_prior.weights);
    m->streams = streams;
    m->senders = senders;
    m->pool = pool;
    m->successor = successor;
    m->recent.bytes = recent;
    m->channels = all;
    m->text = text;
    return rest.used;
}
