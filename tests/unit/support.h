/*
 * What the unit tests share: one host on a manual clock, and short ways to change and read it.
 * Paths are below /sys/class/infiniband unless they start with '/'. A returned string lasts until
 * the test ends. A helper fails the test unless its result says otherwise.
 */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

/* cmocka.h needs these first. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "core/qp_counter.h"
#include "core/register.h"
#include "core/stats.h"
#include "scripted.h"

extern struct rdmasim_host *host;
extern struct rdmasim_error last; /* of the latest call that was refused */

/* The call of a test that uses the core directly. */
#define NO_WAIT OWN_CALL(CALL_NO_WAIT)

#define TEST(function) cmocka_unit_test_teardown(function, end_test)
#define SUITE(name, ...)                                                  \
	__attribute__((constructor)) static void add_this_suite(void)     \
	{                                                                 \
		static const struct CMUnitTest tests[] = { __VA_ARGS__ }; \
		add_suite(name, tests, ARRAY_SIZE(tests));                \
	}

void add_suite(const char *name, const struct CMUnitTest *tests, size_t count);
int end_test(void **state);

/* Declares @row as a pointer to each element of an array in turn. */
#define each_row(row, table) \
	for (__auto_type row = &(table)[0]; row < (table) + ARRAY_SIZE(table); row++)

#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)
void check_contains(const char *text, const char *part, const char *file, int line);

PRINTF(1, 2) const char *format(const char *pattern, ...);
uint64_t next_random(uint64_t *seed);

/* Each replaces the host. @devices is the inside of a host file's `devices: [...]`. */
void new_host(void);
void load(const char *devices);
int try_load(const char *devices); /* into the host from new_host() */

/* A host with the driver of scripted.h, and with SCRIPTED loaded. */
void load_scripted(struct script wanted);

const char *ctl(const char *line); /* what the action printed */
int try_ctl(const char *line);
const char *warning_of(const char *line); /* what the action warned of, or "" */

const char *cat(const char *path); /* without the last newline */
uint64_t number(const char *path);
int read_error(const char *path);
bool exists(const char *path);
size_t entries(const char *path);

/* Every path with its mode and its content or errno, and the output of `status`. */
const char *snapshot(void);

struct rdmasim_device *device(const char *name);
struct rdmasim_port *port_of(const char *name, uint32_t port);
uint64_t usage(const char *name, const char *object); /* as in `status` */

/* A port's counters, as netlink reaches them. */
const char *stat_names(const struct rdmasim_stats *stats);
uint32_t stat_index(const struct rdmasim_port *port, const char *name);
uint64_t total(struct rdmasim_port *port, const char *name);
int set_optional(struct rdmasim_port *port, const char *name, bool enable);

#endif
