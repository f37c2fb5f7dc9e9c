/* An errno for the program, a sentence for the person. @err may always be NULL. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <rdmasim/rdmasim.h>
#include <stdarg.h>

#include "base/base.h"

/* Where something stands in a user's file. */
struct place {
	const char *file;
	uint32_t line, column; /* from 1; 0 leaves it out */
};

/* Control characters in a message are spelled out, so it is safe to show on a terminal. */
PRINTF(2, 3) void error_write(struct rdmasim_error *err, const char *format, ...);
PRINTF(2, 0) void error_vwrite(struct rdmasim_error *err, const char *format, va_list args);
PRINTF(2, 3) void error_prepend(struct rdmasim_error *err, const char *format, ...);
void error_prepend_place(struct rdmasim_error *err, struct place place);

/* Each fills or extends @err and yields @code. Macros, so that analysers see the value. */
#define error_set(err, code, ...)              \
	({                                     \
		int set_code_ = (code);        \
		error_write(err, __VA_ARGS__); \
		set_code_;                     \
	})
#define error_prefix(err, code, ...) (error_prepend(err, __VA_ARGS__), (code))
#define error_locate(err, code, place) (error_prepend_place(err, place), (code))
#define error_at(err, place, ...) \
	(error_write(err, __VA_ARGS__), error_prepend_place(err, place), -EINVAL)
#define error_no_memory(err) error_set(err, -ENOMEM, "out of memory")

/* "WHAT: reason", for the system call that just failed. */
#define error_errno(err, ...)                                   \
	({                                                      \
		int errno_code_ = last_error();                 \
		error_write(err, "%s", strerror(-errno_code_)); \
		error_prefix(err, errno_code_, __VA_ARGS__);    \
	})

/* "EIO" for -EIO. */
const char *errno_name(int code);

#endif
