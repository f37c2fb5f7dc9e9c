/*
 * A character device whose commands hold pointers and descriptors, as a view offers it and the trap
 * serves it. A file system could not serve such a device, since it cannot reach the client.
 */
#ifndef IFACE_DEVICE_FILE_H
#define IFACE_DEVICE_FILE_H

#include "iface/address_space.h"
#include "iface/call.h"
#include "iface/event_pipe.h"

/* A client may map any offset below this. Pages read as zeros until they are written. */
#define DEVICE_MEMORY_SIZE (UINT64_C(1) << 40)

struct device_file;

/* What the transport does for an open file. Those that take a call work only during that call. */
struct device_carrier_ops {
	/* The caller's memory, held for us. Returns 0 or a negative errno. */
	int (*hold_memory)(struct device_file *file, struct call *call,
			   struct address_space **space);
	/*
	 * Gives the caller a new pipe, which closes on exec, and holds it for us. Returns its
	 * number in the caller, or a negative errno. The call goes on, and may have any result.
	 */
	int (*give_pipe)(struct device_file *file, struct call *call, size_t record_size,
			 struct event_pipe **pipe);
	/* What the caller's descriptor @fd stands for, or NULL. Neither holds what it returns. */
	struct event_pipe *(*find_pipe)(struct device_file *file, struct call *call, int fd);
	struct device_file *(*find_file)(struct device_file *file, struct call *call, int fd);
	/* Whether the descriptor that the call came on has O_NONBLOCK. */
	bool (*is_nonblocking)(struct device_file *file, struct call *call);

	/*
	 * For DEVICE_MAPPED. Maps the pages that the client gets from mmap() at @offset, or returns
	 * NULL. The client can change them at any time, but cannot make them fault.
	 */
	void *(*map)(struct device_file *file, uint64_t offset, size_t len);
	/* Undoes map(). The pages go back to the machine now if @discard, and else with the file.
	 */
	void (*unmap)(struct device_file *file, uint64_t offset, void *pages, size_t len,
		      bool discard);

	/* For DEVICE_POLLED. Says whether poll() is to report the file as readable. */
	void (*show_readable)(struct device_file *file, bool readable);
};

struct device_file_ops {
	enum { DEVICE_MAPPED, DEVICE_POLLED } kind;

	/*
	 * Each gets the address of its argument in the caller, and returns the system call's
	 * result. Each may give -EWAIT; if call->interruptible is set, a signal then ends the wait
	 * as it would in the kernel, with SA_RESTART honoured. @ioctl may be NULL.
	 */
	int64_t (*ioctl)(struct device_file *file, struct call *call, uint32_t command,
			 uint64_t address);
	int64_t (*write)(struct device_file *file, struct call *call, uint64_t address, size_t len);

	/* The client's last descriptor and last mapping have gone. This frees the file. */
	void (*close)(struct device_file *file);
};

/* An open device. */
struct device_file {
	const struct device_file_ops *ops;
	dev_t number; /* what fstat() shows */

	/* The transport sets these after the open, and before any other operation. */
	const struct device_carrier_ops *carrier_ops;
	struct device_carrier *carrier; /* each transport has its own type */
};

/* Opens the devices of one kind. */
struct device_opener {
	/*
	 * @name is that of a node in /dev/infiniband. Gives -ENOENT if it is none of this opener's,
	 * and may give -EWAIT.
	 */
	int (*open)(struct device_opener *opener, struct call *call, const char *name,
		    struct device_file **file);
};

#endif
