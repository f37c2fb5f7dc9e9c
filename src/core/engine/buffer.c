/*
 * Keys are looked up anew for each access, since a program may deregister a region in the middle of
 * a long transfer.
 */
#include "core/engine/buffer.h"

#define REMOTE_RIGHTS (IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC)
#define WORD_BYTES 8

/* Where some bytes of a buffer lie. The last range may be split once. */
struct places {
	size_t count;
	struct address_space *spaces[WORK_SGES_MAX + 1];
	struct memory_range ranges[WORK_SGES_MAX + 1];
};

uint64_t buffer_length(const struct buffer *buffer)
{
	uint64_t length = 0;

	for (uint32_t i = 0; i < buffer->count; i++)
		length += buffer->sges[i].length;
	return length;
}

static bool region_admits(const struct verbs_region *region, const struct buffer *buffer)
{
	if (region->pd != buffer->pd || (region->access & buffer->access) != buffer->access)
		return false;
	if (region->is_window && !(buffer->access & REMOTE_RIGHTS))
		return false;
	return !region->only_qp || region->only_qp == buffer->qp;
}

static bool region_holds(const struct verbs_region *region, uint64_t iova, uint64_t len)
{
	return iova >= region->iova && len <= region->length &&
		iova - region->iova <= region->length - len;
}

static bool add_place(const struct buffer *buffer, const struct ibv_sge *sge, uint64_t offset,
		      uint64_t len, struct places *places)
{
	const struct verbs_region *region =
		verbs_find_region(buffer->qp->object.context->dev, sge->lkey);

	if (!region || !region_admits(region, buffer) ||
	    !region_holds(region, sge->addr, offset + len))
		return false;
	places->spaces[places->count] = region->memory;
	places->ranges[places->count] = (struct memory_range){
		.address = region->start + (sge->addr - region->iova) + offset,
		.len = len,
	};
	places->count++;
	return true;
}

/* As on an adapter, an SGE that the bytes do not touch is not looked at. */
static bool find_places(const struct buffer *buffer, uint64_t offset, uint64_t len,
			struct places *places)
{
	places->count = 0;
	for (uint32_t i = 0; i < buffer->count && len > 0; i++) {
		const struct ibv_sge *sge = &buffer->sges[i];
		uint64_t part;

		if (offset >= sge->length) {
			offset -= sge->length;
			continue;
		}
		part = MIN(len, sge->length - offset);
		if (!add_place(buffer, sge, offset, part, places))
			return false;
		offset = 0;
		len -= part;
	}
	return len == 0;
}

bool buffer_is_open(const struct buffer *buffer, uint64_t offset, uint64_t len)
{
	struct places places;

	return find_places(buffer, offset, len, &places);
}

/* How many places from @first on are in one process. *@len becomes the sum of their lengths. */
static size_t count_run(const struct places *places, size_t first, size_t *len)
{
	size_t end = first;

	*len = 0;
	while (end < places->count && places->spaces[end] == places->spaces[first])
		*len += places->ranges[end++].len;
	return end - first;
}

int buffer_read(const struct buffer *buffer, uint64_t offset, void *data, size_t len)
{
	struct places places;
	size_t first = 0, done = 0;

	if (!find_places(buffer, offset, len, &places))
		return -EACCES;
	while (first < places.count) {
		struct address_space *space = places.spaces[first];
		size_t bytes, count = count_run(&places, first, &bytes);
		int ret =
			space->ops->read(space, &places.ranges[first], count, (char *)data + done);

		if (ret < 0)
			return ret;
		first += count;
		done += bytes;
	}
	return 0;
}

/* Programs poll the end of a message. An aligned word is kept whole, as an adapter stores it. */
static void split_off_last_word(struct places *places)
{
	struct memory_range *last = &places->ranges[places->count - 1];
	const uint64_t end = last->address + last->len;
	const uint64_t word = (end - 1) / WORD_BYTES * WORD_BYTES;

	if (word <= last->address)
		return;
	last->len = word - last->address;
	places->spaces[places->count] = places->spaces[places->count - 1];
	places->ranges[places->count] = (struct memory_range){ .address = word, .len = end - word };
	places->count++;
}

int buffer_write(const struct buffer *buffer, uint64_t offset, const void *data, size_t len)
{
	struct places places;
	size_t first = 0, done = 0;

	if (!find_places(buffer, offset, len, &places))
		return -EACCES;
	if (places.count > 0)
		split_off_last_word(&places);
	while (first < places.count) {
		struct address_space *space = places.spaces[first];
		size_t bytes, count = count_run(&places, first, &bytes);
		int ret = space->ops->write(space, &places.ranges[first], count,
					    (const char *)data + done);

		if (ret < 0)
			return ret;
		first += count;
		done += bytes;
	}
	return 0;
}
