/* Reaching a program's memory through keys. No byte is copied before every key has been checked. */
#ifndef CORE_ENGINE_BUFFER_H
#define CORE_ENGINE_BUFFER_H

#include "core/verbs/rings.h"

/* The memory that a work request names, as one run of bytes. */
struct buffer {
	const struct verbs_qp *qp;
	const struct verbs_pd *pd;
	const struct ibv_sge *sges;
	uint32_t count; /* at most WORK_SGES_MAX */
	uint32_t access; /* the rights that each region must give; 0 for a local read */
};

uint64_t buffer_length(const struct buffer *buffer);

/* Whether the buffer has those bytes, and its keys open all of them. */
bool buffer_is_open(const struct buffer *buffer, uint64_t offset, uint64_t len);

/* Each returns 0, -EACCES unless buffer_is_open(), or an error of struct address_space. */
int buffer_read(const struct buffer *buffer, uint64_t offset, void *data, size_t len);
/* A program that sees the last word arrive can rely on all the bytes before it. */
int buffer_write(const struct buffer *buffer, uint64_t offset, const void *data, size_t len);

#endif
