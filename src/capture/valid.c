/* Checks on the form of a name or of a file's content. */
#include "capture/valid.h"

#include "base/path.h"
#include "base/text.h"

#define ASCII_DELETE 0x7f

static bool is_forbidden_control(unsigned char byte)
{
	if (byte == '\n' || byte == '\t')
		return false;
	return byte < ' ' || byte == ASCII_DELETE;
}

bool valid_text(const char *data, size_t len)
{
	size_t at = 0;

	while (at < len) {
		size_t character_len = utf8_length(data + at, len - at);

		if (!character_len || is_forbidden_control(data[at]))
			return false;
		at += character_len;
	}
	return true;
}

bool valid_file_name(const char *name)
{
	size_t len = strlen(name);

	return path_is_file_name(name, len) && valid_text(name, len);
}

/*
 * Whether @name has ':' and '.' in the same places as @highest, and in every other place has a
 * hexadecimal digit that is no greater than the digit of @highest.
 */
static bool fits_below(const char *name, size_t len, const char *highest)
{
	if (len != strlen(highest))
		return false;
	for (size_t i = 0; i < len; i++) {
		bool is_digit = name[i] && strchr(DECIMAL_DIGITS "abcdef", name[i]);

		if (highest[i] == ':' || highest[i] == '.') {
			if (name[i] != highest[i])
				return false;
		} else if (!is_digit || name[i] > highest[i]) {
			return false;
		}
	}
	return true;
}

bool valid_pci_address(const char *name, size_t len)
{
	/* A domain has four digits or five. */
	return fits_below(name, len, "ffff:ff:1f.7") || fits_below(name, len, "fffff:ff:1f.7");
}
