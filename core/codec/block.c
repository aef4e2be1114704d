/* Blocks. The first byte tells the two kinds apart, and each ends with a check of its frames and labels.
 *
 *   coded    range-coded data, first byte below FC                       | check (2)
 *   stored   for each frame: [FC, its label] and the frame, as it is     | check (2)
 */
#include <string.h>

#include "mavsec_codec.h"
#include "model.h"

#define CHECK_SIZE 2
#define LABELLED RANGE_FIRST_UNUSED
#define LEAST_CHANCE 64

/* These chances are fixed, so that a secret frame meets nothing that was learned. */
#define CHANCE_OF_END (CERTAIN / 256)  /* so small that saying it always lengthens the data */
#define CHANCE_OF_PLAIN (CERTAIN / 96) /* so large that a plain frame costs no more than its size */
#define CHANCE_OF_LABEL (CERTAIN / 8)

struct mvc_codec {
    range_coder coder; /* a stored block uses only its buffer and its place there */
    bool compressed, ended, malformed;
    int count;
    uint32_t check;
    size_t size_before; /* of the coded data, had it ended before the last frame; 0 before the first */
    uint8_t outsider_history;
    uint16_t outsider_chance[16]; /* by the last four answers */
    model *own, *outsiders;
};

#define HEAD ((sizeof(mvc_codec) + 7) & ~(size_t)7)

size_t mvc_memory(mvc_direction direction) {
    const capacity *sizes = mvc_capacities[direction];
    return HEAD + mvc_model_start(NULL, &sizes[0], NULL) + mvc_model_start(NULL, &sizes[1], NULL);
}

mvc_codec *mvc_start(void *memory, mvc_direction direction) {
    mvc_codec *codec = memset(memory, 0, mvc_memory(direction));
    uint8_t *own = (uint8_t *)memory + HEAD;
    uint8_t *outsiders = own + mvc_model_start(own, &mvc_capacities[direction][0], &codec->coder);
    mvc_model_start(outsiders, &mvc_capacities[direction][1], &codec->coder);
    codec->own = (void *)own;
    codec->outsiders = (void *)outsiders;
    return codec;
}

static void open_block(mvc_codec *codec, bool compressed) {
    codec->compressed = compressed;
    codec->ended = codec->malformed = false;
    codec->count = 0;
    codec->check = MVC_VERSION;
    codec->size_before = 0;
}

/* The check is no CRC, which would share factors with the frames' own. */
static void count_frame(mvc_codec *codec, const uint8_t *bytes, size_t size, mvc_label label) {
    uint32_t check = hash3(codec->check, (uint32_t)label.number, (uint32_t)label.stamp);
    for (; size >= 4; bytes += 4, size -= 4) check = hash(check, (uint32_t)load(bytes, 4));
    codec->check = hash(check, (uint32_t)load(bytes, (int)size));
    codec->count++;
}

static bool labelled(mvc_label label) { return label.number || label.stamp; }

static uint8_t code_byte(mvc_codec *codec, uint8_t byte) {
    range_coder *coder = &codec->coder;
    if (codec->compressed) return (uint8_t)mvc_range_bits(coder, 8, byte);
    size_t at = coder->at++;
    if (coder->decoding) return at < coder->size ? coder->in[at] : 0;
    if (at < coder->size) coder->out[at] = byte;
    return byte;
}

/* Seven bits to a byte, the lowest first, of which the very first is the sign. */
static int32_t code_plain_step(mvc_codec *codec, int32_t step) {
    uint32_t rest = folded(step), coded = 0;
    for (int shift = 0; shift < 32; shift += 7, rest >>= 7) {
        uint8_t byte = code_byte(codec, (uint8_t)(rest > 127 ? rest | 128 : rest));
        coded |= (byte & 127u) << shift;
        if (byte < 128) break;
    }
    return unfolded(coded);
}

