/* The memory and the pipes of a program that exists only inside a test or a fuzzer. */
#ifndef TESTS_FAKE_PROCESS_H
#define TESTS_FAKE_PROCESS_H

#include <rdma/ib_user_verbs.h>

#include "base/vec.h"
#include "iface/address_space.h"
#include "iface/event_pipe.h"

#define FAKE_MEMORY_BASE UINT64_C(0x10000000) /* the client's address of its first byte */
#define FAKE_MEMORY_SIZE (UINT64_C(4) << 20)

struct fake_memory {
	struct address_space space;
	bool read_only, has_gone;
	_Alignas(uint64_t) uint8_t bytes[FAKE_MEMORY_SIZE];
};

struct fake_pipe {
	struct event_pipe pipe;
	/* Those that are unread, oldest first. A completion event fills only the element. */
	VEC(struct ib_uverbs_async_event_desc) records;
	bool hung_up;
};

/* Each has one user. The memory is this process's, as far as `rdma resource` can tell. */
struct fake_memory *fake_memory_new(void);
struct fake_pipe *fake_pipe_new(size_t record_size);

/* Reads the oldest record. Returns false if there is none. */
bool fake_pipe_read(struct fake_pipe *pipe, struct ib_uverbs_async_event_desc *record);

#endif
