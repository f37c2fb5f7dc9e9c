/*
 * A function that fails returns a negative errno for the program, and writes a sentence for the
 * person to @err. A caller that does not want the sentence may always pass NULL.
 */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <rdmasim/rdmasim.h>
#include <stdarg.h>

#include "base/base.h"

/* A position in a user's file. Lines and columns count from 1, and 0 means "not known". */
struct place {
	const char *file;
	uint32_t line;
	uint32_t column;
};

/* These replace the message. They spell out control characters, so a terminal can show it. */
PRINTF(2, 3) void error_write(struct rdmasim_error *err, const char *format, ...);
PRINTF(2, 0) void error_vwrite(struct rdmasim_error *err, const char *format, va_list args);

/* These put "PREFIX: " or "FILE:LINE:COLUMN: " before the message. */
PRINTF(2, 3) void error_prepend(struct rdmasim_error *err, const char *format, ...);
void error_prepend_place(struct rdmasim_error *err, struct place place);

/*
 * These write or extend the message and then yield an errno, for use in a return statement. They
 * are macros so that static analysers can see the value.
 */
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

/* Writes "PREFIX: reason" for the system call that just failed, and yields its negative errno. */
#define error_errno(err, ...)                                   \
	({                                                      \
		int errno_code_ = last_error();                 \
		error_write(err, "%s", strerror(-errno_code_)); \
		error_prefix(err, errno_code_, __VA_ARGS__);    \
	})

/* Returns the name of a negative errno, such as "EIO" for -EIO. */
const char *errno_name(int code);

#endif
