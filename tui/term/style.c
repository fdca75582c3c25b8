#include "tui/term/style.h"

#include "engine/base/hash.h"

enum {
    BLOCK_ROLES = ROLE_BLOCK_6 - ROLE_BLOCK_1 + 1
};

Style style_under(Style style, Role overlay)
{
    return (style & ~(Style)0xff00) | (Style)overlay << 8;
}

Style style_tinted(Style style, uint32_t color)
{
    return (style & 0xffff) | (Style)(color & 0xffffff) << 16;
}

Role role_of_block(const char *function_name, Role above)
{
    uint64_t hash = HASH_SEED;
    for (const char *at = function_name; *at; at++)
        hash = hash_number(hash ^ (unsigned char)*at);
    Role role = (Role)(ROLE_BLOCK_1 + hash % BLOCK_ROLES);
    return role != above ? role : (Role)(ROLE_BLOCK_1 + (hash % BLOCK_ROLES + 1) % BLOCK_ROLES);
}

Role role_of_share(double share)
{
    return share >= 0.2 ? ROLE_HOT : share >= 0.05 ? ROLE_WARM : ROLE_TEXT;
}
