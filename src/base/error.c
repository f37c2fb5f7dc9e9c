/* Error messages. They may quote what a user typed, so each passes through text_put_visible(). */
#include "base/error.h"

#include <stdio.h>

#include "base/errno_names.h"
#include "base/text.h"

#define PREFIX_SEPARATOR ": "

void error_vwrite(struct rdmasim_error *err, const char *format, va_list args)
{
	AUTO(text_free) struct text visible = { 0 };

	if (!err)
		return;
	vsnprintf(err->message, sizeof(err->message), format, args);
	text_put_visible(&visible, err->message);
	if (text_status(&visible) < 0)
		copy_string(err->message, sizeof(err->message), "out of memory");
	else
		copy_string(err->message, sizeof(err->message), text_string(&visible));
}

void error_write(struct rdmasim_error *err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	error_vwrite(err, format, args);
	va_end(args);
}

void error_prepend(struct rdmasim_error *err, const char *format, ...)
{
	struct rdmasim_error whole;
	va_list args;
	size_t len;

	if (!err)
		return;
	va_start(args, format);
	error_vwrite(&whole, format, args);
	va_end(args);

	/* The prefix gets at most half of the message, so that it cannot push the cause out. */
	len = strnlen(whole.message, sizeof(whole.message) / 2);
	copy_string(whole.message + len, sizeof(whole.message) - len, PREFIX_SEPARATOR);
	len += strlen(PREFIX_SEPARATOR);
	copy_string(whole.message + len, sizeof(whole.message) - len, err->message);
	*err = whole;
}

void error_prepend_place(struct rdmasim_error *err, struct place place)
{
	if (place.column)
		error_prepend(err, "%s:%u:%u", place.file, place.line, place.column);
	else if (place.line)
		error_prepend(err, "%s:%u", place.file, place.line);
	else if (place.file)
		error_prepend(err, "%s", place.file);
}

const char *errno_name(int code)
{
	const char *name = errno_names_find(-code);

	if (!name)
		return "an unknown errno";
	return name;
}
