/* Helpers for the values that files show and take. */
#include <ctype.h>

#include "views/sysfs/node.h"

int value_end_line(struct text *out, int status)
{
	if (status < 0)
		return status;
	return text_put(out, "\n");
}

int value_check_word(const char *value, const char *const *words)
{
	size_t len = strcspn(value, " \n");

	for (const char *const *word = words; *word; word++)
		if (strlen(*word) == len && strncmp(*word, value, len) == 0)
			return 0;
	return -EINVAL;
}

/* The order of the checks decides the errno: overflow, then trailing text, then the range. */
int value_parse_int(const char *text, int32_t *number)
{
	bool negative = *text == '-';
	uint64_t magnitude = 0;
	int64_t value;

	if (*text == '-' || *text == '+')
		text++;
	if (!isdigit((unsigned char)*text))
		return -EINVAL;
	for (; isdigit((unsigned char)*text); text++)
		if (__builtin_mul_overflow(magnitude, 10, &magnitude) ||
		    __builtin_add_overflow(magnitude, *text - '0', &magnitude))
			return -ERANGE;
	if (*text == '\n')
		text++;
	if (*text != '\0')
		return -EINVAL;
	if (magnitude > UINT32_MAX)
		return -ERANGE;
	value = negative ? -(int64_t)magnitude : (int64_t)magnitude;
	if (value < INT32_MIN || value > INT32_MAX)
		return -ERANGE;
	*number = (int32_t)value;
	return 0;
}

mode_t value_driver_mode(bool can_show, bool can_store)
{
	mode_t mode = S_IFREG;

	if (can_show)
		mode |= READ_BITS;
	if (can_store)
		mode |= S_IWUSR;
	return mode;
}

int value_put_page(struct text *out, const char page[RDMASIM_PAGE_SIZE], int len)
{
	if (len < 0)
		return len;
	return text_append(out, page, MIN(len, RDMASIM_PAGE_SIZE - 1));
}