static void code_plain_label(mvc_codec *codec, mvc_label *label) {
    label->number = code_plain_step(codec, label->number);
    label->stamp = code_plain_step(codec, label->stamp);
}

/* A frame of a coded block that is a secret, or that its model would have made larger. */
static size_t code_plain(mvc_codec *codec, uint8_t bytes[MAX_FRAME], mvc_label *label) {
    if (mvc_range_bit(&codec->coder, CHANCE_OF_LABEL, labelled(*label))) code_plain_label(codec, label);
    bytes[0] = mvc_range_bits(&codec->coder, 1, bytes[0] == MAVLINK_V2) ? MAVLINK_V2 : MAVLINK_V1;
    size_t size = MAVLINK_SIZED_BY;
    for (size_t i = 1; i < size; i++) {
        bytes[i] = code_byte(codec, bytes[i]);
        if (i == MAVLINK_SIZED_BY - 1) size = mavlink_claimed_size(bytes);
    }
    return size;
}

static size_t code_modelled(mvc_codec *codec, uint8_t bytes[MAX_FRAME], size_t size, mvc_label *label, bool outsider) {
    uint16_t *chance = &codec->outsider_chance[codec->outsider_history & 15];
    outsider = mvc_range_bit(&codec->coder, *chance + LEAST_CHANCE, outsider);
    *chance = (uint16_t)(*chance + ((outsider ? CERTAIN - 2 * LEAST_CHANCE : 0) - *chance) / 16);
    codec->outsider_history = (uint8_t)(codec->outsider_history << 1 | outsider);
    return mvc_code_frame(outsider ? codec->outsiders : codec->own, bytes, size, label);
}

void mvc_encode(mvc_codec *codec, uint8_t *block, size_t room, bool compress) {
    open_block(codec, compress);
    mvc_range_encode(&codec->coder, block, room);
}

static void put_stored(mvc_codec *codec, const uint8_t *bytes, size_t size, mvc_label label) {
    range_coder *coder = &codec->coder;
    if (labelled(label)) {
        code_byte(codec, LABELLED);
        code_plain_label(codec, &label);
    }
    if (coder->at + size <= coder->size) memcpy(coder->out + coder->at, bytes, size);
    coder->at += size;
}

static void put_coded(mvc_codec *codec, const uint8_t *whole, size_t size, mvc_label label) {
    range_coder *coder = &codec->coder;
    uint8_t bytes[MAX_FRAME];
    memcpy(bytes, whole, size);
    if (codec->count) {
        codec->size_before = range_size(coder);
        mvc_range_bit(coder, CHANCE_OF_END, false);
    }
    handling kind = mvc_handling(bytes);
    if (kind != SECRET) {
        range_mark mark = mvc_range_mark(coder);
        mvc_range_bit(coder, CHANCE_OF_PLAIN, false);
        code_modelled(codec, bytes, size, &label, kind == OUTSIDER);
        if (mvc_range_spent(coder) - mvc_range_spent(&mark.coder) < size * 8 * OCTAVE - OCTAVE / 8) return;
        mvc_range_rewind(coder, &mark);
    }
    mvc_range_bit(coder, CHANCE_OF_PLAIN, true);
    code_plain(codec, bytes, &label);
}

int32_t mvc_put(mvc_codec *codec, const uint8_t *bytes, size_t size, mvc_label label) {
    if (!size || mavlink_size(bytes, size) != size) return MVC_NOT_A_FRAME;
    if (codec->count == MVC_MAX_FRAMES) return MVC_BLOCK_FULL;
    uint32_t before = mvc_range_spent(&codec->coder);
    if (codec->compressed)
        put_coded(codec, bytes, size, label);
    else
        put_stored(codec, bytes, size, label);
    count_frame(codec, bytes, size, label);
    return (int32_t)(mvc_range_spent(&codec->coder) - before);
}

/* A decoder stops after the first frame that takes it to the data's last byte. If that is not the last frame, the
 * data must grow by saying where it ends. */
