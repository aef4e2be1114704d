/* Codes what is best seen as bytes: names and messages, file data, and numbers that arithmetic cannot predict. */
#include "steps.h"

#define MATCH_LENGTH 3

/* The place in the text memory that followed the same bytes last time. */
typedef struct {
    uint16_t at;
    uint32_t length;
} match;

uint64_t mvc_code_word(coding *now, field f, uint64_t before, uint64_t bits) {
    uint32_t place = hash(now->stream->id, f.offset), above = f.size;
    uint64_t coded = 0;
    for (int shift = 8 * (f.size - 1); shift >= 0; shift -= 8) {
        uint32_t old = (uint32_t)(before >> shift) & 255, agrees = coded == before >> shift >> 8;
        question q;
        pose(&q, ASK_WORD, (f.kind == SETTING) * 16 + (f.kind == FLOAT) * 8 + shift / 8, 4);
        given(&q, hash(above, f.kind));
        given(&q, hash3((uint32_t)shift, f.kind, (uint32_t)coded & 255 ? 1 + ((coded & 255) == 255) : 0));
        given(&q, hash3(hash(place, old), agrees, (uint32_t)shift));
        given(&q, hash(above, f.kind == SETTING ? now->name : 0));
        if (f.kind == SETTING) {
            given(&q, hash(above, now->name_end));
            given(&q, hash(above, now->setting_type));
        }
        uint32_t byte = mvc_ask_symbol(&now->model->mix, &q, 8, (uint32_t)(bits >> shift) & 255);
        coded = coded << 8 | byte;
        above = hash(above, byte);
    }
    return coded;
}

static void remember(text_memory *memory, match *found, uint32_t latest, uint8_t byte) {
    found->length = found->length && memory->bytes[found->at] == byte ? found->length + 1 : 0;
    found->at = (uint16_t)((found->at + 1) % TEXT_MEMORY);
    memory->bytes[memory->at] = byte;
    memory->at = (uint16_t)((memory->at + 1) % TEXT_MEMORY);
    uint16_t *seen = &memory->index[hash(latest & ((1u << 8 * MATCH_LENGTH) - 1), 0) >> (32 - TEXT_INDEX_BITS)];
    if (!found->length && *seen) *found = (match){*seen, 1};
    *seen = memory->at;
}

static bool ends_word(uint8_t byte) { return byte == '_' || byte == ' '; }

static uint32_t last_word(const uint8_t *bytes, int size) {
    uint32_t word = 0;
    for (int i = 0; i < size && bytes[i]; i++) word = ends_word(bytes[i]) ? 0 : hash(word, bytes[i]);
    return word;
}

void mvc_code_text(coding *now, field f, uint8_t *bytes) {
    model *m = now->model;
    const uint8_t *old = now->stream->payload + f.offset;
    uint32_t place = hash(now->stream->id, f.offset), old_end = last_word(old, f.size);
    uint32_t latest = 0, word = 0, whole = 0;
    uint32_t departure = 0; /* once it differs from the old text: 4, and whether each of the last two bytes did */
    match found = {0};
    for (int i = 0; i < f.size; i++) {
        uint32_t expected = found.length ? 256u + m->text.bytes[found.at] : 0,
                 sure = (uint32_t)lesser(top_bit(found.length), 3);
        question q;
        pose(&q, ASK_TEXT, (f.kind == TEXT) * 16 + (departure ? 1 + (int)(departure & 1) : 0) * 4 + (int)sure, 4);
        given(&q, f.kind);
        given(&q, latest & 0xFF);
        given(&q, latest & 0xFFFF);
        given(&q, latest & 0xFFFFFF);
        given(&q, hash(expected, sure));
        given(&q, hash3(old[i], departure, f.kind));
        if (f.kind == TEXT) {
            given(&q, word);
            given(&q, hash3(word, old_end, !word && departure));
        } else {
            given(&q, hash(place, (uint32_t)i));
            given(&q, hash(latest, place));
        }
        uint8_t byte = bytes[i] = (uint8_t)mvc_ask_symbol(&m->mix, &q, 8, bytes[i]);

        bool starts_zeros = !byte && (i == 0 || latest & 0xFF);
        latest = latest << 8 | byte;
        if (departure || byte != old[i]) departure = 4 | (departure << 1 & 2) | (byte != old[i]);
        remember(&m->text, &found, latest, byte);
        if (byte) {
            word = ends_word(byte) ? 0 : hash(word, byte);
            whole = hash(whole, byte);
        }
        if (starts_zeros && mvc_ask_flag(&m->mix, ASK_TEXT_END, f.kind == TEXT, hash(place, (uint32_t)i), place, 0,
                                         all_zero(bytes + i, f.size - i)))
            break;
    }
    now->name = whole;
    now->name_end = word;
}
