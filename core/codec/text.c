/* Codes what is best seen as bytes: names, messages and file data. Each byte is first offered two guesses: what
 * followed in the most similar earlier text, and what the field held there before. */
#include <string.h>

#include "steps.h"

#define MATCH_LENGTH 3
#define MOST_STRAYS 2
#define GUESSES 2
#define NO_GUESS 256

/* The text so far. */
typedef struct {
    bool words;             /* it is text, and not bytes of any kind */
    uint32_t latest;        /* bytes, the newest lowest */
    uint32_t word, old_end; /* hashes of the present word, and of the old text's last */
    uint32_t departure;     /* once it differs from the old text: 4, and whether each of the last two bytes did */
} passage;

static bool ends_word(uint8_t byte) { return byte == '_' || byte == ' '; }
static bool is_digit(uint32_t byte) { return byte >= '0' && byte <= '9'; }

static uint32_t last_word(const uint8_t *bytes, int size) {
    uint32_t word = 0;
    for (int i = 0; i < size && bytes[i]; i++) word = ends_word(bytes[i]) ? 0 : hash(word, bytes[i]);
    return word;
}

/* A match outlives a miss, as of a number in a name, until another is found. */
static void remember(model *m, uint32_t latest) {
    text_memory *t = &m->text;
    uint16_t mask = (uint16_t)(m->size->text - 1);
    bool hit = t->match && t->bytes[t->match] == (uint8_t)latest;
    bool astray = !hit && !(is_digit(latest & 255) && is_digit(t->bytes[t->match]));
    t->match_history = (uint8_t)(t->match_history << 1 | hit);
    if (t->match) t->match = (t->match + 1) & mask;
    t->bytes[t->at] = (uint8_t)latest;
    t->at = (t->at + 1) & mask;
    t->strays = (uint8_t)(astray ? t->strays + (t->strays < 8) : t->strays - (t->strays && hit));
    uint16_t *seen =
        &t->index[share_of(hash(latest & ((1u << 8 * MATCH_LENGTH) - 1), 0), m->size->text / TEXT_PER_INDEX)];
    bool found = *seen && t->bytes[(*seen - 1) & mask] == (uint8_t)latest &&
                 t->bytes[(*seen - 2) & mask] == (uint8_t)(latest >> 8);
    if (found && *seen != t->match && (t->strays || !t->match)) {
        t->match = *seen;
        t->match_history = t->strays = 0;
    } else if (t->strays > MOST_STRAYS) {
        t->match = 0;
    }
    *seen = t->at;
}

static bool offer(model *m, const passage *p, int turn, bool matched, uint32_t guess, uint32_t other, bool taken) {
    const text_memory *t = &m->text;
    uint32_t agreement = other == NO_GUESS ? 0 : other == guess ? 1 : 2 + is_digit(other);
    question q;
    pose(&q, ASK_GUESS, p->words * 4 + turn * 2 + matched);
    uint32_t state = hash3((uint32_t)q.variant * 4 + agreement, p->departure, t->strays);
    given(&q, hash3(state, t->match_history & 7, is_digit(guess) + 2u * ends_word((uint8_t)p->latest)));
    given(&q, hash3(guess, p->latest & 0xFF, (uint32_t)turn));
    given(&q, hash(guess, p->words ? p->word : p->latest & 0xFFFF));
    given(&q, p->words ? hash3(p->word, p->old_end, guess * 8 + p->departure) : hash(state, t->match_history));
    if (p->words) given(&q, hash(guess, p->latest & 0xFFFFFF));
    return mvc_ask(&m->mix, &q, taken);
}

/* Codes a byte that was not guessed. Most text is in the block of 32 that has the capitals. */
static uint8_t spell(model *m, const passage *p, uint32_t refused, uint8_t old, uint8_t byte) {
    question q;
    pose(&q, ASK_TEXT, 2 * p->words);
    given(&q, p->words);
    given(&q, p->latest & 0xFF);
    given(&q, p->latest & 0xFFFF);
    given(&q, refused);
    if (p->words) {
        given(&q, hash(old, p->departure));
        given(&q, p->word);
        given(&q, hash3(p->word, p->old_end, !p->word && p->departure));
    }
    uint32_t block = 'A' >> 5;
    if (!p->words || !mvc_ask(&m->mix, &q, byte >> 5 == block)) block = mvc_ask_symbol(&m->mix, &q, 3, byte >> 5);
    q.variant++;
    for (int i = 0; i < q.contexts; i++) q.context[i] += (block + 1) * 32 * SPREAD;
    return (uint8_t)(block << 5 | mvc_ask_symbol(&m->mix, &q, 5, byte & 31u));
}

static uint8_t code_byte(model *m, const passage *p, uint8_t old, uint8_t byte) {
    const text_memory *t = &m->text;
    uint32_t matched = t->match ? t->bytes[t->match] : NO_GUESS, kept = p->departure & 1 ? NO_GUESS : old;
    bool match_first = matched != NO_GUESS && (kept == NO_GUESS || (!t->strays && !is_digit(matched)));
    const uint32_t guess[GUESSES] = {match_first ? matched : kept, match_first ? kept : matched};
    for (int turn = 0; turn < GUESSES && guess[turn] != NO_GUESS && !(turn && guess[0] == guess[1]); turn++)
        if (offer(m, p, turn, match_first == !turn, guess[turn], guess[!turn], byte == guess[turn]))
            return (uint8_t)guess[turn];
    return spell(m, p, guess[0], old, byte);
}

void mvc_code_text(coding *now, field f, uint8_t *bytes) {
    model *m = now->model;
    const uint8_t *old = now->old + f.offset;
    uint32_t place = place_of(now, f), whole = 0;
    passage p = {.words = f.kind == TEXT, .old_end = last_word(old, f.size)};
    for (int i = 0; i < f.size; i++) {
        uint8_t byte = bytes[i] = code_byte(m, &p, old[i], bytes[i]);
        bool starts_zeros = !byte && (i == 0 || p.latest & 0xFF);
        p.latest = p.latest << 8 | byte;
        if (p.departure || byte != old[i]) p.departure = 4 | (p.departure << 1 & 2) | (byte != old[i]);
        remember(m, p.latest);
        if (byte) {
            p.word = ends_word(byte) ? 0 : hash(p.word, byte);
            whole = hash(whole, byte);
        }
        if (starts_zeros && mvc_ask_flag(&m->mix, ASK_TEXT_END, p.words, hash(place, (uint32_t)i), place,
                                         all_zero(bytes + i, f.size - i))) {
            memset(bytes + i, 0, (size_t)(f.size - i));
            break;
        }
    }
    now->name = whole;
    now->name_end = p.word;
}
