/* Reading text files, and decoding them to UTF-8. */
#include "base/textfile.h"

#include <fcntl.h>
#include <limits.h>

#include "base/unicode.h"

#define BYTES_PER_MIB (1 << 20)
#define UTF16_UNIT_SIZE 2

#define BYTE_ORDER_MARK 0xfeff
#define NEVER_IN_UTF8 "\xff"

enum encoding { UTF8, UTF16_BIG_ENDIAN, UTF16_LITTLE_ENDIAN };

static int error_too_large(const char *name, struct rdmasim_error *err)
{
	return error_set(err, -EFBIG, "%s: the file is larger than the limit of %d MiB", name,
			 TEXTFILE_SIZE_MAX / BYTES_PER_MIB);
}

int textfile_read(const char *path, struct text *out, struct rdmasim_error *err)
{
	AUTO(close) int fd = open(path, O_RDONLY | O_CLOEXEC);
	int ret;

	if (fd < 0)
		return error_errno(err, "%s", path);
	do {
		ret = text_read(out, fd, TEXTFILE_SIZE_MAX);
	} while (ret == -EINTR);
	if (ret == -EFBIG)
		return error_too_large(path, err);
	if (ret < 0)
		return error_set(err, ret, "%s: %s", path, strerror(-ret));
	return 0;
}

static uint32_t utf16_unit(const char *data, enum encoding encoding)
{
	const uint8_t *bytes = (const uint8_t *)data;

	if (encoding == UTF16_BIG_ENDIAN)
		return (bytes[0] << CHAR_BIT) | bytes[1];
	return (bytes[1] << CHAR_BIT) | bytes[0];
}

/* UTF-16 is recognised by a byte-order mark, or by a first character whose high byte is zero. */
static bool starts_as_utf16(const char *data, size_t len, enum encoding encoding)
{
	uint32_t first;

	if (len < UTF16_UNIT_SIZE)
		return false;
	first = utf16_unit(data, encoding);
	return first == BYTE_ORDER_MARK || (first > 0 && first <= UINT8_MAX);
}

static enum encoding detect_encoding(const char *data, size_t len)
{
	if (starts_as_utf16(data, len, UTF16_BIG_ENDIAN))
		return UTF16_BIG_ENDIAN;
	if (starts_as_utf16(data, len, UTF16_LITTLE_ENDIAN))
		return UTF16_LITTLE_ENDIAN;
	return UTF8;
}

/* A lone surrogate or a stray last byte comes out as broken UTF-8, which the caller reports. */
static void utf16_to_utf8(const char *data, size_t len, enum encoding encoding, struct text *out)
{
	size_t at = 0;

	while (len - at >= UTF16_UNIT_SIZE) {
		uint32_t code = utf16_unit(data + at, encoding);
		char bytes[UTF8_LENGTH_MAX];

		at += UTF16_UNIT_SIZE;
		if (len - at >= UTF16_UNIT_SIZE) {
			uint32_t paired = surrogate_pair(code, utf16_unit(data + at, encoding));

			if (paired) {
				code = paired;
				at += UTF16_UNIT_SIZE;
			}
		}
		text_append(out, bytes, utf8_encode(code, bytes));
	}
	if (at < len)
		text_put(out, NEVER_IN_UTF8);
}

/* Checks and copies UTF-8. It drops a byte-order mark, and turns "\r\n" and "\r" into "\n". */
static int normalise_utf8(const char *name, const char *data, size_t len, struct text *out,
			  struct rdmasim_error *err)
{
	const size_t mark_len = strlen(BYTE_ORDER_MARK_IN_UTF8);
	struct place place = { .file = name, .line = 1, .column = 1 };
	size_t copied = 0; /* the bytes before this offset have been copied or dropped */
	size_t at = 0;

	if (len >= mark_len && memcmp(data, BYTE_ORDER_MARK_IN_UTF8, mark_len) == 0) {
		copied = mark_len;
		at = mark_len;
	}
	while (at < len) {
		size_t char_len = utf8_length(data + at, len - at);
		size_t next = at + char_len;

		if (char_len == 0 || data[at] == '\0')
			return error_at(err, place, "this is not UTF-8 or UTF-16 text");
		if (data[at] == '\r') {
			if (next < len && data[next] == '\n')
				next++;
			text_append(out, data + copied, at - copied);
			text_put(out, "\n");
			copied = next;
		}
		if (data[at] == '\r' || data[at] == '\n') {
			place.line++;
			place.column = 1;
		} else {
			place.column++;
		}
		at = next;
	}
	if (text_append(out, data + copied, len - copied) < 0)
		return error_no_memory(err);
	return 0;
}

int textfile_decode(const char *name, const char *data, size_t len, struct text *out,
		    struct rdmasim_error *err)
{
	AUTO(text_free) struct text converted = { 0 };
	enum encoding encoding = detect_encoding(data, len);

	if (len > TEXTFILE_SIZE_MAX)
		return error_too_large(name, err);
	if (encoding == UTF8)
		return normalise_utf8(name, data, len, out, err);

	utf16_to_utf8(data, len, encoding, &converted);
	if (text_status(&converted) < 0)
		return error_no_memory(err);
	return normalise_utf8(name, text_string(&converted), converted.len, out, err);
}
