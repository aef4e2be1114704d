/* Codes a parameter's value, byte by byte from the top, under its name and its type. */
#include "steps.h"

uint32_t mvc_code_setting(coding *now, uint32_t before, uint32_t bits) {
    mixer *mix = &now->model->mix;
    uint32_t coded = 0;
    for (int shift = 24; shift >= 0; shift -= 8) {
        uint32_t above = hash((uint32_t)shift, coded), rest = UINT32_MAX >> (24 - shift);
        question q;
        pose(&q, ASK_SETTING, 4);
        given(&q, above);
        given(&q, hash3((uint32_t)shift, before & rest, coded == (before & ~rest)));
        given(&q, hash(above, now->name));
        given(&q, hash(above, now->name_end));
        given(&q, hash3((uint32_t)shift, now->setting_type, coded >> 8 >> shift & 255));
        if (mvc_ask(mix, &q, !(bits & rest))) break;
        q.variant = shift / 8;
        coded |= mvc_ask_symbol(mix, &q, 8, bits >> shift & 255) << shift;
    }
    return coded;
}
