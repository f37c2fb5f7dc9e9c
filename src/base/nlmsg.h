/*
 * Netlink messages and their attributes, as bytes. The functions that append do not check for room,
 * and those that get a value do not check its length: the caller has.
 */
#ifndef BASE_NLMSG_H
#define BASE_NLMSG_H

#include <linux/netlink.h>

#include "base/base.h"

/* Reading messages. */

/* Whether a whole message lies in the @left bytes at @message. */
static inline bool nlmsg_ok(const struct nlmsghdr *message, int left)
{
	return left >= NLMSG_HDRLEN && message->nlmsg_len >= NLMSG_HDRLEN &&
		message->nlmsg_len <= (uint32_t)left;
}

/* Steps over @message, and takes its length from @left. */
static inline const struct nlmsghdr *nlmsg_next(const struct nlmsghdr *message, int *left)
{
	uint32_t len = NLMSG_ALIGN(message->nlmsg_len);

	*left -= (int)len;
	return (const void *)((const char *)message + len);
}

static inline const void *nlmsg_payload(const struct nlmsghdr *message)
{
	return (const char *)message + NLMSG_HDRLEN;
}

static inline size_t nlmsg_payload_len(const struct nlmsghdr *message)
{
	return message->nlmsg_len - NLMSG_HDRLEN;
}

/* Reading attributes. */

/* Whether a whole attribute lies in the @left bytes at @attr. */
static inline bool nlattr_ok(const struct nlattr *attr, ptrdiff_t left)
{
	return left >= NLA_HDRLEN && attr->nla_len >= NLA_HDRLEN && attr->nla_len <= left;
}

static inline const struct nlattr *nlattr_next(const struct nlattr *attr)
{
	return (const void *)((const char *)attr + NLA_ALIGN(attr->nla_len));
}

/* Visits the attributes in the @len bytes at @start, up to the first that is damaged. */
#define nlattr_each(attr, start, len)                                             \
	for (const struct nlattr *attr = (start);                                 \
	     nlattr_ok(attr, (const char *)(start) + (len) - (const char *)attr); \
	     attr = nlattr_next(attr))

#define nlattr_each_nested(attr, nest) \
	nlattr_each(attr, nlattr_payload(nest), nlattr_payload_len(nest))

/* The type without its flags. */
static inline uint16_t nlattr_type(const struct nlattr *attr)
{
	return attr->nla_type & NLA_TYPE_MASK;
}

static inline const void *nlattr_payload(const struct nlattr *attr)
{
	return (const char *)attr + NLA_HDRLEN;
}

static inline size_t nlattr_payload_len(const struct nlattr *attr)
{
	return attr->nla_len - NLA_HDRLEN;
}

static inline uint8_t nlattr_u8(const struct nlattr *attr)
{
	return *(const uint8_t *)nlattr_payload(attr);
}

static inline uint16_t nlattr_u16(const struct nlattr *attr)
{
	return *(const uint16_t *)nlattr_payload(attr);
}

static inline uint32_t nlattr_u32(const struct nlattr *attr)
{
	return *(const uint32_t *)nlattr_payload(attr);
}

/* A payload is aligned to only four bytes. */
static inline uint64_t nlattr_u64(const struct nlattr *attr)
{
	uint64_t value;

	memcpy(&value, nlattr_payload(attr), sizeof(value));
	return value;
}

/* Writing. */

/* Makes @buffer, which must be aligned for a header, a message with no payload. */
static inline struct nlmsghdr *nlmsg_start(void *buffer)
{
	struct nlmsghdr *message = buffer;

	*message = (struct nlmsghdr){ .nlmsg_len = NLMSG_HDRLEN };
	return message;
}

/* Appends @len bytes, and pads them with zeros. */
static inline void nlmsg_append(struct nlmsghdr *message, const void *data, size_t len)
{
	char *end = (char *)message + message->nlmsg_len;

	memcpy(end, data, len);
	memset(end + len, 0, NLMSG_ALIGN(len) - len);
	message->nlmsg_len += NLMSG_ALIGN(len);
}

static inline void nlmsg_append_attr(struct nlmsghdr *message, uint16_t type, const void *data,
				     size_t len)
{
	const struct nlattr header = { .nla_len = NLA_HDRLEN + len, .nla_type = type };

	nlmsg_append(message, &header, sizeof(header));
	nlmsg_append(message, data, len);
}

#endif
