/* Checking a request's attributes against a family's policy, as the kernel does. */
#ifndef VIEWS_NETLINK_POLICY_H
#define VIEWS_NETLINK_POLICY_H

#include "views/netlink/reply.h"

enum policy_type {
	POLICY_UNSPEC,
	POLICY_U8,
	POLICY_U16,
	POLICY_U32,
	POLICY_U64,
	POLICY_S32,
	POLICY_S64,
	POLICY_STRING,
	POLICY_TEXT, /* a string that need not end in a NUL */
	POLICY_BINARY,
	POLICY_NEST,
};

/* A policy is an array of these, indexed by the attribute's number. */
struct policy_row {
	enum policy_type type;
	uint16_t len; /* the longest string or blob, or 0; for POLICY_UNSPEC the least length */
};

/* What an extended acknowledgement tells the sender. */
struct complaint {
	const char *text; /* NULL if there is nothing to tell */
	const struct nlattr *attribute; /* the attribute at fault, or NULL */
	const struct policy_row *row; /* the rule that it breaks, or NULL */
};

/*
 * Sets each of the @count elements of @attrs to the message's attribute with that number, if there
 * is one. Nested contents are not looked at. Returns 0, -EINVAL or -ERANGE.
 */
int policy_parse(const struct policy_row *policy, size_t count, bool strict,
		 const struct nlmsghdr *message, const struct nlattr **attrs,
		 struct complaint *complaint);

/* The same, for the @len bytes at @start: a nest's payload, or what follows a family's header. */
int policy_parse_at(const struct policy_row *policy, size_t count, bool strict, const void *start,
		    size_t len, const struct nlattr **attrs, struct complaint *complaint);

/* Appends the description of @row that an extended acknowledgement carries. */
void policy_describe(const struct policy_row *row, struct reply *reply);

#endif
