/* Reading and decoding text files. */
#include "base/textfile.h"

#include <fcntl.h>

static int too_large(const char *name, struct rdmasim_error *err)
{
	return error_set(err, -EFBIG, "%s: the file is larger than the limit of %d MiB", name,
			 TEXTFILE_SIZE_MAX >> 20);
}

int textfile_read(const char *path, struct text *out, struct rdmasim_error *err)
{
	AUTO(close) int fd = open(path, O_RDONLY | O_CLOEXEC);
	int ret;

	if (fd < 0)
		return error_errno(err, "%s", path);
	do
		ret = text_read(out, fd, TEXTFILE_SIZE_MAX);
	while (ret == -EINTR);
	if (ret == -EFBIG)
		return too_large(path, err);
	return ret < 0 ? error_set(err, ret, "%s: %s", path, strerror(-ret)) : 0;
}

/* Lone surrogates and a stray last byte come out as broken UTF-8, which the caller reports. */
static void from_utf16(const unsigned char *data, size_t len, bool big, struct text *out)
{
	for (size_t i = 0; i + 1 < len; i += 2) {
		uint32_t code = data[i + !big] << 8 | data[i + big];
		uint32_t next = i + 3 < len ? data[i + 2 + !big] << 8 | data[i + 2 + big] : 0;
		uint32_t pair = surrogate_pair(code, next);
		char bytes[4];

		text_append(out, bytes, utf8_encode(pair ?: code, bytes));
		i += pair ? 2 : 0;
	}
	if (len % 2)
		text_put(out, "\xff");
}

static int from_utf8(const char *name, const char *data, size_t len, struct text *out,
		     struct rdmasim_error *err)
{
	struct place place = { name, 1, 1 };
	size_t start = len >= 3 && !memcmp(data, "\xef\xbb\xbf", 3) ? 3 : 0;

	for (size_t i = start, step; i < len; i += step) {
		step = utf8_length(data + i, len - i);
		if (!step || !data[i])
			return error_at(err, place, "this is not UTF-8 or UTF-16 text");
		place.column++;
		if (data[i] == '\r') {
			step += i + 1 < len && data[i + 1] == '\n';
			text_append(out, data + start, i - start);
			text_put(out, "\n");
			start = i + step;
		}
		if (data[i] == '\r' || data[i] == '\n')
			place = (struct place){ name, place.line + 1, 1 };
	}
	return text_append(out, data + start, len - start) < 0 ? error_no_memory(err) : 0;
}

int textfile_decode(const char *name, const char *data, size_t len, struct text *out,
		    struct rdmasim_error *err)
{
	const unsigned char *bytes = (const unsigned char *)data;
	AUTO(text_free) struct text converted = { 0 };
	bool big = len >= 2 && ((bytes[0] == 0xfe && bytes[1] == 0xff) || (!bytes[0] && bytes[1]));
	bool little = len >= 2 &&
		((bytes[0] == 0xff && bytes[1] == 0xfe) || (bytes[0] && !bytes[1]));

	if (len > TEXTFILE_SIZE_MAX)
		return too_large(name, err);
	if (!big && !little)
		return from_utf8(name, data, len, out, err);
	from_utf16(bytes, len, big, &converted);
	if (converted.failed)
		return error_no_memory(err);
	return from_utf8(name, text_string(&converted), converted.len, out, err);
}
