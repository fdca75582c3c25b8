/* Figures as people read and type them. */
#ifndef ENGINE_BASE_UNITS_H
#define ENGINE_BASE_UNITS_H

#include <stdbool.h>
#include <stdint.h>

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

/* Returned by value, so `format_duration(ns).text` can be an argument (but cannot be kept). */
typedef struct {
    char text[32];
} Figure;

Figure format_duration(uint64_t ns);  /* "29 ns", "310 us", "1.90 ms", "2.41 s" */
Figure format_count(uint64_t count);  /* "999", "10.0k", "18.2M" */
Figure format_whole(uint64_t number); /* "18200417" */
Figure format_bytes(uint64_t bytes);  /* "512 B", "1.50 MB", in powers of 1024 */
/* For quotients, which may be far below a nanosecond: "0.0412 ns", "7.5 ns", "1.90 ms". */
Figure format_fine_duration(double ns);

/* `part` of `whole` from 0 to 1; 0 of nothing. */
static inline double share_of(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

static inline double ns_to_ms(uint64_t ns)
{
    return (double)ns / 1e6;
}

static inline uint64_t subtract_or_zero(uint64_t from, uint64_t amount)
{
    return from > amount ? from - amount : 0;
}

/* Each accepts the whole string or nothing. */
bool parse_count(const char *string, uint64_t *count);
/* Finite and not negative. */
bool parse_decimal(const char *string, double *value);
/* A number and ns, us, ms, s, m or h. A bare number is in seconds. */
bool parse_duration(const char *string, uint64_t *ns);

/* CLOCK_MONOTONIC. */
uint64_t clock_now_ns(void);

/* For what work has cost: the calling thread's CPU time leaves out its waits for a CPU. */
uint64_t thread_cpu_ns(void);

#endif