static bool must_say_end(const mvc_codec *codec) { return range_size(&codec->coder) == codec->size_before; }

size_t mvc_size(const mvc_codec *codec) {
    if (!codec->count) return 0;
    return (codec->compressed ? range_size(&codec->coder) + must_say_end(codec) : codec->coder.at) + CHECK_SIZE;
}

size_t mvc_finish(mvc_codec *codec) {
    range_coder *coder = &codec->coder;
    size_t size = mvc_size(codec);
    if (!size || size > coder->size) return 0;
    if (codec->compressed) {
        if (must_say_end(codec)) mvc_range_bit(coder, CHANCE_OF_END, true);
        mvc_range_finish(coder);
    }
    store(coder->out + size - CHECK_SIZE, CHECK_SIZE, codec->check >> 16);
    codec->count = 0;
    return size;
}

void mvc_decode(mvc_codec *codec, const uint8_t *block, size_t size) {
    bool empty = size <= CHECK_SIZE;
    open_block(codec, !empty && block[0] < LABELLED);
    mvc_range_decode(&codec->coder, block, empty ? 0 : size - CHECK_SIZE);
    if (!codec->compressed) codec->coder.at = 0;
    codec->ended = codec->malformed = empty;
}

static size_t get_stored(mvc_codec *codec, uint8_t bytes[MAX_FRAME], mvc_label *label) {
    range_coder *coder = &codec->coder;
    if (coder->in[coder->at] == LABELLED) {
        coder->at++;
        code_plain_label(codec, label);
    }
    size_t size = coder->at < coder->size ? mavlink_size(coder->in + coder->at, coder->size - coder->at) : 0;
    if (size) memcpy(bytes, coder->in + coder->at, size);
    coder->at += size;
    codec->ended = !size || coder->at == coder->size;
    codec->malformed = !size;
    return size;
}

/* The encoder's model learned a frame before it proved too costly, so this one codes it too, to nowhere, from the
 * `range` that the encoder had. */
static void keep_step(mvc_codec *codec, uint32_t range, uint8_t bytes[MAX_FRAME], size_t size, mvc_label label) {
    handling kind = mvc_handling(bytes);
    if (kind == SECRET) return;
    range_coder reading = codec->coder;
    mvc_range_encode(&codec->coder, NULL, 0);
    codec->coder.range = range;
    mvc_range_bit(&codec->coder, CHANCE_OF_PLAIN, false);
    code_modelled(codec, bytes, size, &label, kind == OUTSIDER);
    codec->coder = reading;
}

static size_t get_coded(mvc_codec *codec, uint8_t bytes[MAX_FRAME], mvc_label *label) {
    range_coder *coder = &codec->coder;
    uint32_t range = coder->range;
    size_t size;
    if (mvc_range_bit(coder, CHANCE_OF_PLAIN, false)) {
        memset(bytes, 0, MAX_FRAME);
        size = code_plain(codec, bytes, label);
        keep_step(codec, range, bytes, size, *label);
    } else {
        size = code_modelled(codec, bytes, 0, label, false);
    }
    codec->ended = range_size(coder) >= coder->size || mvc_range_bit(coder, CHANCE_OF_END, false);
    codec->malformed = codec->ended && range_size(coder) != coder->size;
    return size;
}

size_t mvc_get(uint8_t bytes[MAX_FRAME], mvc_label *label, mvc_codec *codec) {
    *label = (mvc_label){0};
    if (codec->ended || codec->count == MVC_MAX_FRAMES) return 0;
    size_t size = codec->compressed ? get_coded(codec, bytes, label) : get_stored(codec, bytes, label);
    count_frame(codec, bytes, size, *label);
    return size;
}

bool mvc_intact(const mvc_codec *codec) {
    const range_coder *coder = &codec->coder;
    return codec->ended && !codec->malformed && load(coder->in + coder->size, CHECK_SIZE) == codec->check >> 16;
}
