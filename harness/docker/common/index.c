#include "docker/common/index.h"

/* SplitMix64. */
uint64_t dk_random(uint64_t *state)
{
    uint64_t value = *state += 0x9e3779b97f4a7c15U;
    value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9U;
    value = (value ^ (value >> 27)) * 0x94d049bb133111ebU;
    return value ^ (value >> 31);
}

void dk_id_make(dk_id id, uint64_t *state)
{
    uint64_t bits = 0;
    for (int i = 0; i < RC_ID_LENGTH; i++, bits >>= 4) {
        if (i % 16 == 0)
            bits = dk_random(state);
        id[i] = "0123456789abcdef"[bits & 15];
    }
    id[RC_ID_LENGTH] = '\0';
}
